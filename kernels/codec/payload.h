// The bytes of format 1, as docs/codec.md gives them.
#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "kernels/codec/terms.h"

namespace leeward::codec {

inline constexpr int kQualityUnit = 256;
inline constexpr int kLeastQuality = kQualityUnit / 4;
inline constexpr int kMostQuality = kQualityUnit * 8;
inline constexpr int kMostFloorSteps = 1 << 24;
inline constexpr int kWallBits = 5;

// What only a whole tile carries.
struct TileConstants {
  int quality = kQualityUnit;                  // In 256ths.
  std::array<int32_t, kTileColumns> floors{};  // In kFloorStepM.
  std::array<uint8_t, kTileCells> walls{};     // WallBits.
};

struct Payload {
  std::optional<TileConstants> constants;  // Absent from a difference.
  Terms terms;
};

// `constants` is null for a difference.
std::string WritePayload(const TileConstants* constants, const Terms& terms);
absl::StatusOr<Payload> ReadPayload(std::string_view bytes);

}  // namespace leeward::codec
