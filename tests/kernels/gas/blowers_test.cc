// The wind's emitters inside a gas.
#include <gtest/gtest.h>

#include "tests/scenes/volume_scenes.h"

namespace leeward::testing {
namespace {

class Blowers : public ::testing::Test {
 protected:
  static constexpr Vec3d kMiddleM{3, 3, 3};

  // A cube of 6 m, after the emitter has blown in it.
  VolumeFields After(double seconds, const Emitter& emitter, grid::Sides open = grid::kAllSides,
                     const StaticScene& scene = {}) {
    GasSolver gas(*device_, {.box = {{}, 0.25, {24, 24, 24}}, .open_sides = open}, {}, scene);
    gas.SetBlowers({&emitter, 1});
    RunFor(gas, seconds);
    EXPECT_EQ(gas.grid().unconverged, 0);
    return gas.Read(false);
  }
  static Vec3f FlowAt(const VolumeFields& fields, const Vec3d& from_middle_m) {
    return fields.box.ValueAt(fields.velocity_mps, kMiddleM + from_middle_m);
  }
  static Emitter Ball(EmitterKind kind, float radius_m, float speed_mps) {
    return {.kind = kind,
            .shape = Shape::Sphere(radius_m),
            .position_m = kMiddleM,
            .direction = {0, 0, -1},
            .speed_mps = speed_mps};
  }

 private:
  std::unique_ptr<Device> device_ = OpenCpuDevice(1);
};

// The air that a fan or a wake has just taken hold of lags by a few tenths.
TEST_F(Blowers, AFanAWakeAndAVortexDriveTheAirAtTheirSpeeds) {
  EXPECT_NEAR(FlowAt(After(0.5, Ball(EmitterKind::kDirectional, 1, 10)), {0, 0, -0.8}).z, -10, 2.5);
  Emitter wake = Ball(EmitterKind::kWake, 1, 0);
  wake.velocity_mps = {0, 8, 0};
  EXPECT_NEAR(FlowAt(After(0.5, wake), {0, 0.8, 0}).y, 8, 2);
  EXPECT_NEAR(FlowAt(After(0.5, Ball(EmitterKind::kVortex, 2, 6)), {1, 0, 0}).y, -3, 0.6);
}

// Outside the ball, the speed falls with the square of the distance.
TEST_F(Blowers, ASourceAndADrainPassTheirSpeedThroughTheirSurface) {
  EXPECT_NEAR(FlowAt(After(0.2, Ball(EmitterKind::kRadial, 1, 4)), {1.5, 0, 0}).x, 4 / 2.25, 0.2);
  EXPECT_NEAR(FlowAt(After(0.2, Ball(EmitterKind::kDrain, 1, 4)), {1.5, 0, 0}).x, -4 / 2.25, 0.2);
  // In a sealed box the rest is squeezed, which takes up the share of the box that is nearer.
  EXPECT_NEAR(FlowAt(After(0.2, Ball(EmitterKind::kRadial, 1, 4), 0), {1.5, 0, 0}).x,
              4 / 2.25 * (1 - 14.1 / 216), 0.2);
}

// With v = sqrt(F / 2ρA), a hovering rotor's wake has 2 v by Bernoulli. Air passes the rotor at v
// if that wake narrows to half, and at √2 v if it cannot narrow. Eight cells across resolve some of
// that.
TEST_F(Blowers, AnActuatorMakesARotorsDownwash) {
  Emitter rotor = Ball(EmitterKind::kActuator, 0, 0);
  rotor.shape = Shape::Box({2, 2, 0.3f});
  rotor.force_n = {0, 0, -2 * kAirDensityKgm3 * 4 * 25};
  const VolumeFields fields = After(1, rotor);
  double mean_mps = 0;
  grid::ForEachPlace({-4, -4, 0}, {3, 3, 0}, [&](const Vec3i& cell) {
    mean_mps += FlowAt(fields, {0.25 * (cell.x + 0.5), 0.25 * (cell.y + 0.5), 0}).z / 64;
  });
  EXPECT_LT(mean_mps, -5);
  EXPECT_GT(mean_mps, -5 * std::sqrt(2));
  EXPECT_NEAR(FlowAt(fields, {0, 0, -2}).z, -10, 2);
}

TEST_F(Blowers, WallsKeepOutWhatBlowsBehindThem) {
  Emitter fan = Ball(EmitterKind::kDirectional, 3, 10);
  fan.position_m = {2, 3, 6.5};
  EXPECT_LT(FlowAt(After(0.2, fan), {-1, 0, 1.5}).z, -5);
  EXPECT_EQ(Length(FlowAt(After(0.2, fan, 0), {-1, 0, 1.5})), 0);
  const Solids shed(
      {Solid::Box(kMiddleM, {5, 5, 5}), Solid::Box(kMiddleM, {4.6, 4.6, 4.6}).Hollow()});
  EXPECT_LT(Length(FlowAt(After(0.2, fan, grid::kAllSides, {{}, shed}), {-1, 0, 1.5})), 0.1);
}

}  // namespace
}  // namespace leeward::testing
