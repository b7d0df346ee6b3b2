// A wet surface's texture as clients get it, and its codec. docs/wetness.md has the format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/status.h>

namespace leeward::surface {

// The first byte of a surface's tile: the format's version.
inline constexpr char kTileHeader = 1;
// The level of the tile that has its motion. Each lower one has a texture, of half the side of the
// one before.
inline constexpr int kMotionLevel = 8;
inline constexpr int kLongestSide = 1024, kBlockSide = 8;
inline constexpr int kTopCode = 63;

// Two squares of codes, row by row from v = 0: the film, and what has soaked in. A code is the root
// of the share of the most that there can be, so that thin films have fine steps.
struct Texture {
  explicit Texture(int given_side = 0) : side(given_side), codes(size_t{2} * side * side) {}

  static float ShareOf(uint8_t code) {
    return static_cast<float>(code * code) / (kTopCode * kTopCode);
  }
  friend bool operator==(const Texture&, const Texture&) = default;

  int side;  // A multiple of kBlockSide.
  std::vector<uint8_t> codes;
};

// A whole texture is a change from a dry one.
std::string EncodeChange(const Texture& before, const Texture& after);
// After an error, which is DATA_LOSS, the texture is of no use.
absl::Status ApplyChange(std::string_view change, Texture& texture);

}  // namespace leeward::surface
