// Cloth and the wind, each feeling the other.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <gtest/gtest.h>

#include "tests/scenes/water_world.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

// Cells of 2 m, in a steady west wind.
std::string Bay(double wind_mps = 8, const std::string& solids = "") {
  return absl::StrFormat(
      "terrain: {procedural: {kind: flat, size_m: 64}, solids: [%s]}\ndeformable_limits: {}\n"
      "wind: {cell_m: 2, ceiling_m: 32, spin_up: false, inflow: {speed_mps: %g, from_deg: 270, "
      "gustiness: 0}}\n",
      solids, wind_mps);
}

// Of 4 x 4 m, from 4 to 8 m up, and square to the wind unless it is turned.
std::string Sail(const std::string& name, double x_m, const std::string& on = "",
                 double turn_deg = 90) {
  return absl::StrFormat(
      "commands {create_deformable {name: '%s' position_m {x: %g y: 30 z: 8} rotation_deg {z: %g} "
      "cloth {grid {width_m: 4 height_m: 4 columns: 8 rows: 8}} "
      "pins {name: 'yard' side: SIDE_TOP %s} pins {name: 'boom' side: SIDE_BOTTOM %s}}}",
      name, x_m, turn_deg, on, on);
}

class SailWorld : public ::testing::Test {
 protected:
  // The level force on the first deformable's pins. It is a mean over those seconds, after three in
  // which the wind answers. A wake has slow gusts of its own, so it needs many.
  Vec3d PullIn(const std::string& yaml, const std::string& batch, double seconds = 1) {
    for (const absl::Status& status : {world.Load(yaml), world.Apply(batch), world.Run(3)})
      EXPECT_TRUE(status.ok()) << status;
    Vec3d sum_n;
    for (int look = 0; look < 5 * seconds; ++look) {
      EXPECT_TRUE(world.Run(0.2).ok());
      const v1::SampleResponse seen = world.Look({32, 32, 6});
      for (const v1::PinLoad& load : seen.deformables(0).loads())
        sum_n += {load.force_n(0), load.force_n(1), 0};
    }
    return sum_n / (5 * seconds);
  }
  double WindAt(const Vec3d& at_m) { return world.Look(at_m).samples(0).wind().velocity_mps().x(); }
  // A plate's drag in the wind that the bay has with nothing in it.
  double FreePullN() {
    EXPECT_TRUE(world.Load(Bay()).ok() && world.Run(4).ok());
    return 0.72 * 1.04 * 16 * std::pow((WindAt({24, 32, 4}) + WindAt({24, 32, 8})) / 2, 2);
  }

  WetWorld world;
};

TEST_F(SailWorld, ASailCastsAShadowThatOnlyOthersFeel) {
  const double free_n = FreePullN(), free_mps = WindAt({34, 32, 6});
  const double own_n = PullIn(Bay(), Sail("a", 24)).x;
  EXPECT_NEAR(own_n / free_n, 1, 0.1);
  // Spread over four times its area, its force would take a tenth of the wind.
  EXPECT_LT(WindAt({34, 32, 6}), 0.9 * free_mps);
  for (const double gap_m : {6, 15})
    EXPECT_LT(PullIn(Bay(), Sail("b", 24 + gap_m) + Sail("a", 24), 16).x, 0.95 * own_n) << gap_m;
}

TEST_F(SailWorld, ItsCarriersShadowDoesNotCutItsPull) {
  const double free_n = FreePullN();
  constexpr char kBox[] = "position_m {x: 24 y: 32 z: 4} shape {box {size_m {x: 6 y: 5 z: 8}}}";
  const std::string collider = absl::StrCat(
      "commands {create_emitter {name: 'boat' kind: EMITTER_KIND_COLLIDER direction {x: 1} ", kBox,
      "}}");
  EXPECT_NEAR(PullIn(Bay(), collider + Sail("a", 24)).x / free_n, 1, 0.1);
  const std::string body =
      "commands {set_body {name: 'boat' position_m {x: 24 y: 32 z: 2} parts {shape {box {size_m "
      "{x: 8 y: 4 z: 3.6}}}}}}";
  EXPECT_NEAR(PullIn(Bay(), body + Sail("a", 24, "body: 'boat'")).x / free_n, 1, 0.1);
}

// It heads 45 degrees off the wind at 3 m/s, with its sail sheeted out by 15.
TEST_F(SailWorld, ABoatUnderWayIsDrivenUpwindAndResumesWithTheSameBits) {
  const std::string boat =
      "commands {set_body {name: 'boat' position_m {x: 42 y: 31 z: 2} orientation {w: 0.92388 z: "
      "0.38268} "
      "velocity_mps {x: -2.12 y: -2.12} parts {shape {box {size_m {x: 8 y: 2.5 z: 1.5}}}}}}";
  const Vec3d heading{-std::sqrt(0.5), -std::sqrt(0.5), 0};
  EXPECT_GT(Dot(PullIn(Bay(), boat + Sail("a", 40, "body: 'boat'", 30)), heading), 100);
  const v1::Load load = world.Look({32, 32, 6}).bodies(0).load().deformables();
  EXPECT_GT(Dot(Vec3d{load.force_n(0), load.force_n(1), 0}, heading), 100);
  const Snapshot saved = world.Save();
  ASSERT_OK(world.Run(0.5));
  const std::string hash = world.Save().Hash();
  ASSERT_OK(world.Load(Bay(), saved.header.time_s(), &saved));
  ASSERT_OK(world.Run(0.5));
  EXPECT_EQ(world.Save().Hash(), hash);
}

TEST_F(SailWorld, AWallSheltersItAndAFanReachesIt) {
  const double free_n = FreePullN();
  for (const double gap_m : {3, 9}) {
    const std::string wall =
        absl::StrFormat("{box: {size_m: [2, 16, 24]}, position_m: [%g, 32, 0]}", 24 - gap_m);
    EXPECT_LT(Length(PullIn(Bay(8, wall), Sail("a", 24), 16)), 0.35 * free_n) << gap_m;
  }
  const std::string shed =
      "{box: {size_m: [12, 12, 24]}, position_m: [24, 32, 0]}, {box: {size_m: [8, 8, 10]}, "
      "position_m: [24, 32, 5], hollow: true}";
  EXPECT_LT(Length(PullIn(Bay(8, shed), Sail("a", 24))), 0.02 * free_n);
  // A plate in a jet of 10 m/s would bear 1,200 N.
  for (const double gap_m : {4, 10}) {
    const std::string fan = absl::StrFormat(
        "commands {create_emitter {name: 'fan' kind: EMITTER_KIND_DIRECTIONAL position_m {x: %g y: "
        "32 z: 6} "
        "direction {x: 1} speed_mps: 10 shape {sphere {radius_m: 3}}}}",
        24 - gap_m);
    EXPECT_GT(PullIn(Bay(0), fan + Sail("a", 24), 12).x, 400) << gap_m;
  }
}

TEST_F(SailWorld, OneBlastMovesClothRopeAndHairAtOnce) {
  constexpr char kYard[] = R"(
terrain: {procedural: {kind: flat, size_m: 256}}
wind: {cell_m: 32, spin_up: false, inflow: {speed_mps: 0}}
deformables:
  - {name: a, position_m: [104, 99, 6], rotation_deg: [0, 0, 90], cloth: {grid: {width_m: 2, height_m: 2}}, pins: [{side: top}]}
  - {name: b, position_m: [104, 102, 6], rope: {end_m: [0, 0, -2]}, pins: [{side: start}]}
  - {name: c, position_m: [104, 98, 5], hair: {}}
)";
  ASSERT_OK(world.Load(kYard));
  ASSERT_OK(world.Run(2));
  const v1::SampleResponse before = world.Look({100, 100, 5});
  ASSERT_OK(world.Apply(
      "commands {create_emitter {kind: EMITTER_KIND_BLAST position_m {x: 100 y: 100 z: 5} "
      "speed_mps: 40 shape {sphere {radius_m: 8}}}}"));
  ASSERT_OK(world.Run(0.1));
  const v1::SampleResponse after = world.Look({100, 100, 5});
  for (const auto& [index, least_m] : {std::pair(0, 0.3), {1, 0.3}, {2, 0.1}})
    EXPECT_GT(after.deformables(index).high_m().x() - before.deformables(index).high_m().x(),
              least_m)
        << index;
  const Snapshot saved = world.Save();
  ASSERT_OK(world.Run(0.3));
  const std::string hash = world.Save().Hash();
  ASSERT_OK(world.Load(kYard, saved.header.time_s(), &saved));
  ASSERT_OK(world.Run(0.3));
  EXPECT_EQ(world.Save().Hash(), hash);
}

}  // namespace
}  // namespace leeward::testing
