#include <functional>
#include <numbers>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "kernels/bodies/loads.h"
#include "kernels/bodies/wire.h"
#include "kernels/water/gravity.h"
#include "tests/support/vectors.h"

namespace leeward {
namespace {

using std::numbers::pi;
using testing::Dice;
using testing::IsNear;

// A river 50 m deep whose surface is at 0, under a steady wind, unless a test says otherwise.
struct Pond final : Media {
  void AirAt(std::span<const Vec3d> points_m, std::span<Air> airs) const override {
    std::ranges::transform(points_m, airs.begin(),
                           [&](const Vec3d& at) { return Air{wind(at), 2}; });
  }
  void WaterAt(std::span<const Vec3d> points_m, std::span<WaterPoint> waters) const override {
    std::ranges::transform(points_m, waters.begin(), water);
  }
  void RipplesAt(std::span<const Vec3d> points_m, std::span<float> heights_m) const override {
    std::ranges::transform(points_m, heights_m.begin(), ripples);
  }

  BodyLoads On(const BodyModel& model, const BodyState& state, double step_s = 0) {
    river_cell_m = ripple_cell_m = 1;
    const std::vector<Probe> probes = MakeProbes(model.solids);
    const LoadRequest request{&model, probes, state, step_s};
    BodyLoads loads;
    FindLoads({&request, 1}, *this, {&loads, 1});
    return loads;
  }

  std::function<Vec3f(const Vec3d&)> wind = [](const Vec3d&) { return Vec3f{}; };
  std::function<WaterPoint(const Vec3d&)> water = [](const Vec3d&) {
    return WaterPoint{WaterKind::kRiver, 0, 50};
  };
  std::function<float(const Vec3d&)> ripples = [](const Vec3d&) { return 0.0f; };
};

BodyModel Of(std::initializer_list<SolidPart> solids, float mass_kg = 0) {
  BodyModel model{.mass_kg = mass_kg};
  for (SolidPart solid : solids) {
    solid.part = static_cast<int>(model.solids.size());
    model.Add(solid);
  }
  return model;
}

TEST(Shape, VolumesAreasAndNormalsAgreeWithItsDistance) {
  for (const Shape& shape : {Shape::Sphere(0.7f), Shape::Box({1, 0.6f, 1.6f}),
                             Shape::Capsule(0.3f, 1), Shape::Cone(0.6f, 1.5f)}) {
    constexpr int kAlong = 50;
    constexpr float kStep = 2.0f / kAlong;
    float volume = 0, shadow = 0;
    for (int column = 0; column < kAlong * kAlong; ++column) {
      int inside = 0;
      for (int i = 0; i < kAlong; ++i) {
        const Vec3f at = Cast<float>(Vec3i{i, column % kAlong, column / kAlong}) * kStep -
                         Vec3f{0.973f, 0.987f, 0.981f};
        inside += shape.Distance(at) < 0 ? 1 : 0;
      }
      volume += inside * kStep * kStep * kStep;
      shadow += inside > 0 ? kStep * kStep : 0;
    }
    // A step of the lattice is up to a fifteenth of a width.
    EXPECT_NEAR(volume / shape.Volume(), 1, 0.03);
    EXPECT_NEAR(shadow / shape.AreaSeenAlong({1, 0, 0}), 1, 0.03);
    Dice dice(3);
    for (int i = 0; i < 100; ++i) {
      const Vec3f at = dice.Vector(1);
      EXPECT_NEAR(shape.Distance(at + shape.NormalAt(at) * 0.01f) - shape.Distance(at), 0.01, 1e-4);
      EXPECT_TRUE(shape.Distance(at) > 0 || Length(at) <= shape.Reach());
    }
  }
}

TEST(Foil, APlateFollowsThinAerofoilTheoryAndThenStalls) {
  const Foil plate{.area_m2 = 2};
  for (const double degrees : {-8.0, 1.0, 5.0, 10.0, 175.0}) {
    const double angle = degrees * kRadiansADegree;
    const Vec3f flow = Cast<float>(Vec3d{-std::cos(angle), std::sin(angle), 0});
    const Vec3f force = plate.ForceIn(flow * 10.0f + Vec3f{0, 0, 3}, 1.2f) / (0.6f * 100 * 2);
    const double attack = std::asin(std::sin(angle));
    EXPECT_NEAR(Length(Cross(flow, force)), 2 * pi * std::abs(attack), 1e-3);
    EXPECT_GT(force.y * attack, 0);
    EXPECT_NEAR(Dot(force, flow), 0.01, 1e-4);
  }
  // Hoerner gives 1.98 for a long plate that is square to the flow, and 1.17 for a square one.
  EXPECT_NEAR(plate.At(pi / 2).drag, 1.98, 0.05);
  EXPECT_NEAR((Foil{.area_m2 = 1, .span_m = 1}.At(pi / 2).drag), 1.17, 0.05);
  EXPECT_LT(plate.At(0.6f).lift, plate.At(plate.stall_rad).lift);
  EXPECT_NEAR(plate.At(plate.stall_rad + 1e-3f).lift, plate.At(plate.stall_rad).lift, 0.01);
  // Prandtl: an aspect ratio of 4 has two thirds of the lift.
  EXPECT_NEAR((Foil{.area_m2 = 1, .span_m = 2}.At(0.1f).lift), 0.2 * pi * 2 / 3, 1e-4);

  const Foil given{.curve = {{0, 0, 0.1f}, {0.4f, 1.2f, 0.3f}, {pi / 2, 0, 1.4f}}};
  EXPECT_NEAR(given.At(0.1f).lift, 0.3, 1e-5);
  EXPECT_NEAR(given.At(pi - 0.1).lift, -0.3, 1e-5);
}

TEST(BodyLoads, ACompoundBodyFeelsArchimedesForceOnItsUnion) {
  const SolidPart slab{Shape::Box({4, 2, 1})};
  const BodyModel crossed =
      Of({slab, {Shape::Box({1, 5, 1}), {0.3f, 0, 0.37f}}, {Shape::Sphere(0.5f), {-2, 0, 0}}});
  const double union_m3 = 8 + 5 - 2 * 0.63 + pi / 12;
  Dice dice(5);
  Pond pond;
  for (int i = 0; i < 10; ++i) {
    const BodyLoads loads =
        pond.On(crossed, {{{0, 0, -10}, FromTurn(Cast<double>(dice.Vector(2)))}});
    EXPECT_THAT(loads.water.force_n / (1000 * kGravity * union_m3), IsNear(Vec3d{0, 0, 1}, 0.01));
  }
  // A cap of height h holds π h² (3 r - h) / 3.
  for (const double cap_m : {0.5, 1.0, 1.6}) {
    EXPECT_NEAR(pond.On(Of({{Shape::Sphere(1)}}), {{{0, 0, 1 - cap_m}}}).submerged_m3,
                pi * cap_m * cap_m * (3 - cap_m) / 3, 0.06);
  }
}

TEST(BodyLoads, ABargeRightsItselfByItsMetacentricHeight) {
  // GM = B² / (12 T) + T / 2 - KG, with a beam B of 3, a draft T of 0.4, and KG of 0.5.
  constexpr double kHeel = 0.02, kHeight = 9 / 4.8 + 0.2 - 0.5;
  const BodyLoads loads =
      Pond().On(Of({{Shape::Box({8, 3, 1})}}), {{{0, 0, 0.1}, FromTurn({kHeel, 0, 0})}});
  EXPECT_NEAR(loads.submerged_m3, 9.6, 0.01);
  // Four strips across have 15/16 of the waterline's inertia.
  EXPECT_NEAR(-loads.water.torque_nm.x / (9600 * kGravity * kHeel * kHeight), 1, 0.1);
}

TEST(BodyLoads, ASpheresDragIsAlikeInAllDirections) {
  Dice dice(7);
  BodyModel ball = Of({{.shape = Shape::Sphere(1), .drag = {0.5f, 0.5f, 0.5f}}});
  for (int i = 0; i < 5; ++i) {
    const Vec3d way = Cast<double>(dice.Direction());
    EXPECT_THAT(Pond().On(ball, {{{0, 0, 50}}, way * 10.0}).air.force_n,
                IsNear(way * (-kAirKgm3 / 2 * 100 * 0.5 * pi), 0.01));
  }
}

TEST(BodyLoads, AGateBearsTheDifferenceOfTheLevels) {
  Pond pond;
  pond.water = [](const Vec3d& at) {
    const float depth_m = 3 - 2 * Clamp(static_cast<float>(at.x) + 0.5f, 0.0f, 1.0f);
    return WaterPoint{WaterKind::kRiver, depth_m, depth_m, std::abs(at.x) < 0.5 ? -2.0f : 0};
  };
  const SolidPart leaf{Shape::Box({0.2f, 6, 4}), {0, 2, 0}};
  const BodyLoads loads = pond.On(Of({leaf, {leaf.shape, {0, -2, 0}}}), {{{0, 0, 2}}});
  EXPECT_NEAR(loads.water.force_n.x / (1000 * kGravity * 10 * (9 - 1) / 2), 1, 0.01);
}

TEST(BodyLoads, AnyLightBodySurfacesAtItsTerminalSpeedAndSettles) {
  Pond pond;
  for (const auto& [mass_kg, step_s] : {std::pair(6.4f, 0.02), {0.05f, 0.02}, {5.0f, 0.2}}) {
    const BodyModel cube = Of({{Shape::Box({0.5f, 0.5f, 0.5f})}}, mass_kg);
    BodyState state{{{0, 0, -3}, FromTurn({0.2, 0.1, 0})}};
    double fastest_mps = 0;
    for (int step = 0; step * step_s < 12; ++step) {
      const BodyLoads loads = pond.On(cube, state, step_s);
      const Wrench load = loads.air + loads.water;
      state.velocity_mps += (load.force_n / double{mass_kg} - Vec3d{0, 0, kGravity}) * step_s;
      state.spin_radps += load.torque_nm * (step_s / (mass_kg / 24));
      state = Later(state, step_s);
      fastest_mps = std::max(fastest_mps, Length(state.velocity_mps));
    }
    // Buoyancy equals drag at sqrt(2 g side), which is 3.1 m/s.
    EXPECT_NEAR(fastest_mps, 3.1, 0.4) << mass_kg;
    EXPECT_LT(Length(state.velocity_mps), 0.3) << mass_kg;
    EXPECT_NEAR(state.pose.position_m.z, 0.25, 0.1) << mass_kg;
  }
}

TEST(BodyLoads, ItFeelsOthersWakesAndShadowsAndNotItsOwn) {
  BodyModel boat = Of({{Shape::Box({6, 2, 1})}});
  boat.Add(Foil{.centre_m = {0, 0, 4}, .rotation = FromAxisAngle({0, 0, 1}, 0.5f), .area_m2 = 15});
  const BodyState sailing{{{0, 0, 0.3}}, {6, 0, 0}};
  Pond pond;
  const auto with = [&](const Vec3d& disturbed_m) {
    pond.wind = [=](const Vec3d& at) {
      return Vec3f{0, Length(at - disturbed_m) < 7 ? -2.0f : -10, 0};
    };
    pond.ripples = [=](const Vec3d& at) { return Length(at - disturbed_m) < 7 ? 0.2f : 0; };
    return pond.On(boat, sailing);
  };
  const BodyLoads free = with({0, 500, 0}), own = with({0, 0, 0});
  EXPECT_EQ(own.air.force_n, free.air.force_n);
  EXPECT_EQ(own.water.force_n, free.water.force_n);
  EXPECT_LT(Length(with({5, 10, 2}).air.force_n), 0.5 * Length(free.air.force_n));
  EXPECT_LT(with({18, 0, 0}).water.torque_nm.y, free.water.torque_nm.y - 1000);
}

TEST(BodyWire, AMotionComesBackWithinItsSteps) {
  const SentMotion sent{
      77, 2, {{{5e5, -3.25, 17.001}, FromTurn({1, -2, 0.5})}, {3, 0.1, -9}, {0, 1.5, 0}}};
  PackedMotion packed = PackMotion(sent);
  const SentMotion got = UnpackMotion(packed).value();
  EXPECT_EQ(got.tick, 77);
  EXPECT_THAT(got.state.pose.ToWorld({5, 0, 0}), IsNear(sent.state.pose.ToWorld({5, 0, 0}), 0.005));
  EXPECT_THAT(got.state.VelocityAt({5e5, 0, 17}),
              IsNear(sent.state.VelocityAt({5e5, 0, 17}), 0.01));
  EXPECT_FALSE(UnpackMotion(std::span(packed).first(14)));
  std::fill_n(packed.begin() + 2, 4, 0);
  EXPECT_FALSE(UnpackMotion(packed));
}

}  // namespace
}  // namespace leeward
