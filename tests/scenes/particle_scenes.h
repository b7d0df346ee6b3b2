// SPH liquids and MPM matter that tests and benchmarks share.
#pragma once

#include "kernels/mpm/solver.h"
#include "kernels/sph/solver.h"
#include "tests/scenes/volume_scenes.h"

namespace leeward::testing {

inline GridParams Tank(double cell_m, const Vec3i& cells, grid::Sides open_sides = 0) {
  return {.box = {{}, cell_m, cells}, .open_sides = open_sides};
}

inline GridParams NoBox(double cell_m, const Vec3d& middle_m = {}) {
  const Vec3i reach{kBoxlessReach, kBoxlessReach, kBoxlessReach};
  return {.box = {middle_m - Cast<double>(reach) * cell_m, cell_m, reach * 2},
          .open_sides = grid::kAllSides,
          .boxless = true};
}

inline VolumeEmitter Matter(const Vec3d& low_m, const Vec3d& high_m,
                            const Vec3f& velocity_mps = {}) {
  return Block(VolumeEmitterKind::kMatterSource, low_m, high_m, velocity_mps);
}

// These have a world file's defaults.
inline std::unique_ptr<SphSolver> MakeSph(Device& device, GridParams grid,
                                          const std::vector<VolumeEmitter>& bodies,
                                          SphParams params = {}, const StaticScene& scene = {}) {
  grid.cfl = 0.25;
  if (params.most_particles == 0)
    params.most_particles = grid.boxless ? 20'000 : 8 * grid.box.count();
  auto liquid = std::make_unique<SphSolver>(device, grid, params, scene);
  liquid->Start(bodies);
  return liquid;
}

inline std::unique_ptr<MpmSolver> MakeMpm(Device& device, GridParams grid,
                                          const std::vector<VolumeEmitter>& bodies,
                                          MpmParams params, const StaticScene& scene = {}) {
  grid.cfl = 0.5;
  if (params.most_particles == 0) params.most_particles = 8 * grid.box.count();
  auto matter = std::make_unique<MpmSolver>(device, grid, params, scene);
  matter->Start(bodies);
  return matter;
}

inline std::vector<float> ArraysOf(const Fluid& fluid) {
  std::vector<float> arrays(fluid.SavedFloats(fluid.memo().particles));
  fluid.Save(arrays);
  return arrays;
}

inline std::vector<Drop> ParticlesOf(Fluid& fluid) { return fluid.Read(true).particles; }

// The coordinate that this share of the particles are under.
inline double Quantile(const std::vector<Drop>& particles, int axis, double share) {
  std::vector<double> values(particles.size());
  std::ranges::transform(particles, values.begin(),
                         [=](const Drop& drop) { return drop.position_m[axis]; });
  std::ranges::sort(values);
  return values[static_cast<size_t>(share * static_cast<double>(values.size() - 1))];
}

inline Drop MeanOf(const std::vector<Drop>& particles) {
  Vec3d position_m, velocity_mps;
  for (const Drop& drop : particles) {
    position_m += drop.position_m;
    velocity_mps += Cast<double>(drop.velocity_mps);
  }
  const auto count = static_cast<double>(particles.size());
  return {position_m / count, Cast<float>(velocity_mps / count)};
}

inline double TopSpeedMps(const std::vector<Drop>& particles) {
  double top_mps = 0;
  for (const Drop& drop : particles) top_mps = std::max<double>(top_mps, Length(drop.velocity_mps));
  return top_mps;
}

}  // namespace leeward::testing
