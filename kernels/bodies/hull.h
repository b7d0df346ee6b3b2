// The water's load on a hull that a game gives as probes: parts that are each small against the
// waves.
#pragma once

#include <absl/functional/function_ref.h>

#include "kernels/bodies/loads.h"

namespace leeward {

struct HullProbe {
  Vec3d position_m;  // Its middle.
  double volume_m3 = 0;
  double height_m = 1;  // It goes under evenly over this.
  // Its drag coefficient times its area, against flow along the hull, across it, and up.
  Vec3d drag_m2;
};

struct Hull {
  // Its position is the centre of mass. It is level, and its own x is forward.
  BodyState state;
  size_t probe_count = 0;
  double mass_kg = 0, step_s = 0;  // 0 if they are not known.
};

// It allocates nothing. It reads ripples as a body does, and a volume's liquid as any other water.
BodyLoads FindHullLoad(const Hull& hull, absl::FunctionRef<HullProbe(size_t)> probe_at,
                       const Media& media);

}  // namespace leeward
