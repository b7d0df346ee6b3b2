// Deformables that ride on bodies, jump, and load what they touch.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/scenes/water_world.h"
#include "tests/support/status.h"
#include "tests/support/vectors.h"

namespace leeward::testing {
namespace {

using absl::StatusCode;

constexpr char kPlain[] =
    "terrain: {procedural: {kind: flat, size_m: 512}}\ndeformable_limits: {}\n";
constexpr char kBall[] = "parts {shape {sphere {radius_m: 0.2}}}";

// A cape of 0.192 kg, whose top edge has its middle at (100.4, 100, 50).
std::string Cape(const std::string& pins, const std::string& more = "tear_n: 60") {
  return absl::StrFormat(
      "commands {create_deformable {name: 'cape' position_m {x: 100 y: 100 z: 50} %s "
      "cloth {grid {width_m: 0.8 height_m: 1.2}} %s}}",
      more, pins);
}
constexpr char kNeck[] = "pins {name: 'neck' side: SIDE_TOP}";
constexpr char kNeckOnHero[] = "pins {name: 'neck' side: SIDE_TOP body: 'hero'}";

std::string Hero(const Vec3d& at_m, const std::string& more = "") {
  return absl::StrFormat("commands {set_body {name: 'hero' position_m {x: %f y: %f z: %f} %s}}",
                         at_m.x, at_m.y, at_m.z, more);
}
constexpr Vec3d kHeroM{100.4, 101, 50};

Vec3d ThreeOf(const google::protobuf::RepeatedField<float>& values) {
  return values.empty() ? Vec3d{} : Vec3d{values[0], values[1], values[2]};
}

class Riders : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_OK(world.Load(kPlain)); }

  v1::DeformableReport Report() {
    v1::SampleRequest request;
    request.set_vertices_of("cape");
    v1::SampleResponse response;
    EXPECT_TRUE(world.simulation().Sample(request, response).ok());
    return response.deformables(0);
  }
  Vec3d VertexAt(int number) {
    const v1::DeformableReport report = Report();
    return {report.vertices_m(3 * number), report.vertices_m(3 * number + 1),
            report.vertices_m(3 * number + 2)};
  }
  v1::Load OnBody() { return world.Look().bodies(0).load().deformables(); }
  uint32_t Tears() { return Report().info().topology(); }

  WetWorld world;
};

TEST_F(Riders, AMissingBodyIsRefusedAndItsBatchChangesNothing) {
  EXPECT_THAT(world.Apply(Cape(kNeckOnHero)), FailsAs(StatusCode::kNotFound, "hero"));
  EXPECT_THAT(
      world.Apply(Cape(kNeck) +
                  "commands {move_pin {deformable: 'cape' pin: 'neck' motion {body: 'hero'}}}"),
      FailsAs(StatusCode::kNotFound, "hero"));
  EXPECT_THAT(world.Apply(Hero(kHeroM, kBall) + Cape(kNeck) +
                          "commands {move_pin {deformable: 'cape' pin: 'neck' motion {body: 'hero' "
                          "above_ground: true}}}"),
              FailsWith("above_ground cannot go with body"));
  EXPECT_EQ(world.Look().deformables_size(), 0);
  EXPECT_THAT(world.Load(absl::StrCat(kPlain,
                                      "deformables: [{name: a, position_m: [9, 9, 9], hair: {}, "
                                      "pins: [{name: roots, body: head}]}]")),
              FailsAs(StatusCode::kNotFound, "head"));
}

TEST_F(Riders, APinRidesAndLoadsItsBodyAndWaitsForItWhenItGoes) {
  ASSERT_OK(world.Apply(Hero(kHeroM, absl::StrCat(kBall, "velocity_mps {x: 10}")) +
                        Cape(kNeckOnHero, "drag: 0 damping_per_s: 4")));
  ASSERT_OK(world.Run(1));
  EXPECT_THAT(VertexAt(0), IsNear(Vec3d{110, 100, 50}, 1e-3));
  EXPECT_THAT(VertexAt(240), IsNear(Vec3d{110, 100, 48.8}, 0.01));
  EXPECT_THAT(ThreeOf(OnBody().force_n()) / (0.192 * 9.81), IsNear(Vec3d{0, 0, -1}, 0.03));
  EXPECT_THAT(ThreeOf(OnBody().torque_nm()) / (0.192 * 9.81), IsNear(Vec3d{1, 0, 0}, 0.03));
  ASSERT_OK(world.Apply("commands {remove_body {name: 'hero'}}"));
  ASSERT_OK(world.Run(0.5));
  EXPECT_THAT(VertexAt(0), IsNear(Vec3d{110, 100, 50}, 1e-3));
  ASSERT_OK(world.Apply(Hero({30, 30, 30}, absl::StrCat(kBall, "orientation {z: 1}"))));
  ASSERT_OK(world.Run(0.05));
  EXPECT_THAT(VertexAt(0), IsNear(Vec3d{30.4, 31, 30}, 1e-3));
}

TEST_F(Riders, AMoveSeatsAPinInItsBodysAxesAndAnotherTakesItOff) {
  ASSERT_OK(world.Apply(Hero(kHeroM, absl::StrCat(kBall, "orientation {w: 1 z: 1}")) +
                        Cape(kNeck, "") +
                        "commands {move_pin {deformable: 'cape' pin: 'neck' motion {body: 'hero' "
                        "position_m {x: -2} turn_deg {}}}}"));
  ASSERT_OK(world.Run(1.5));
  EXPECT_THAT(VertexAt(0), IsNear(Vec3d{100.4, 98.6, 50}, 1e-3));
  ASSERT_OK(world.Apply("commands {move_pin {deformable: 'cape' pin: 'neck' motion {}}}" +
                        Hero({101, 101, 50})));
  ASSERT_OK(world.Run(0.5));
  EXPECT_THAT(VertexAt(0), IsNear(Vec3d{100.4, 98.6, 50}, 1e-3));
}

// Ten updates a second, each 30 cm from the last. A move of the pin itself is followed at once.
TEST_F(Riders, CorrectionsOfABodyDoNotTearWhatSnapsWould) {
  for (const bool rides : {false, true}) {
    ASSERT_OK(world.Load(kPlain));
    ASSERT_OK(world.Apply(Hero(kHeroM, kBall) + Cape(rides ? kNeckOnHero : kNeck, "tear_n: 5")));
    for (int update = 0; update < 10; ++update) {
      const double z_m = update % 2 == 0 ? 50.15 : 49.85;
      const std::string snap = absl::StrFormat(
          "commands {move_pin {deformable: 'cape' pin: 'neck' motion {position_m {x: 100.4 y: 100 "
          "z: %f}}}}",
          z_m);
      ASSERT_OK(world.Apply(rides ? Hero({kHeroM.x, kHeroM.y, z_m}) : snap));
      ASSERT_OK(world.Run(0.1));
    }
    EXPECT_EQ(Tears() == 0, rides);
    ASSERT_OK(world.Run(0.7));
    EXPECT_NEAR(VertexAt(0).z, 49.85, 1e-3);
  }
}

TEST_F(Riders, ATeleportTearsNothingAtAnyDistance) {
  const auto tears_after = [&](double by_m, const char* more) {
    EXPECT_TRUE(world.Load(kPlain).ok() && world.Apply(Cape(kNeck)).ok() && world.Run(0.2).ok());
    EXPECT_TRUE(world
                    .Apply(absl::StrFormat("commands {move_pin {deformable: 'cape' pin: 'neck' "
                                           "motion {position_m {x: 100.4 y: %f z: 50} %s}}}",
                                           100 + by_m, more))
                    .ok());
    EXPECT_TRUE(world.Run(0.3).ok());
    return Tears();
  };
  EXPECT_GT(tears_after(4.9, ""), 0);
  EXPECT_EQ(tears_after(5.1, ""), 0);
  for (const double by_m : {0.5, 4.9, 300.0}) {
    EXPECT_EQ(tears_after(by_m, "teleport: true turn_deg {z: 180}"), 0) << by_m;
    EXPECT_THAT(VertexAt(240), IsNear(Vec3d{100.8, 100 + by_m, 48.8}, 0.05));
  }
}

// It has been thrown along y, and after a quarter turn goes on along -x.
TEST_F(Riders, ABodysTeleportTurnsItsRidersMotionAndTakesTheirOtherPinsAlong) {
  const std::string cape = Cape(absl::StrCat(kNeckOnHero, "pins {position_m {z: -0.4}}"),
                                "tear_n: 60 velocity_mps {y: 2}");
  ASSERT_OK(world.Apply(Hero(kHeroM, kBall) + cape));
  ASSERT_OK(world.Run(0.2));
  const Vec3d stayed_m = VertexAt(255) - kHeroM;
  ASSERT_OK(world.Load(kPlain));
  ASSERT_OK(world.Apply(Hero(kHeroM, kBall) + cape));
  ASSERT_OK(world.Run(0.05));
  ASSERT_OK(world.Apply(Hero({103, 101, 50}, "teleport: true orientation {w: 1 z: 1}")));
  ASSERT_OK(world.Run(0.15));
  EXPECT_THAT(VertexAt(255),
              IsNear(Vec3d{103 - stayed_m.y, 101 + stayed_m.x, 50 + stayed_m.z}, 0.01));
  EXPECT_EQ(Tears(), 0);
}

TEST_F(Riders, WhatLiesOnAMovingBodyOfOverlappingPartsLoadsItWithItsWeight) {
  ASSERT_OK(
      world.Apply(Hero({100, 100, 20},
                       "velocity_mps {y: 6} parts {shape {box {size_m {x: 3 y: 3 z: 1}}}} "
                       "parts {position_m {x: 1} shape {box {size_m {x: 3 y: 3 z: 1}}}}") +
                  "commands {create_deformable {name: 'cape' position_m {x: 101.5 y: 100 z: 20.72} "
                  "velocity_mps {y: 6} drag: 0 "
                  "damping_per_s: 8 soft {box {size_m {x: 0.4 y: 0.4 z: 0.4}} cell_m: 0.2}}}"));
  ASSERT_OK(world.Run(1.5));
  EXPECT_THAT(ThreeOf(OnBody().force_n()) / (64 * 9.81), IsNear(Vec3d{0, 0, -1}, 0.05));
  EXPECT_THAT(ThreeOf(OnBody().torque_nm()) / (64 * 9.81), IsNear(Vec3d{0, 1.5, 0}, 0.05));
}

TEST_F(Riders, ResumeWithTheSameBitsWhileTheyFollowOrWait) {
  for (const std::string& last : {Hero(kHeroM + Vec3d{1, 0, 0}, "spin_radps {z: 1}"),
                                  std::string("commands {remove_body {name: 'hero'}}")}) {
    ASSERT_OK(world.Load(kPlain));
    ASSERT_OK(
        world.Apply(Hero(kHeroM, absl::StrCat(kBall, "velocity_mps {x: 2}")) + Cape(kNeckOnHero)));
    ASSERT_OK(world.Run(0.2));
    ASSERT_OK(world.Apply(last));
    ASSERT_OK(world.Run(0.1));
    const Snapshot saved = world.Save();
    const auto go_on = [&] {
      EXPECT_TRUE(world.Run(0.1).ok() && world.Apply(Hero(kHeroM, kBall)).ok() &&
                  world.Run(0.1).ok());
      return world.Save().Hash();
    };
    const std::string hash = go_on();
    ASSERT_OK(world.Load(kPlain, saved.header.time_s(), &saved));
    EXPECT_EQ(go_on(), hash);
  }
}

}  // namespace
}  // namespace leeward::testing
