#include "server/selftest/particle_trials.h"

#include "kernels/mpm/solver.h"
#include "kernels/sph/solver.h"

namespace leeward {
namespace {

using enum VolumeEmitterKind;

// The solves stop after a fixed number of iterations, so that rounding cannot change it.
const GridParams kGrid{.box = {{}, 0.1, {7, 4, 5}},
                       .open_sides = grid::kTop,
                       .tolerance = 0,
                       .most_iterations = 2,
                       .cfl = 0.25};
const VolumeEmitter kPaddle{.centre = {0.52, 0.21, 0.17},
                            .shape = {.radius = 0.11f},
                            .velocity = {-0.4f, 0, 0},
                            .spin = {0, 0, 1}};
const VolumeEmitter kIntruder{.centre = {0.33, 0.06, 0.31}, .shape = {.radius = 0.12f}, .id = 1};
const VolumeEmitter kKick{.kind = kImpulse,
                          .centre = {0.2, 0.2, 0.2},
                          .shape = {.radius = 0.2f},
                          .velocity = {0, 0.3f, -0.5f}};

StaticScene Slope() {
  return {[](double x_m, double) { return 0.013 + 0.07 * x_m; },
          Solids({Solid::Sphere({0.02, 0.37, 0.04}, 0.12)})};
}

// Particles' order hangs on rounding, so they are compared by their fields.
void Run(ParticleFluid& fluid, VolumeEmitterKind source, std::vector<float>& values) {
  const VolumeEmitter drop{.kind = source,
                           .centre = {0.21, 0.2, 0.3},
                           .shape = {.radius = 0.11f},
                           .velocity = {0.7f, 0.9f, -1.1f}};
  fluid.WantLoadsOn({true});
  fluid.Start(std::array{kPaddle,
                         VolumeEmitter{.kind = source, .shape = {.half_size = {0.61f, 1, 0.26f}}}});
  for (int step = 0; step < 3; ++step)
    fluid.Step(0.004, std::array{kPaddle, kIntruder, step == 0 ? drop : kKick});
  const VolumeFields fields = fluid.Read(false);
  for (size_t cell = 0; cell < fields.amount.size(); ++cell) {
    const Vec3f flow = fields.velocity_mps[cell] * fields.amount[cell] / 4.0f;
    values.insert(values.end(), {fields.amount[cell], flow.x, flow.y, flow.z});
  }
  for (const ColliderLoad& load : fluid.loads())
    values.push_back(static_cast<float>(Length(load.force_n) / 2000));
  values.push_back(fluid.colliders()[1].shape.radius);
  std::vector<float> arrays(fluid.SavedFloats(fluid.memo().particles));
  fluid.Save(arrays);
  float sum = 0;
  const int64_t count = fluid.memo().particles;
  for (int64_t i = 0; source == kMatterSource && i < count; ++i)
    sum += arrays[mpm::kCalm * count + i];
  values.push_back(sum / 100);
}

}  // namespace

std::vector<float> RunSphTrial(Device& device) {
  using enum SphParams::Method;
  std::vector<float> values;
  for (const SphParams::Method method : {kDivergenceFree, kPositionBased}) {
    SphSolver liquid(device, kGrid,
                     {.method = method, .iterations = 2, .tension_npm = 5, .most_particles = 1000},
                     Slope());
    std::array cloths{WetCloth{.triangles = {{0, 1, 2}},
                               .places_m = {{0, 0, 0.255}, {0.3, 0, 0.245}, {0, 0.4, 0.26}},
                               .moves_m = std::vector<Vec3f>(3, {0, 0, -0.004f}),
                               .bounds_m = {{}, {1, 1, 1}}}};
    liquid.cloths().Meet(cloths, 0.012);
    liquid.Surround({[](const Vec3d& at_m) { return Vec3f{20, static_cast<float>(at_m.z), -9}; }});
    Run(liquid, kLiquidSource, values);
    liquid.cloths().Part();
  }
  return values;
}

std::vector<float> RunMpmTrial(Device& device) {
  std::vector<float> values;
  for (const mpm::Model model : {mpm::Model::kSnow, mpm::Model::kSand}) {
    MpmParams params = MpmParams::Of(model);
    params.youngs_pa = 2e4;
    params.most_particles = 1000;
    GridParams grid = kGrid;
    grid.gravity_mps2 = 0.5;
    MpmSolver matter(device, grid, params, Slope());
    Run(matter, kMatterSource, values);
  }
  return values;
}

}  // namespace leeward
