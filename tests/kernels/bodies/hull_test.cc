#include "kernels/bodies/hull.h"

#include <numbers>

#include <gtest/gtest.h>

namespace leeward {
namespace {

struct Reach final : Media {
  explicit Reach(const WaterPoint& all) : water(all) {}
  void AirAt(std::span<const Vec3d> /*points_m*/, std::span<Air> /*airs*/) const override {}
  void WaterAt(std::span<const Vec3d> /*points_m*/, std::span<WaterPoint> waters) const override {
    std::ranges::fill(waters, water);
  }
  void RipplesAt(std::span<const Vec3d> /*points_m*/, std::span<float> /*heights*/) const override {
  }

  // Of one probe.
  BodyLoads On(Hull hull, const HullProbe& probe) const {
    hull.probe_count = 1;
    return FindHullLoad(hull, [&](size_t) { return probe; }, *this);
  }

  WaterPoint water;
};

TEST(Hull, FeelsArchimedesForceAndQuadraticDrag) {
  const Reach river({WaterKind::kRiver, 10, 5, 0, 0, {0, 3, 0}});
  const auto load = [&](double z_m, double heading_rad, double volume_m3 = 2) {
    const BodyState state{{{0, 0, 9}, FromTurn({0, 0, heading_rad})}, {0, 1, 0}};
    return river.On({state}, {{0, 0, z_m}, volume_m3, 1, {0.1, 1, 1}}).water;
  };
  EXPECT_NEAR(load(8, 0).force_n.z, 2 * 1000 * 9.81, 0.01);
  EXPECT_NEAR(load(10.25, 0).force_n.z, 0.5 * 1000 * 9.81, 0.01);
  EXPECT_NEAR(-load(10.25, 0).torque_nm.x / load(10.25, 0).force_n.y, 0.875, 1e-9)
      << "it acts at the middle of the wet part";
  EXPECT_EQ(Length(load(11, 0).force_n), 0);
  EXPECT_NEAR(load(8, 0).force_n.y, 500 * 1 * 2 * 2, 1e-6);
  EXPECT_NEAR(load(8, 0, 0).force_n.y, 500 * 1 * 2 * 2, 1e-6) << "a paddle has no volume";
  EXPECT_NEAR(load(8, std::numbers::pi / 2).force_n.y, 500 * 0.1 * 2 * 2, 1e-6);
}

// A 0.5 m cube in a calm sea, under a game's semi-implicit Euler step.
struct Buoy {
  static constexpr double kLiftN = 1025 * 9.81 * 0.125;

  void Run(double seconds, bool tells_mass = false) {
    const Reach sea({WaterKind::kSea, 0, 1000});
    for (double time_s = 0, still_s = 0; time_s < seconds && still_s < 1; time_s += step_s) {
      const Hull hull{{{at_m}, velocity_mps}, 1, tells_mass ? mass_kg : 0, tells_mass ? step_s : 0};
      const BodyLoads load = sea.On(hull, {at_m, 0.125, 0.5, {0.25, 0.25, 0.25}});
      velocity_mps += (load.water.force_n / mass_kg - Vec3d{0, 0, 9.81}) * step_s;
      at_m += velocity_mps * step_s;
      still_s = Abs(velocity_mps.z) < 0.005 ? still_s + step_s : 0;
      fastest_up_mps = std::max(fastest_up_mps, velocity_mps.z);
      if (at_m.z > 0) out_mps = std::max(out_mps, velocity_mps.z);
    }
  }
  double RestM() const { return 0.25 - 0.5 * mass_kg * 9.81 / kLiftN; }

  double mass_kg, step_s;
  Vec3d at_m, velocity_mps;
  double fastest_up_mps = 0, out_mps = 0;  // The second, with its middle above the water.
};

// The lightest is that whose period of bobbing is ten steps.
TEST(Hull, ALightOneIsStableWithNoMassOrStepAtAnyStepThatTheManualAllows) {
  for (const double hz : {10, 30, 50, 60, 240, 1000}) {
    const double lightest_kg = Buoy::kLiftN / 0.5 * std::pow(10 / hz / (2 * std::numbers::pi), 2);
    for (double mass_kg = lightest_kg; mass_kg < 100; mass_kg *= 1.6) {
      SCOPED_TRACE(::testing::Message() << mass_kg << " kg at " << hz << " Hz");
      Buoy sunk{mass_kg, 1 / hz, {0, 0, -1}};
      sunk.Run(300);
      // Nothing can lessen the first step from rest. Drag balances buoyancy at 2.3 m/s.
      const double first_mps = (Buoy::kLiftN / mass_kg - 9.81) / hz;
      EXPECT_LE(sunk.fastest_up_mps, std::max(first_mps, 2.3) * 1.3);
      EXPECT_NEAR(sunk.at_m.z, sunk.RestM(), 0.01);

      Buoy thrown{mass_kg, 1 / hz, {0, 0, 1}, {10, 0, -20}};
      thrown.Run(300);
      EXPECT_LT(thrown.fastest_up_mps, 0.7 * 20);
      EXPECT_NEAR(thrown.at_m.z, thrown.RestM(), 0.01);
    }
  }
}

TEST(Hull, ALightOneSurfacesAtAboutItsTerminalSpeedWithNoMassOrStep) {
  for (const double hz : {30, 50, 75, 120, 200}) {
    const double lightest_kg = Buoy::kLiftN / 0.5 * std::pow(10 / hz / (2 * std::numbers::pi), 2);
    for (double mass_kg = lightest_kg; mass_kg < 30; mass_kg *= 1.3) {
      for (const double depth_m : {1.0, 1.13, 5.0}) {
        Buoy buoy{mass_kg, 1 / hz, {0, 0, -depth_m}};
        buoy.Run(10);
        // Drag balances buoyancy at 2.3 m/s.
        EXPECT_NEAR(buoy.out_mps, 2.3, 0.8) << mass_kg << " kg, " << hz << " Hz, " << depth_m;
      }
    }
  }
}

TEST(Hull, AStoneSinksAtItsTerminalSpeed) {
  Buoy stone{1000, 0.02};
  stone.Run(10);
  const double speed_mps = -stone.velocity_mps.z;
  EXPECT_NEAR(1025.0 / 2 * 0.25 * (speed_mps + 2) * speed_mps, 9810 - Buoy::kLiftN, 1);
}

TEST(Hull, WithItsMassAndStepItRisesAtItsTerminalSpeedHoweverLight) {
  for (const double mass_kg : {0.05, 1.0, 6.4}) {
    for (const double step_s : {0.004, 0.02, 0.1}) {
      Buoy buoy{mass_kg, step_s, {0, 0, -1}};
      buoy.Run(20, true);
      EXPECT_NEAR(buoy.fastest_up_mps, 2.25, 0.1) << mass_kg << " kg, " << step_s << " s";
      EXPECT_NEAR(buoy.at_m.z, buoy.RestM(), 0.01) << mass_kg << " kg, " << step_s << " s";
    }
  }
}

}  // namespace
}  // namespace leeward
