// Surface tiles to bytes and back. docs/codec.md gives the format.
#pragma once

#include <array>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/status.h>

#include "kernels/codec/demand.h"
#include "kernels/codec/tile.h"

namespace leeward {

// A surface tile has 16 x 16 nodes, row by row from the south. The outer ones lie on its edges, so
// a point is blended from one tile alone.
inline constexpr int kSurfaceSide = 16, kSurfaceSpan = kSurfaceSide - 1;
inline constexpr int kSurfaceNodes = kSurfaceSide * kSurfaceSide;

using SurfacePlane = std::array<float, kSurfaceNodes>;
using SurfaceTile = std::vector<SurfacePlane>;  // A plane for each channel.

struct SurfaceChannel {
  float step = 1;
  // It is sent as cosine coefficients, which would ring beside a sharp edge such as a bank.
  bool smooth = false;
};
using SurfaceFormat = std::span<const SurfaceChannel>;

// A river's turbulence is level, so its covariance's three terms are all of its SH.
enum RiverChannel {
  kRiverBed,
  kRiverDepth,
  kRiverX,
  kRiverY,
  kRiverTwist,
  kRiverXX,
  kRiverYY,
  kRiverXY
};
inline constexpr SurfaceChannel kRiverFormat[] = {{0x1p-7f}, {0x1p-7f}, {0.02f}, {0.02f},
                                                  {0.002f},  {0.05f},   {0.05f}, {0.05f}};
// The floor's height over the sea's level.
inline constexpr SurfaceChannel kSeabedFormat[] = {{0.125f}};
// The channels of kernels/ocean/shore.h: fourteen shares, and four warps in metres.
inline constexpr auto kCoastFormat = [] {
  std::array<SurfaceChannel, 18> format;
  for (size_t i = 0; i < format.size(); ++i) format[i].step = i < 14 ? 0x1p-6f : 0.25f;
  return format;
}();
inline constexpr SurfaceChannel kRippleFormat[] = {{0.008f, true}};
// The height, and the flow to the east and north.
inline constexpr SurfaceChannel kSwellFormat[] = {{0.05f, true}, {0.25f, true}, {0.25f, true}};

// Follows one tile on the server. Its members do as FlowEncoder's.
class SurfaceEncoder {
 public:
  explicit SurfaceEncoder(SurfaceFormat format)
      : format_(format), held_(format.size() * kSurfaceNodes) {}

  void Take(const SurfaceTile& tile);
  Demand demand() const;
  bool Publish(TileVersion now, float cut = 0);
  bool Update(const SurfaceTile& tile, TileVersion now) {
    Take(tile);
    return Publish(now);
  }
  absl::Status Follow(std::string_view payload, TileVersion now);
  TileVersion version() const { return version_; }
  TileVersion After(TileVersion from) const;
  std::string EncodeWhole() const;
  std::string EncodeDifference(TileVersion from, TileVersion to) const;

 private:
  struct Move {
    int32_t index, by;
  };
  struct Change {
    TileVersion from, to;
    std::vector<Move> moves;
  };

  void Remember(std::vector<Move> moves, TileVersion now);

  SurfaceFormat format_;
  std::vector<int32_t> held_;
  std::vector<Move> waiting_;  // From those to the last tile that it took.
  TileVersion version_ = 0;
  std::deque<Change> history_;
};

// Follows one tile on a client.
class SurfaceDecoder {
 public:
  explicit SurfaceDecoder(SurfaceFormat format) : format_(format) {}

  // Takes a whole tile, or a difference from the version that it holds. An error changes nothing.
  absl::Status Apply(std::string_view payload);
  // Valid after the first successful Apply.
  SurfaceTile Reconstruct() const;

 private:
  SurfaceFormat format_;
  std::vector<int32_t> held_;
};

}  // namespace leeward
