// The water's force on a hull, which is given as probes: parts that are each small against the
// waves.
#pragma once

#include "kernels/water/point.h"

namespace leeward {

struct HullProbe {
  Vec3d position_m;  // Its middle.
  Vec3d velocity_mps;
  double volume_m3 = 0;
  double height_m = 1;  // It goes under evenly over this.
  // Its drag coefficient times its area, against flow along the hull, across it, and up.
  Vec3d drag_m2;
};

struct ProbeLoad {
  Vec3d force_n;
  Vec3d at_m;  // The middle of its wet part.
  double submerged_m3 = 0;
};

// `forward` is level and of unit length. Buoyancy is along the surface's normal, as the pressure
// gradient under a wave is, so a hull slides down a swell.
ProbeLoad LoadOn(const HullProbe& probe, const Vec3d& forward, const WaterPoint& water,
                 double density_kg_m3);

}  // namespace leeward
