// Cloth as liquid sees it for a span of time, and what the liquid does to it.
#pragma once

#include <array>
#include <vector>

#include "kernels/geometry/bounds_tree.h"

namespace leeward {

// On one vertex.
struct LiquidLoad {
  Vec3f force_n;
  // Of the liquid that moves with it. The two solvers take turns, so cloth with only its own
  // inertia would be flung by a force that was found for a wall.
  float added_kg = 0;
};

struct WetCloth {
  uint32_t id = 0;
  std::vector<std::array<int32_t, 3>> triangles;
  // Where each vertex is at the span's end, and how far it moves in the span.
  std::vector<Vec3d> places_m;
  std::vector<Vec3f> moves_m;
  Bounds bounds_m;  // Of all of that.

  std::vector<LiquidLoad> liquid_loads;  // Empty while it is dry.
};

}  // namespace leeward
