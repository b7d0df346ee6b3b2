// Finds the bricks that a box overlaps.
#pragma once

#include "kernels/graph/cell_graph.h"
#include "kernels/math/morton.h"

namespace leeward {

// Calls `use(brick, place)` for the bricks between two places of bricks.
template <class Use>
void ForEachBrick(const CellMap& map, const Vec3i& low, const Vec3i& high, const Use& use) {
  // A level that is fine in only a few places has far fewer bricks than a large emitter spans.
  const Vec3d span = Cast<double>(high - low) + Vec3d{1, 1, 1};
  if (span.x * span.y * span.z > static_cast<double>(map.keys().size())) {
    for (int brick = 0; brick < std::ssize(map.keys()); ++brick) {
      const Vec3i place = MortonPlace(map.keys()[brick]);
      const Vec3d at = Cast<double>(place);
      if (Bounds{at, at}.Overlaps({Cast<double>(low), Cast<double>(high)})) use(brick, place);
    }
    return;
  }
  for (int z = low.z; z <= high.z; ++z) {
    for (int y = low.y; y <= high.y; ++y) {
      for (int x = low.x; x <= high.x; ++x) {
        if (const int brick = map.BrickAt({x, y, z}); brick >= 0) use(brick, Vec3i{x, y, z});
      }
    }
  }
}

}  // namespace leeward
