// Actuators give the air the force that they say, and colliders their motion.
#include <cmath>
#include <numbers>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/scenes/nested_tunnel.h"
#include "tests/scenes/wind_tunnel.h"
#include "tests/support/vectors.h"

namespace leeward {
namespace {

using testing::FrictionlessSite;
using testing::IsNear;
using testing::NestedTunnel;

Emitter Actuator(const Shape& shape, const Vec3d& position_m, const Vec3f& force_n) {
  return {
      .kind = EmitterKind::kActuator, .shape = shape, .position_m = position_m, .force_n = force_n};
}

// What the calm air gains in each level's next injection, over the length of that level's pair of
// steps.
Vec3f ForceOnCalm(NestedTunnel& air, const Emitter& actuator) {
  air.solver.Reset({});
  for (int step = 0; step < 1 << air.solver.levels(); ++step) air.solver.Step({});
  const double finest_m = air.solver.level(0).map().grid().cell_m;
  const double seconds_a_metre = air.solver.level(0).pace().pair_s / finest_m;
  air.solver.BeginStep({{}, {&actuator, 1}});
  Vec3d force_n;
  air.ForEachCell([&](const Vec3d&, double volume_m3, const Flowf& flow) {
    // A cut cell has at least half its cube.
    const double cell_m = std::exp2(std::ceil(std::log2(volume_m3) / 3 - 1e-3));
    force_n += Cast<double>(flow.velocity) *
               (kAirDensityKgm3 * flow.density * volume_m3 / (seconds_a_metre * cell_m));
  });
  return Cast<float>(force_n);
}

TEST(Actuator, AddsItsWholeForceAtAnySizeOnSeamsSlopesAndWalls) {
  WindSite site = FrictionlessSite({.cell_m = 4, .cells = {24, 16, 16}},
                                   [](double x, double) { return 0.1 * x; });
  site.regions = {{{{16, 16, 0}, {32, 48, 24}}, -1}};
  site.solids = Solids({Solid::Box({73, 32, 12}, {0.2, 30, 24})});
  NestedTunnel air(site, {});
  ASSERT_EQ(air.solver.levels(), 2);
  const Vec3f force_n{300, -400, 120};
  for (const Shape& shape : {Shape::Sphere(0.01f), Shape::Box({0.05f, 3, 5}), Shape::Cone(5, 9),
                             Shape::Capsule(0.2f, 14)}) {
    for (double x = 20; x < 78; x += 3.7) {
      for (const double height_m : {0.2, 9.0}) {
        Emitter actuator = Actuator(shape, {x, 31, 0.1 * x + height_m}, force_n);
        actuator.rotation = FromAxisAngle({1, 2, 3}, static_cast<float>(x));
        EXPECT_THAT(ForceOnCalm(air, actuator), IsNear(force_n, 0.5)) << x << " " << height_m;
      }
    }
  }
}

// Momentum theory: with a thrust of 2 ρ A U² a (1 - a), the wind is U (1 - a) at the disc and
// U (1 - 2 a) in the far wake, whatever the disc's outline.
TEST(Actuator, ADiscFollowsMomentumTheory) {
  constexpr float kWindMps = 10, kSideM = 12, kInduction = 0.15f;
  constexpr float kThrustN =
      2 * kAirDensityKgm3 * kSideM * kSideM * kWindMps * kWindMps * kInduction * (1 - kInduction);
  NestedTunnel air(FrictionlessSite({.cell_m = 2, .cells = {40, 24, 24}, .open_sides = 0b111111},
                                    [](double, double) { return -9.0; }),
                   {{kWindMps, 0, 0}});
  air.emitters = {Actuator(Shape::Box({0.1f, kSideM, kSideM}), {28, 24, 24}, {-kThrustN, 0, 0})};
  air.Run(9);
  // The boundary is near: it speeds up the air beside the wake, and its suction the wake itself.
  // Far away, by Bernoulli, the wake would be at the pressure of the air beside it.
  const Flowf wake = air.Sample({54, 24, 24}), beside = air.Sample({54, 5, 5});
  const float pressure = kLeastSignalMps * kLeastSignalMps * (wake.density - beside.density);
  const float far_mps = std::sqrt(wake.velocity.x * wake.velocity.x + 2 * pressure);
  EXPECT_NEAR((beside.velocity.x - far_mps) / (2 * kInduction * kWindMps), 1, 0.1);
  EXPECT_NEAR((1 - air.Sample({28, 24, 24}).velocity.x / kWindMps) / kInduction, 1, 0.1);
}

TEST(Actuator, ASailLeavesADeficitToLeeward) {
  NestedTunnel sea(FrictionlessSite({.cell_m = 2, .cells = {32, 16, 12}}), {{8, 0, 0}});
  sea.emitters = {Actuator(Shape::Box({0.05f, 3, 5}), {20, 16.5, 4}, {-550, 0, 0})};
  sea.Run(6);
  // Spread over four times the sail's area, its force would still take 1 m/s.
  EXPECT_LT(sea.Sample({35, 16.5, 4}).velocity.x, 7);
  EXPECT_GT(sea.Sample({35, 27, 4}).velocity.x, 8);
}

TEST(Actuator, ABoatInACrowdLeavesTheSameWakeAsAlone) {
  const auto deficits_among = [](int others) {
    NestedTunnel sea(FrictionlessSite({.cell_m = 2, .cells = {32, 16, 12}}), {{8, 0, 0}});
    sea.emitters.assign(others, Actuator(Shape::Sphere(1), {-99, 0, 0}, {}));
    sea.emitters.push_back(Actuator(Shape::Box({0.05f, 3, 5}), {20, 9, 8}, {-550, 0, 0}));
    sea.emitters.push_back({EmitterKind::kCollider, Shape::Box({6, 2, 1}), {20, 23, 1}});
    sea.Run(5);
    return std::pair(8 - sea.Sample({35, 9, 8}).velocity.x, 8 - sea.Sample({35, 23, 1}).velocity.x);
  };
  const auto [sail_mps, hull_mps] = deficits_among(0);
  const auto [crowded_sail_mps, crowded_hull_mps] = deficits_among(300);
  EXPECT_NE(crowded_sail_mps, sail_mps);
  EXPECT_NEAR(crowded_sail_mps / sail_mps, 1, 0.05);
  EXPECT_NEAR(crowded_hull_mps / hull_mps, 1, 0.1);
}

TEST(Actuator, NoForceDrivesTheAirPastTheFastestPush) {
  NestedTunnel air(FrictionlessSite({.cell_m = 2, .cells = {16, 16, 16}}), {});
  air.ambient.max_push_mps = 25;
  air.emitters = {Actuator(Shape::Sphere(0.1f), {16, 16, 8}, {0, 3e38f, 3e38f}),
                  Actuator(Shape::Sphere(5), {16, 16, 4}, {0, 0, -1e9f}),
                  Actuator(Shape::Sphere(1), {8, 8, 8}, {NAN, 0, 0})};
  for (int step = 0; step < 2; ++step) air.solver.Step({air.ambient});
  air.solver.BeginStep({air.ambient, air.emitters});
  EXPECT_NEAR(air.FastestIn(air.site.grid.bounds()), 25, 1e-3);
  air.solver.FinishStep();
  air.Run(3);
  EXPECT_TRUE(air.solver.sound());
  // The pressure that they raise speeds some air up further.
  EXPECT_LT(air.FastestIn(air.site.grid.bounds()), 2 * 25);
  EXPECT_LT(air.LedgerError(), 1e-5);
}

TEST(Colliders, OneThatIsRolledAndSpinsTurnsTheAirInIt) {
  NestedTunnel air(FrictionlessSite({.cell_m = 2, .cells = {16, 16, 16}}), {});
  air.emitters = {{.kind = EmitterKind::kCollider,
                   .shape = Shape::Box({12, 20, 6}),
                   .position_m = {15, 15, 15},
                   .spin_radps = {0, 0, 1},
                   .rotation = FromAxisAngle({1, 0, 0}, std::numbers::pi_v<float> / 2)}};
  air.Run(0.3);
  EXPECT_THAT(air.Sample({19, 15, 23}).velocity, IsNear(Vec3f{0, 4, 0}, 0.4));
  // Unrolled, it would drive this air at 8 m/s. Potential flow has ω (a + b)² (a² - b²) / 8 r³
  // beside a spinning ellipse: 0.53 m/s for the one inside the box, and 2.1 for the one around it.
  EXPECT_NEAR(Length(air.Sample({15, 23, 15}).velocity), 1.3, 0.8);
}

}  // namespace
}  // namespace leeward
