// The bake of a coast: how open each place is to waves from each side, and how shoals turn them.
#pragma once

#include <functional>
#include <vector>

#include "kernels/ocean/shore.h"

namespace leeward {

// Nodes lie row by row from the south. The outer `margin` of them are past the terrain's edge,
// where its effect fades out.
struct CoastChart {
  enum Kind : uint8_t { kLand, kLake, kSea };

  int columns = 0, rows = 0, margin = 0;
  double spacing_m = 1;
  std::vector<Kind> kinds;      // A wall is land, and is at least two nodes thick.
  std::vector<float> depths_m;  // Of the sea, walls or none, and 0 elsewhere.
  // Ground that lies behind something higher, as the sea meets it. It may be left empty.
  std::vector<bool> dyked;

  size_t size() const { return static_cast<size_t>(columns) * rows; }
  // Calls `use(other)` for each of the four nodes beside one.
  template <class Use>
  void ForEachBeside(size_t node, const Use& use) const {
    const size_t column = node % columns;
    if (column > 0) use(node - 1);
    if (column + 1 < static_cast<size_t>(columns)) use(node + 1);
    if (node >= static_cast<size_t>(columns)) use(node - columns);
    if (node + columns < size()) use(node + columns);
  }
};

using CoastPlane = std::vector<float>;

// Calls `take(channel, plane)` once for each CoastChannel.
void BakeCoast(const CoastChart& chart, const OceanParams& params,
               const std::function<void(int, const CoastPlane&)>& take);

// The warp east and north, for waves that are so long in deep water. It is 0 but at the nodes that
// are `wanted`.
std::array<CoastPlane, 2> BakeWarp(const CoastChart& chart, const std::vector<bool>& wanted,
                                   double open_depth_m, double length_m);

}  // namespace leeward
