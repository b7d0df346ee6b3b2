// Emitters, boundary patches and the weather do what they say.
#include "tests/scenes/wind_tunnel.h"
#include "tests/support/vectors.h"

namespace leeward {
namespace {

using testing::IsNear;
using testing::WindTunnel;

constexpr Vec3d kMiddle{25, 25, 25};

WindSite OpenAir() {
  return testing::FrictionlessSite({.cell_m = 2, .cells = {25, 25, 25}, .open_sides = 0b111111});
}

TEST(Emitters, AFanReachesItsSpeedAndThrowsAJet) {
  WindTunnel air(OpenAir(), {});
  air.emitters = {
      {.shape = Shape::Sphere(5), .position_m = kMiddle, .direction = {0, 1, 0}, .speed_mps = 10}};
  air.Run(4);
  EXPECT_THAT(air.CellAt(kMiddle).velocity, IsNear(Vec3f{0, 10, 0}, 1));
  EXPECT_GT(air.CellAt(kMiddle + Vec3d{0, 14, 0}).velocity.y, 6);
  EXPECT_LT(Length(air.CellAt(kMiddle + Vec3d{16, 0, 0}).velocity), 1);
}

TEST(Emitters, SourcesAndDrainsPassTheirSurfaceTimesTheirSpeed) {
  for (const EmitterKind kind : {EmitterKind::kRadial, EmitterKind::kDrain}) {
    WindTunnel air(OpenAir(), {});
    air.emitters = {
        {.kind = kind, .shape = Shape::Sphere(6), .position_m = kMiddle, .speed_mps = 2}};
    air.Run(5);
    // What leaves a cube around it, by the trapezoid rule over the centres of 13 x 13 cells a face.
    double discharge_m3ps = 0;
    for (int face = 0; face < 6; ++face) {
      const int axis = face / 2, sign = face % 2 * 2 - 1;
      for (int i = 0; i < 13 * 13; ++i) {
        const int u = i % 13 - 6, v = i / 13 - 6;
        Vec3d offset_m;
        offset_m[axis] = 12 * sign;
        offset_m[(axis + 1) % 3] = 2 * u;
        offset_m[(axis + 2) % 3] = 2 * v;
        const double area_m2 = (std::abs(u) == 6 ? 1 : 2) * (std::abs(v) == 6 ? 1 : 2);
        discharge_m3ps += sign * area_m2 * air.CellAt(kMiddle + offset_m).velocity[axis];
      }
    }
    // The shape's soft edge adds a few percent to its volume.
    EXPECT_NEAR(discharge_m3ps / (4 * std::numbers::pi * 6 * 6 * 2),
                kind == EmitterKind::kRadial ? 1 : -1, 0.05);
  }
}

// Or it would cost bandwidth for ever.
TEST(Emitters, ASteadyOneLooksTheSameAfterEitherStepOfAPair) {
  for (const EmitterKind kind : {EmitterKind::kDirectional, EmitterKind::kRadial}) {
    WindTunnel air(OpenAir(), {{5, 0, 0}});
    air.emitters = {
        {.kind = kind, .shape = Shape::Sphere(5), .position_m = kMiddle, .speed_mps = 10}};
    air.Run(4);
    Flowf seen[2];
    for (Flowf& flow : seen) {
      air.solver.BeginStep({air.ambient, air.emitters});
      flow = air.CellAt(kMiddle - Vec3d{4, 0, 0});
      air.solver.FinishStep();
    }
    EXPECT_THAT(seen[1].velocity, IsNear(seen[0].velocity, 0.01));
    EXPECT_NEAR(seen[1].density, seen[0].density, 1e-4);
  }
}

TEST(Emitters, ANewOneActsBeforeTheNextStepOfEitherKind) {
  for (const int steps : {2, 3}) {
    WindTunnel air(OpenAir(), {});
    air.Steps(steps);
    const Emitter fan{
        .shape = Shape::Sphere(5), .position_m = kMiddle, .speed_mps = 10, .commanded_s = 7};
    air.solver.BeginStep({{}, {&fan, 1}, {}, 7.001});
    EXPECT_GT(air.CellAt(kMiddle).velocity.x, 0.5);
  }
}

TEST(Emitters, OneIsAsStrongHoweverOftenItIsCommanded) {
  const auto speed_mps = [](bool renewed) {
    WindTunnel air(OpenAir(), {});
    Emitter fan{.shape = Shape::Sphere(0.2f), .position_m = kMiddle, .speed_mps = 10};
    for (double time_s = 0; time_s < 0.5;) {
      if (renewed) fan.commanded_s = time_s;
      time_s += air.solver.Step({{}, {&fan, 1}, {}, time_s});
    }
    return air.CellAt(kMiddle).velocity.x;
  };
  EXPECT_NEAR(speed_mps(true) / speed_mps(false), 1, 0.05);
}

TEST(Emitters, AWakeDragsTheAirAlongAndLeavesGusts) {
  WindTunnel air(OpenAir(), {});
  for (int i = 0; i < 30; ++i) {
    air.emitters = {{.kind = EmitterKind::kWake,
                     .shape = Shape::Sphere(3),
                     .position_m = {10.0 + i, 25, 25},
                     .velocity_mps = {20, 0, 0}}};
    air.Run(0.05);
  }
  const Flowf behind = air.CellAt({31, 25, 25});
  EXPECT_GT(behind.velocity.x, 5);
  EXPECT_GT(Evaluate(behind.intensity, {0, 1, 0}), 2);
  EXPECT_LT(Length(air.CellAt({31, 41, 25}).velocity), 0.5);
}

// One blast, which sets the air in its shape to its speed at once.
float SpeedAfterBlast(Emitter blast, const Vec3d& offset_m) {
  WindTunnel air(OpenAir(), {});
  blast.kind = EmitterKind::kBlast;
  blast.position_m += kMiddle;
  blast.speed_mps = 10;
  air.solver.BeginStep({{}, {&blast, 1}});
  return Length(air.CellAt(kMiddle + offset_m).velocity);
}

TEST(Emitters, ShapesCoverWhatTheySay) {
  const Emitter sphere{.shape = Shape::Sphere(9)};
  const Emitter box = Emitter{.shape = Shape::Box({30, 6, 14})}.Aimed({0, 1, 0});
  const Emitter cone = Emitter{.shape = Shape::Cone(10, 20)}.Aimed({0, -1, 0});
  const Emitter capsule = Emitter{.shape = Shape::Capsule(4, 14)}.Aimed({0, 0, 1});
  const std::tuple<Emitter, Vec3d, Vec3d> inside_and_outside[] = {
      {sphere, {0, -8, 0}, {8, 8, 0}}, {box, {14, 2, -6}, {14, 4, -6}},
      {box, {-14, 0, 0}, {-16, 0, 0}}, {cone, {6, -18, 0}, {6, -6, 0}},
      {cone, {0, -6, 0}, {0, 4, 0}},   {capsule, {0, 0, 16}, {0, 0, 20}},
      {capsule, {2, 0, 8}, {6, 0, 8}}};
  for (const auto& [shape, inside, outside] : inside_and_outside) {
    EXPECT_NEAR(SpeedAfterBlast(shape, inside), 10, 1e-3) << ::testing::PrintToString(inside);
    EXPECT_EQ(SpeedAfterBlast(shape, outside), 0) << ::testing::PrintToString(outside);
  }
}

TEST(Emitters, OneSmallerThanACellActsInProportionToItsCrossSection) {
  // At a corner, as far as it can be from any cell's centre.
  const float small = SpeedAfterBlast({.shape = Shape::Sphere(0.2f), .position_m = {1, 1, 1}}, {});
  EXPECT_GT(small, 0);
  EXPECT_NEAR(SpeedAfterBlast({.shape = Shape::Sphere(0.4f), .position_m = {1, 1, 1}}, {}) / small,
              4, 0.01);
}

TEST(Boundary, APatchSendsInAJet) {
  WindTunnel air(OpenAir(), {{5, 0, 0}});
  air.patches = {{{0, 25, 25}, 7, {8, 0, 0}}};
  air.Run(5);
  EXPECT_GT(air.CellAt({17, 25, 25}).velocity.x, 10);
  EXPECT_NEAR(air.CellAt({17, 43, 25}).velocity.x, 5, 0.7);
}

TEST(Weather, BlowsFromTheCompassBearing) {
  EXPECT_THAT(Weather({}, {10, 270}).At(0).wind_mps, IsNear(Vec3f{10, 0, 0}, 1e-5));
  EXPECT_THAT(Weather({}, {10, 0}).At(0).wind_mps, IsNear(Vec3f{0, -10, 0}, 1e-5));
}

TEST(Weather, RampsTheShortWayAndNeverJumps) {
  Weather weather({.profile_aloft = 2}, {10, 350});
  weather.Set({20, 10}, 100, 10);
  EXPECT_THAT(weather.At(105).wind_mps, IsNear(Vec3f{0, -15, 0}, 1e-4));
  const Ambient midway = weather.At(107);
  weather.Set({60, 180}, 107, 4);
  EXPECT_THAT(weather.At(107).wind_mps, IsNear(midway.wind_mps, 1e-4));
  EXPECT_EQ(weather.At(107).signal_mps, midway.signal_mps);
  EXPECT_THAT(weather.At(111).wind_mps, IsNear(Vec3f{0, 60, 0}, 1e-4));
  // Four times the wind aloft, which counts only up to max_wind_mps.
  EXPECT_EQ(weather.At(111).signal_mps, 4 * 2 * 30);
}

TEST(Weather, AChangeLeavesTheRampsOfOtherQuantitiesAlone) {
  Weather weather({.profile_aloft = 2}, {10, 270});
  weather.Set({30, 270}, 0, 600);
  const Weather untouched = weather;
  weather.Set({30, 270, 0.3}, 1, 5, {false, false, true, false});
  EXPECT_EQ(weather.At(300).wind_mps.x, 20);
  EXPECT_EQ(weather.At(300).signal_mps, untouched.At(300).signal_mps);
  EXPECT_FLOAT_EQ(weather.At(6).gustiness, 0.3f);
}

TEST(Weather, SwayStaysWithinItsShareAndAveragesOut) {
  const Weather weather({}, {.sway = 0.3});
  Vec3f sum;
  float most = 0;
  for (int i = 0; i < 20'000; ++i) {
    const Vec3f wind = weather.At(0.1 * i).wind_mps;
    sum += wind;
    most = std::max(most, std::fabs(wind.x - 10));
  }
  EXPECT_THAT(sum / 20'000.0f, IsNear(Vec3f{10, 0, 0}, 0.02));
  EXPECT_NEAR(most, 2.95, 0.051);
}

}  // namespace
}  // namespace leeward
