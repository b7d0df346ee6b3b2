// Every kind of matter that is made of particles, for tests that all must pass.
#pragma once

#include <absl/strings/str_format.h>
#include <gtest/gtest.h>

#include "tests/scenes/particle_scenes.h"

namespace leeward::testing {

enum class Stuff {
  kFlip,
  kDivergenceFree,
  kPositionBased,
  kWeaklyCompressible,
  kJelly,
  kSnow,
  kSand,
  kMud,
  kSlurry  // Mud with no yield stress, in a slippery box. Its weight squeezes it by under 1%.
};

inline std::string NameOfStuff(const ::testing::TestParamInfo<Stuff>& info) {
  constexpr const char* kNames[] = {
      "Flip", "DivergenceFree", "PositionBased", "WeaklyCompressible", "Jelly", "Snow", "Sand",
      "Mud",  "Slurry"};
  return kNames[static_cast<int>(info.param)];
}

class StuffTest : public ::testing::TestWithParam<Stuff> {
 protected:
  static void Note(const std::string& name, double value) {
    RecordProperty(name, absl::StrFormat("%.3g", value));
  }
  static bool IsMatter() { return GetParam() >= Stuff::kJelly; }

  // It fills `filled_m`, around the colliders.
  std::unique_ptr<Fluid> Make(const GridParams& grid, const Bounds& filled_m,
                              std::vector<VolumeEmitter> colliders = {},
                              const StaticScene& scene = {}) {
    const int number = static_cast<int>(GetParam());
    colliders.push_back(IsMatter() ? Matter(filled_m.low, filled_m.high)
                                   : Water(filled_m.low, filled_m.high));
    if (GetParam() == Stuff::kFlip) return MakeLiquid(*device, grid, colliders, {}, scene);
    const MpmParams slurry{.model = mpm::Model::kMud,
                           .youngs_pa = 2.4e5,
                           .poisson = 0.49,
                           .viscosity_pas = 50,
                           .wall_friction = 0};
    std::unique_ptr<ParticleFluid> fluid;
    if (IsMatter()) {
      const auto model = static_cast<mpm::Model>(number - static_cast<int>(Stuff::kJelly) + 1);
      fluid = MakeMpm(*device, grid, {},
                      GetParam() == Stuff::kSlurry ? slurry : MpmParams::Of(model), scene);
    } else {
      fluid = MakeSph(
          *device, grid, {},
          {.method = static_cast<SphParams::Method>(number), .depth_m = 2 * filled_m.HalfSize().z},
          scene);
    }
    fluid->WantLoadsOn(std::vector(scene.solids.placed().size(), true));
    fluid->Start(colliders);
    return fluid;
  }

  // The colliders go on at their velocities. Returns the most that the root of the particles' mean
  // square speed came to.
  static double Drive(Fluid& fluid, std::vector<VolumeEmitter>& colliders, double seconds) {
    double most_square = 0, looked_s = HUGE_VAL;
    for (double left_s = seconds; left_s > 1e-9 && fluid.sound();) {
      const double dt_s =
          left_s / std::ceil(left_s / std::min(fluid.StableStep(colliders), 0.05) - 1e-6);
      for (VolumeEmitter& collider : colliders)
        collider.centre += Cast<double>(collider.velocity) * dt_s;
      fluid.Step(dt_s, colliders);
      for (VolumeEmitter& collider : colliders) collider.teleported = false;
      left_s -= dt_s;
      if (looked_s - left_s < 0.04) continue;
      looked_s = left_s;
      const std::vector<Drop> drops = ParticlesOf(fluid);
      double squares = 0;
      for (const Drop& drop : drops) squares += Dot(drop.velocity_mps, drop.velocity_mps);
      most_square = std::max(most_square, squares / static_cast<double>(drops.size()));
    }
    return fluid.sound() ? std::sqrt(most_square) : HUGE_VAL;
  }

  static constexpr double kCellM = 0.1;
  std::unique_ptr<Device> device = OpenCpuDevice(1);
};

}  // namespace leeward::testing
