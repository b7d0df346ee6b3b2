// A deformable body in a solver.
#pragma once

#include "kernels/deform/structure.h"
#include "kernels/grid/emitter.h"
#include "kernels/mesh/wet_cloth.h"

namespace leeward::deform {

// It holds a vertex to itself, with up to its force.
struct Hand {
  int vertex = 0;
  Vec3d at_m;
  double force_n = 0;
  Vec3d velocity_mps{};
};

// What a body has done to a pin since its sums were last cleared. Each is an integral over time.
struct PinImpulse {
  Vec3d linear_ns, angular_nms;
};

// Bit a of a corner's number is its side along axis a.
inline Vec3d CornerOf(const Bounds& box, int corner) {
  return {(corner & 1) != 0 ? box.high.x : box.low.x, (corner & 2) != 0 ? box.high.y : box.low.y,
          (corner & 4) != 0 ? box.high.z : box.low.z};
}

// Between steps, its model holds all of its state.
struct Body {
  Body(Model given_model, const Params& given_params)
      : model(std::move(given_model)),
        params(given_params),
        structure(model, params),
        impulses(model.pins.size()),
        most_vertices(2 * model.vertices.size()) {}

  Vec3f WindAt(int corner) const { return winds_mps[corner] + blast_mps[corner]; }

  Model model;
  const Params params;
  Structure structure;

  // The wind at the corners of a box.
  Bounds wind_box{};
  std::array<Vec3f, 8> winds_mps{};
  // What a blast adds to those, and for how much longer.
  std::array<Vec3f, 8> blast_mps{};
  float blast_s = 0;
  std::vector<Hand> hands;
  std::vector<LiquidLoad> liquid_loads;  // Of its first vertices.

  std::vector<PinImpulse> impulses;
  // In the last step: its means on the colliders that it touched, and what the air did to cloth.
  std::vector<ColliderLoad> collider_loads{};
  Vec3d air_force_n{};
  size_t most_vertices;  // It tears no further.
  uint32_t tears = 0;
  bool sound = true;
};

}  // namespace leeward::deform
