// The ground's heights as a relay gets them: in square patches, where its clients are.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "server/stream/settings.h"

namespace leeward {

// Its nodes are the centres of the wind's finest columns, so it blends as the wind's floor does.
class FloorLattice {
 public:
  static constexpr int kSpan = 16, kSide = kSpan + 1;

  // A point within a patch, in spacings from its first node.
  struct Spot {
    uint64_t patch = 0;
    Vec2d within;
  };

  explicit FloorLattice(const v1::WorldInfo& world) {
    const v1::Vec3 &low = world.terrain().min_m(), &high = world.terrain().max_m();
    Vec2d corner_m{low.x(), low.y()};
    for (const v1::LayerInfo& layer : world.layers()) {
      if (!layer.has_wind()) continue;
      const v1::TileLayout& tiles = layer.tiles();
      spacing_m_ = std::ldexp(tiles.cell_m(), static_cast<int>(tiles.steady_level()));
      corner_m = {tiles.origin_m().x(), tiles.origin_m().y()};
    }
    first_m_ = {corner_m.x - spacing_m_ / 2, corner_m.y - spacing_m_ / 2};
    last_ = {(high.x() - first_m_.x) / spacing_m_ + 1, (high.y() - first_m_.y) / spacing_m_ + 1};
  }

  // The water's layers have no floor, and nor has a graph.
  static bool HasFloor(const v1::LayerInfo& layer, const TileLayout& layout) {
    return layout.grouped || (layer.has_wind() && layout.graph_cells == 0);
  }

  double patch_m() const { return kSpan * spacing_m_; }
  // A point beyond the terrain counts as the nearest one on it.
  Spot SpotOf(double x_m, double y_m) const {
    const double x = std::clamp((x_m - first_m_.x) / spacing_m_, 0.0, last_.x);
    const double y = std::clamp((y_m - first_m_.y) / spacing_m_, 0.0, last_.y);
    const double column = std::floor(x / kSpan), row = std::floor(y / kSpan);
    return {static_cast<uint64_t>(row) << 32 | static_cast<uint64_t>(column),
            {x - column * kSpan, y - row * kSpan}};
  }
  // A patch's nodes go row by row.
  Vec2d PlaceOf(uint64_t patch, int node) const {
    const uint64_t column = (patch & 0xffffffff) * kSpan + node % kSide;
    const uint64_t row = (patch >> 32) * kSpan + node / kSide;
    return {first_m_.x + std::min<double>(column, last_.x + 1) * spacing_m_,
            first_m_.y + std::min<double>(row, last_.y + 1) * spacing_m_};
  }

 private:
  double spacing_m_ = 2;
  Vec2d first_m_;
  Vec2d last_;  // In spacings.
};

}  // namespace leeward
