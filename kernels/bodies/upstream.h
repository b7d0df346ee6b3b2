// Where a thing that disturbs the air or the water reads the flow that it meets, and not that which
// it has made. Forces from coefficients already count a body's own disturbance once.
#pragma once

#include <algorithm>

#include "kernels/math/vector.h"

namespace leeward {

// Over a thing that reaches so far from its middle: the air there shows which way it comes, even if
// the thing holds all that is inside it.
inline Vec3d Overhead(const Vec3d& middle_m, double reach_m) {
  return middle_m + Vec3d{0, 0, 1.5 * reach_m};
}

// The way to the wind that it meets. The two velocities are the air's relative to it, at its middle
// and overhead. One whose area is slight against a cell's disturbs nothing, and reads in place.
inline Vec3d WayUpwind(const Vec3d& at_middle_mps, const Vec3d& overhead_mps, double reach_m,
                       double area_m2, double cell_m) {
  constexpr double kClearCells = 2, kSlightShare = 0.04, kOverheadWeight = 0.3;
  Vec3d flow_mps = at_middle_mps + overhead_mps * kOverheadWeight;
  // The wind changes quickly with height, so a slight rise, as over the thing itself, is left out.
  flow_mps.z *= Clamp(2.5 * Abs(Normalized(flow_mps).z) - 0.75, 0.0, 1.0);
  const double matters = Clamp(area_m2 / (kSlightShare * cell_m * cell_m) - 1, 0.0, 1.0);
  return flow_mps * (-matters * (reach_m + kClearCells * cell_m) / std::max(Length(flow_mps), 0.1));
}

// The way to where a hull reads ripples, which is clear of its own bow wave even from its stern.
// One that hardly moves through the water makes no wake, and reads in place. Ripples then lift it,
// and their slopes do not push it: its drag already counts its own waves, and others' average out.
inline Vec3d WayAhead(const Vec3d& through_water_mps, double reach_m, double cell_m) {
  constexpr double kClearCells = 5, kSlightMps = 1;
  const Vec3d level_mps{through_water_mps.x, through_water_mps.y, 0};
  return level_mps *
         ((2 * reach_m + kClearCells * cell_m) / std::max(Length(level_mps), kSlightMps));
}

}  // namespace leeward
