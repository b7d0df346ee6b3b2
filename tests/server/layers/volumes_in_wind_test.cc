// What the wind, its emitters and its blasts do to volumes with default settings.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "server/layers/common/messages.h"
#include "tests/scenes/water_world.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

constexpr char kCalm[] = R"(
terrain: {procedural: {kind: flat, size_m: 48}}
wind: {cell_m: 2, ceiling_m: 32, inflow: {speed_mps: 0}}
)";

std::string Smoke(double floor_m, const char* walls) {
  return absl::StrFormat(R"(
volumes:
  - {name: smoke, position_m: [24, 24, %g], size_m: [12, 12, 12], walls: %s, gas: {}, emitters: [
     {kind: gas, once: true, smoke: 1, position_m: [0, 0, 6], shape: {box: {size_m: [3, 3, 3]}}}]}
)",
                         floor_m, walls);
}

std::string Rotor(double height_m) {
  return absl::StrFormat(
      "commands {create_emitter {name: 'rotor' kind: EMITTER_KIND_DIRECTIONAL speed_mps: 20 "
      "position_m {x: 24 y: 24 z: %g} direction {z: -1} shape {sphere {radius_m: 4}}}}",
      height_m);
}

std::string Blast(const Vec3d& at_m, double radius_m, double speed_mps) {
  return absl::StrFormat(
      "commands {create_emitter {kind: EMITTER_KIND_BLAST position_m {x: %g y: %g z: %g} "
      "shape {sphere {radius_m: %g}} speed_mps: %g}}",
      at_m.x, at_m.y, at_m.z, radius_m, speed_mps);
}

// As the library does, it takes a volume's flow where there is one.
Vec3d FlowAt(WetWorld& world, const Vec3d& at_m) {
  const v1::PointSample sample = world.Look(at_m).samples(0);
  return VectorOf(sample.has_volume() ? sample.volume().velocity_mps()
                                      : sample.wind().velocity_mps());
}

double SmokeAt(WetWorld& world, const Vec3d& at_m) {
  return world.Look(at_m).samples(0).volume().smoke();
}

TEST(GasInWind, UnderARotorItFlowsAsTheWindDoesAndItsSmokeIsBlownAway) {
  struct Case {
    const char *name, *walls;
    double floor_m, rotor_m;
  };
  for (const auto& [name, walls, floor_m, rotor_m] :
       {Case{"inside", "floor", 0, 8}, Case{"above", "floor", 0, 16.5},
        Case{"above_and_aloft", "none", 6, 22.5}}) {
    WetWorld world;
    ASSERT_OK(world.Load(kCalm + Smoke(floor_m, walls)));
    const Vec3d cloud_m{24, 24, floor_m + 6};
    ASSERT_GT(SmokeAt(world, cloud_m), 0.9);
    ASSERT_OK(world.Apply(Rotor(rotor_m)));
    ASSERT_OK(world.Run(1.5));
    for (const double up_m : {0.0, 2.0, 4.0}) {
      // A gas does nothing to the wind, so that is as it would be with no smoke.
      const v1::PointSample sample = world.Look(cloud_m + Vec3d{0, 0, up_m}).samples(0);
      const Vec3d wind_mps = VectorOf(sample.wind().velocity_mps());
      ASSERT_TRUE(sample.has_volume()) << name;
      const Vec3d gas_mps = VectorOf(sample.volume().velocity_mps());
      RecordProperty(absl::StrCat(name, "_", up_m),
                     absl::StrFormat("%.1f in %.1f", gas_mps.z, wind_mps.z));
      EXPECT_LT(wind_mps.z, -8) << name << " " << up_m;
      EXPECT_LT(Length(gas_mps - wind_mps), 0.3 * Length(wind_mps)) << name << " " << up_m;
    }
    EXPECT_LT(SmokeAt(world, cloud_m), 0.01) << name;
  }
}

TEST(GasInWind, OneThatSleepsHidesNothingAndClosedWallsKeepTheWindOut) {
  WetWorld clear;
  ASSERT_OK(clear.Load(absl::StrCat(
      kCalm, "volumes: [{name: clear, position_m: [24, 24, 0], size_m: [12, 12, 12], gas: {}}]")));
  ASSERT_OK(clear.Run(2));
  ASSERT_OK(clear.Apply(Rotor(8)));
  ASSERT_OK(clear.Run(0.5));
  EXPECT_TRUE(clear.Look().volumes(0).state().asleep());
  EXPECT_LT(FlowAt(clear, {24, 24, 7}).z, -10);

  WetWorld shut;
  ASSERT_OK(shut.Load(kCalm + Smoke(0, "all")));
  ASSERT_OK(shut.Apply(Rotor(14) + Blast({32, 24, 6}, 8, 40)));
  ASSERT_OK(shut.Run(0.5));
  EXPECT_LT(Length(FlowAt(shut, {24, 24, 11})), 1e-3);
  EXPECT_GT(SmokeAt(shut, {25, 24, 6}), 0.9);
}

TEST(GasInWind, ADrainDrawsItInFromAllAround) {
  WetWorld world;
  ASSERT_OK(world.Load(kCalm + Smoke(6, "none")));
  ASSERT_OK(
      world.Apply("commands {create_emitter {name: 'drain' kind: EMITTER_KIND_DRAIN speed_mps: 9 "
                  "position_m {x: 24 y: 24 z: 12} shape {sphere {radius_m: 3}}}}"));
  for (int look = 0; look < 10; ++look) {
    ASSERT_OK(world.Run(0.1));
    // At one and a half times its radius, 4 m/s.
    for (const Vec3d& out : {Vec3d{1, 0, 0}, Vec3d{0, -0.6, 0.8}})
      EXPECT_LT(Length(FlowAt(world, Vec3d{24, 24, 12} + out * 4.5) + out * 4.0), 1.2) << look;
  }
  EXPECT_FALSE(world.Look().volumes(0).state().unconverged());
}

TEST(GasInWind, ABodysRotorStirsIt) {
  WetWorld world;
  ASSERT_OK(world.Load(kCalm + Smoke(0, "floor")));
  ASSERT_OK(
      world.Apply("commands {set_body {name: 'drone' position_m {x: 24 y: 24 z: 9} "
                  "parts {rotor {radius_m: 2 thrust_n: 1500}}}}"));
  ASSERT_OK(world.Run(1.5));
  // Momentum theory gives 7 m/s at the rotor, and twice that below it.
  EXPECT_NEAR(FlowAt(world, {24, 24, 6}).z, -11, 4);
  EXPECT_LT(SmokeAt(world, {24, 24, 6}), 0.01);
}

constexpr char kYard[] = R"(
splashes: {}
volumes:
  - {name: smoke, position_m: [24, 28, 0], size_m: [8, 8, 6], gas: {}, emitters: [
     {kind: gas, once: true, smoke: 1, position_m: [0, -1.5, 1.5], shape: {box: {size_m: [1, 1, 1]}}}]}
  - {name: pool, position_m: [27, 24, 0], size_m: [2, 1, 1], cell_m: 0.125, walls: tank, liquid: {},
     emitters: [{kind: liquid, once: true, position_m: [0, 0, 0], shape: {box: {size_m: [3, 3, 1]}}}]}
  - {name: sand, position_m: [21, 24, 0], size_m: [1.6, 1, 0.8], cell_m: 0.1, mpm: {material: sand},
     emitters: [{kind: matter, once: true, position_m: [0, 0, 0], shape: {box: {size_m: [0.4, 0.4, 0.4]}}}]}
)";
constexpr char kPour[] =
    "commands {set_volume_emitter {kind: KIND_LIQUID once: true position_m {x: 24 y: 21 z: 2} "
    "shape {sphere {radius_m: 0.15}}}}";

TEST(VolumesInWind, OneBlastMovesSmokeLiquidSprayAndSand) {
  WetWorld world;
  ASSERT_OK(world.Load(absl::StrCat(kCalm, kYard)));
  ASSERT_OK(world.Run(0.5));
  ASSERT_OK(world.Apply(kPour));
  ASSERT_OK(world.Run(0.05));
  ASSERT_GT(SmokeAt(world, {24, 26.5, 1.5}), 0.9);
  ASSERT_OK(world.Apply(Blast({24, 24, 1.5}, 5, 40)));
  ASSERT_OK(world.Run(0.05));
  const double pool_mps = FlowAt(world, {27, 24, 0.3}).x, sand_mps = FlowAt(world, {21, 24, 0.1}).x;
  const double spray_mps = FlowAt(world, {24, 20.8, 2}).y;
  RecordProperty("pool_sand_spray_mps",
                 absl::StrFormat("%.2f %.2f %.2f", pool_mps, sand_mps, spray_mps));
  // 3.5% of the blast's speed is 1.4 m/s, less what the tank's ends and the ground's friction take.
  EXPECT_GT(pool_mps, 0.7);
  EXPECT_LT(pool_mps, 1.4);
  EXPECT_LT(sand_mps, -0.2);
  EXPECT_GT(sand_mps, -1.4);
  EXPECT_EQ(world.Look({24, 20.8, 2}).samples(0).volume().kind(), v1::VOLUME_KIND_LIQUID);
  // A sheet of 0.1 m takes the momentum of 5 m of air.
  EXPECT_NEAR(spray_mps, -40 * 1.225 * 5 / (1000 * 0.1), 0.3);
  ASSERT_OK(world.Run(0.05));
  // The air at 2.5 m from the middle has gone on by over a metre.
  EXPECT_LT(SmokeAt(world, {24, 26.5, 1.5}), 0.1);
  EXPECT_GT(SmokeAt(world, {24, 28, 1.5}), 0.3);
}

TEST(VolumesInWind, BlastsInEveryTickSlowNoVolume) {
  WetWorld world;
  ASSERT_OK(world.Load(absl::StrCat(kCalm, kYard)));
  std::string volley;
  for (int blast = 0; blast < 20; ++blast) volley += Blast({24 + 0.01 * blast, 25, 1}, 6, 60);
  for (int tick = 0; tick < 20; ++tick) {
    ASSERT_OK(world.Apply(volley));
    ASSERT_OK(world.Run(0.05));
  }
  const v1::SampleResponse report = world.Look();
  for (const v1::VolumeReport& volume : report.volumes())
    EXPECT_FALSE(volume.state().slowed()) << volume.info().name();
}

}  // namespace
}  // namespace leeward::testing
