#include "kernels/wind/projection.h"

namespace leeward {

float ShareOfCell(double centre_z_m, float floor_m, float cell_m, const Surface& surface,
                  uint8_t walls) {
  if ((walls & kInCave) != 0) return 1;
  const auto top_m = static_cast<float>(centre_z_m + cell_m / 2 - floor_m);
  // A sliver's speed says little of the wind above it, and the log law would magnify its error.
  if (top_m < cell_m / 4 || (walls & kInSolid) != 0) return 0;
  return GroundShare(top_m - std::min(top_m, cell_m) / 2, surface.RoughnessAt(floor_m), cell_m);
}

void PrepareCell(const Flowf& flow, double centre_z_m, float floor_m, float cell_m,
                 const Surface& surface, BlendCell& cell, BlendExtras& extras, uint8_t walls) {
  const float share = ShareOfCell(centre_z_m, floor_m, cell_m, surface, walls);
  if (share == 0) {
    cell = {};
    extras = {};
    return;
  }
  const auto [real, dual] = DualQuaternionf::From(flow.rotation(), flow.velocity * (1 / share));
  cell = {{real.w, real.v.x, real.v.y, real.v.z, dual.w, dual.v.x, dual.v.y, dual.v.z}};
  extras = {flow.intensity, flow.density, 1};
}

int Stencil::Reachable(const uint8_t (&walls)[8]) const {
  int air = 0, open[3] = {};  // Sets of corners: those with air, and with a way up each axis.
  for (int corner = 0; corner < 8; ++corner) {
    if ((walls[corner] & kInSolid) == 0) air |= 1 << corner;
    for (int axis = 0; axis < 3; ++axis) {
      if (((corner | walls[corner]) >> axis & 1) == 0 && fraction[axis] > 0)
        open[axis] |= 1 << corner;
    }
  }
  int reached = 1 << Nearest();
  for (int before = 0; before != reached;) {
    before = reached;
    for (int axis = 0; axis < 3; ++axis) {
      const int step = 1 << axis;
      reached |= air & ((reached & open[axis]) << step | (reached >> step & open[axis]));
    }
  }
  return reached;
}

Flowf BlendFlow(const Stencil& stencil, const BlendCell* const (&corners)[8],
                const BlendExtras* const (&extras)[8], const Descent& descent) {
  BlendExtras total;
  for (int corner = 0; corner < 8; ++corner) {
    const float weight = stencil.Weight(corner);
    total.intensity.AddScaled(extras[corner]->intensity, weight);
    total.density += weight * extras[corner]->density;
    total.weight += weight * extras[corner]->weight;
  }
  if (total.weight <= 1e-12f) return {.density = 1};
  const DualQuaternionf sum = SumCells(stencil, corners);
  return {descent.Of(BlendedVelocity(sum)), sum.real.v / std::sqrt(Dot(sum.real, sum.real)),
          total.intensity * (1 / total.weight), total.density / total.weight};
}

Vec3f FlowToward(const Flowf& flow, const Vec3f& direction) {
  const float speed = std::sqrt(std::max(Evaluate(flow.intensity, direction), 0.0f));
  return Transform(flow.twist_accel(), direction * speed);
}

}  // namespace leeward
