#include "server/selftest/volume_trials.h"

#include "kernels/gas/solver.h"
#include "kernels/liquid/solver.h"

namespace leeward {
namespace {

// Few, since a splash or a flame magnifies the devices' rounding.
constexpr int kSteps = 3;

// The liquid along its sides is fed anew each step, so it is wide enough to have a middle.
const GridParams kGrid{.box = {{}, 0.1, {16, 10, 8}},
                       .open_sides = grid::kAllButBottom,
                       .viscosity_m2ps = 0.02,
                       .tolerance = 1e-5};
const VolumeEmitter kPaddle{.centre = {1.03, 0.51, 0.27},
                            .shape = {.half_size = {0.12f, 0.16f, 0.13f}},
                            .velocity = {-0.4f, 0, 0},
                            .spin = {0, 0, 1}};

StaticScene Slope() {
  return {[](double x_m, double) { return 0.013 + 0.07 * x_m; }};
}

void Run(Fluid& fluid, std::span<const VolumeEmitter> bodies, float newtons,
         std::vector<float>& values) {
  for (int step = 0; step < kSteps; ++step) fluid.Step(0.02, bodies);
  const VolumeFields fields = fluid.Read(false);
  for (const float amount : fields.amount) values.push_back(amount / 10);
  for (const float heat_k : fields.heat_k) values.push_back(heat_k / 5000);
  for (const Vec3f& velocity : fields.velocity_mps)
    values.insert(values.end(), {velocity.x / 10, velocity.y / 10, velocity.z / 10});
  values.push_back(static_cast<float>(Length(fluid.loads()[0].force_n) / newtons));
  // Rounding may put a few particles on the other side of the surface.
  values.push_back(static_cast<float>(fields.spray.size()) / 5000);
}

}  // namespace

std::vector<float> RunLiquidTrial(Device& device) {
  const VolumeEmitter kick{.kind = VolumeEmitterKind::kImpulse,
                           .centre = {0.6, 0.5, 0.3},
                           .shape = {.radius = 0.2f},
                           .velocity = {0, 0.1f, 0.1f}};
  // So thin that some of it is spray.
  const VolumeEmitter drizzle{.kind = VolumeEmitterKind::kLiquidSource,
                              .centre = {0.8, 0.5, 0.7},
                              .shape = {.half_size = {0.4f, 0.05f, 0.05f}}};
  std::vector<float> values;
  for (const bool affine : {false, true}) {
    LiquidSolver liquid(device, kGrid, {.affine = affine, .most_particles = 8 * kGrid.box.count()},
                        Slope());
    liquid.Start({&kPaddle, 1});
    liquid.Surround(
        {[](const Vec3d&) { return Vec3f{0.5f, 0, 0}; }, [](double, double) { return 0.5; }});
    Run(liquid, std::array{kPaddle, kick, drizzle}, 1e4, values);
  }
  return values;
}

std::vector<float> RunGasTrial(Device& device) {
  GasSolver gas(device, kGrid, {.confinement = 5, .diffusion_m2ps = 0.01}, Slope());
  gas.Surround({[](const Vec3d& at_m) { return Vec3f{1 + static_cast<float>(at_m.z), 0.3f, 0}; }});
  const Emitter fan{.shape = Shape::Sphere(0.25f), .position_m = {1.3, 0.5, 0.5}, .speed_mps = 3};
  const Emitter vent{.kind = EmitterKind::kRadial,
                     .shape = Shape::Sphere(0.15f),
                     .position_m = {0.4, 0.7, 0.5},
                     .speed_mps = 1};
  gas.SetBlowers(std::array{fan, vent});
  const VolumeEmitter fire{.kind = VolumeEmitterKind::kGasSource,
                           .centre = {0.5, 0.3, 0.3},
                           .shape = {.radius = 0.2f},
                           .smoke = 1,
                           .heat_k = 700,
                           .fuel = 1};
  std::vector<float> values;
  Run(gas, std::array{kPaddle, fire}, 10, values);
  return values;
}

}  // namespace leeward
