// Liquids and gases that tests and benchmarks share.
#pragma once

#include <algorithm>

#include "kernels/gas/solver.h"
#include "kernels/liquid/solver.h"
#include "kernels/volume/mesh.h"

namespace leeward::testing {

inline VolumeEmitter Block(VolumeEmitterKind kind, const Vec3d& low_m, const Vec3d& high_m,
                           const Vec3f& velocity_mps = {}) {
  return {.kind = kind,
          .centre = (low_m + high_m) / 2.0,
          .shape = {.half_size = Cast<float>((high_m - low_m) / 2.0)},
          .velocity = velocity_mps};
}

inline VolumeEmitter Water(const Vec3d& low_m, const Vec3d& high_m,
                           const Vec3f& velocity_mps = {}) {
  return Block(VolumeEmitterKind::kLiquidSource, low_m, high_m, velocity_mps);
}

inline std::unique_ptr<LiquidSolver> MakeLiquid(Device& device, const GridParams& grid,
                                                const std::vector<VolumeEmitter>& bodies,
                                                LiquidParams params = {},
                                                const StaticScene& scene = {}) {
  if (params.most_particles == 0) params.most_particles = 8 * grid.box.count();
  auto liquid = std::make_unique<LiquidSolver>(device, grid, params, scene);
  liquid->Start(bodies);
  return liquid;
}

inline void RunFor(Fluid& fluid, double seconds, const std::vector<VolumeEmitter>& bodies = {},
                   double longest_s = 0.05) {
  for (double left_s = seconds; left_s > 1e-9 && fluid.sound();) {
    const double dt_s =
        left_s / std::ceil(left_s / std::min(fluid.StableStep(bodies), longest_s) - 1e-6);
    fluid.Step(dt_s, bodies);
    left_s -= dt_s;
  }
}

// What the surface encloses, where `open(point)` says that there is no solid.
template <class Open>
double SurfaceVolumeM3(const VolumeFields& fields, const Open& open) {
  constexpr int kSteps = 3;
  double inside = 0;
  const VolumeBox fine{fields.box.origin_m, fields.box.cell_m / kSteps, fields.box.cells * kSteps};
  fine.ForEachCell([&](const Vec3i& cell, int index) {
    // Jittered, or a level surface would be measured only to a third of a cell.
    const Vec3d point_m = fine.CentreOf(cell) +
                          Vec3d{0, 0, (std::fmod(index * 0.6180339887, 1.0) - 0.5) * fine.cell_m};
    inside += fields.box.ValueAt(fields.amount, point_m) > kSurfaceFill && open(point_m) ? 1 : 0;
  });
  return inside * std::pow(fine.cell_m, 3);
}

// A block of 0.4 x 0.6 x 1 of a box 6.4 m wide, whose second measure is its height.
inline std::unique_ptr<LiquidSolver> DamBreak(Device& device, int side) {
  return MakeLiquid(device, {{{}, 6.4 / side, {side, side, side}}},
                    {Water({}, {0.4 * 6.4, 6.4, 0.6 * 6.4})});
}

struct Plume {
  explicit Plume(Device& device, int side, const GasParams& params = {.confinement = 0},
                 double cfl = 2)
      : gas(device,
            {.box = {{}, 6.4 / side, {side, side, side}}, .open_sides = grid::kTop, .cfl = cfl},
            params) {}

  GasSolver gas;
  std::vector<VolumeEmitter> source = {{.kind = VolumeEmitterKind::kGasSource,
                                        .centre = {3.2, 3.2, 0.64},
                                        .shape = {.half_size = {}, .radius = 0.6f},
                                        .smoke = 1,
                                        .heat_k = 150}};
};

}  // namespace leeward::testing
