// No collider destroys matter, and only those that touch it set its step.
#include <gtest/gtest.h>

#include "tests/kernels/particles/stuffs.h"

namespace leeward::testing {
namespace {

using enum VolumeEmitterKind;

class Colliders : public StuffTest {
 protected:
  static VolumeEmitter Ball(const Vec3d& centre_m, float radius_m) {
    return {.centre = centre_m, .shape = Shape::Sphere(radius_m), .id = 7};
  }
  static double VolumeM3(Fluid& fluid) {
    return SurfaceVolumeM3(fluid.Read(false), [](const Vec3d&) { return true; });
  }
  // How many particles are over a quarter of a cell deep in it.
  static double Inside(Fluid& fluid, const VolumeEmitter& collider) {
    return static_cast<double>(std::ranges::count_if(ParticlesOf(fluid), [&](const Drop& drop) {
      return collider.Distance(Cast<float>(drop.position_m - collider.centre)) < -kCellM / 4;
    }));
  }

  // A bed 0.4 m deep in a tank 0.8 m long, which is too high for any splash to leave.
  void Fill(int width = 8) {
    fluid = Make(Tank(kCellM, {8, width, 40}, grid::kTop), {{}, {1, 1, 0.4}});
    start_m3 = VolumeM3(*fluid);
  }
  // The colliders go, and it must all be there, with at least that share of its volume.
  void ExpectAllBack(double least_share) {
    std::vector<VolumeEmitter> none;
    EXPECT_LT(Drive(*fluid, none, 0.8), kFallMps);
    Note("volume", VolumeM3(*fluid) / start_m3);
    EXPECT_EQ(fluid->memo().drained, 0);
    EXPECT_EQ(fluid->memo().particles, fluid->memo().injected);
    EXPECT_GT(VolumeM3(*fluid), least_share * start_m3);
    EXPECT_LT(VolumeM3(*fluid), 1.2 * start_m3);
  }
  // It pushes out most of what it covers, and throws nothing. What is jammed under it may stay, and
  // so does jelly, which cannot part.
  void ExpectPushedOut(std::vector<VolumeEmitter>& colliders) {
    const double covered = Inside(*fluid, colliders[0]), rms_mps = Drive(*fluid, colliders, 1.4);
    Note("covered", covered / static_cast<double>(fluid->memo().particles));
    Note("left", Inside(*fluid, colliders[0]) / covered);
    Note("rms_mps", rms_mps);
    EXPECT_LT(rms_mps, kCalmMps);
    EXPECT_EQ(fluid->colliders()[0].shape, colliders[0].shape.Scaled(1 / 0.1f));
    if (GetParam() == Stuff::kJelly) return;
    EXPECT_LT(Inside(*fluid, colliders[0]), (IsMatter() ? 0.25 : 0.01) * covered);
  }
  // Snow packs for good, as under any press.
  static double KeptShare() { return GetParam() == Stuff::kSnow ? 0.5 : 0.9; }

  // Of a fall through the bed's depth, and with a tenth of its energy.
  static constexpr double kFallMps = 2.8, kCalmMps = 0.89;
  std::unique_ptr<Fluid> fluid;
  double start_m3 = 0;
};

TEST_P(Colliders, OneThatAppearsPushesMatterOutCalmly) {
  Fill();
  std::vector ball = {Ball({0.41, 0.39, 0.35}, 0.3f)};
  ExpectPushedOut(ball);
  ExpectAllBack(KeptShare());
}

TEST_P(Colliders, OneThatGrowsPushesMatterOutCalmly) {
  std::vector ball = {Ball({0.31, 0.29, 0.3}, 0.1f)};
  fluid = Make(Tank(kCellM, {6, 6, 12}, grid::kTop), {{}, {1, 1, 0.3}}, ball);
  ball[0].shape.radius = 0.2f;
  ExpectPushedOut(ball);
  EXPECT_EQ(fluid->memo().drained, 0);
}

TEST_P(Colliders, OneThatTeleportsSweepsNothingAndGivesNoSpeed) {
  fluid = Make(Tank(kCellM, {15, 3, 8}, grid::kTop), {{}, {2, 1, 0.3}});
  std::vector post = {Block(kCollider, {0.1, -1, 0.35}, {0.3, 1, 0.7})};
  Drive(*fluid, post, 0.1);
  const double trembling_mps = Drive(*fluid, post, 0.2);
  const std::vector<Drop> before = ParticlesOf(*fluid);
  post[0].centre += Vec3d{1.1, 0, -0.2};
  post[0].teleported = true;
  // It has come 1.1 m in a step, which is over 20 m/s.
  EXPECT_LT(Drive(*fluid, post, 0.05), trembling_mps + 0.05);
  EXPECT_NEAR(MeanOf(ParticlesOf(*fluid)).position_m.x, MeanOf(before).position_m.x, 0.002);
  ExpectPushedOut(post);
  EXPECT_EQ(fluid->memo().drained, 0);
}

TEST_P(Colliders, AHugeOneThatCoversAllLeavesAllAsItWas) {
  Fill(2);
  RunFor(*fluid, 1);
  start_m3 = VolumeM3(*fluid);
  // The second's centre is in the matter, and the third rolls through it.
  for (const auto& [centre_m, velocity_mps] : {std::pair<Vec3d, Vec3f>{{3, -5, 12}, {}},
                                               {{0.4, 0.4, 0.2}, {}},
                                               {{-20, 0, 5}, {8, 0, 0}}}) {
    std::vector ball = {Ball(centre_m, 25)};
    ball[0].velocity = velocity_mps;
    ball[0].teleported = true;
    EXPECT_LT(Drive(*fluid, ball, 0.4), 0.25);
  }
  ExpectAllBack(0.98);
}

TEST_P(Colliders, OneThatSwellsSlowlyOverAllLosesNone) {
  Fill(2);
  std::vector ball = {Ball({0.4, 0.1, 0.3}, 0.1f)};
  for (; ball[0].shape.radius < 1; ball[0].shape.radius += 0.02f)
    EXPECT_LT(Drive(*fluid, ball, 0.04), kCalmMps);
  ExpectAllBack(KeptShare());
}

TEST_P(Colliders, APistonPassesThroughWhatItCannotPushAside) {
  for (const int axis : {2, 0}) {
    fluid = Make(Tank(kCellM, {8, 2, 8}), {{}, {1, 1, 0.4}});
    start_m3 = VolumeM3(*fluid);
    std::vector piston = {axis == 2 ? Block(kCollider, {-1, -1, 0.45}, {2, 2, 2})
                                    : Block(kCollider, {0.85, -1, -1}, {3, 2, 2})};
    piston[0].velocity[axis] = -0.5f;
    const double rms_mps = Drive(*fluid, piston, axis == 2 ? 1.2 : 2);
    Note(absl::StrFormat("pressed_mps_%d", axis), rms_mps);
    EXPECT_LT(rms_mps, kFallMps / 2);
    piston[0].velocity = {};
    Drive(*fluid, piston, 0.2);
    ExpectAllBack(KeptShare());
  }
}

TEST_P(Colliders, AFootThatReachesTheGroundCrushesNothing) {
  fluid = Make(Tank(kCellM, {10, 3, 20}, grid::kTop), {{}, {1, 1, 0.4}}, {},
               {[](double x_m, double) { return 0.13 + 0.05 * x_m; }});
  start_m3 = VolumeM3(*fluid);
  std::vector foot = {Block(kCollider, {0.3, -1, 0.45}, {0.7, 1, 2}, {0, 0, -0.5f})};
  const double rms_mps = Drive(*fluid, foot, 0.9);
  Note("pressed_mps", rms_mps);
  EXPECT_LT(rms_mps, kFallMps / 2);
  ExpectAllBack(KeptShare());
}

TEST_P(Colliders, OneThatAppearsPushesNothingOverAnOpenTop) {
  fluid = Make(Tank(kCellM, {8, 2, 6}, grid::kTop), {{}, {1, 1, 0.45}});
  std::vector ball = {Ball({0.41, 0.1, 0.25}, 0.19f)};
  Drive(*fluid, ball, 2);
  EXPECT_EQ(fluid->memo().drained, 0);
}

// The pool lies in a dip of the ground that is full nearly to its rim, beside the box's open side.
TEST_P(Colliders, OneThatAppearsPushesNothingThroughAnOpenSide) {
  fluid = Make(Tank(kCellM, {12, 2, 12}, 2), {{}, {1.2, 1, 0.4}}, {},
               {[](double x_m, double) { return std::max(0.6 * (x_m - 0.4), 0.0); }});
  std::vector ball = {Ball({0.41, 0.1, 0.25}, 0.17f)};
  Drive(*fluid, ball, 2);
  EXPECT_EQ(fluid->memo().drained, 0);
}

TEST_P(Colliders, OneThatSpinsAboveTheMatterDoesNotSetItsStep) {
  const auto substeps = [&](double height_m, float spin_radps) {
    Fill(2);
    std::vector ball = {Ball({0.4, 0.1, height_m}, 0.1f)};
    ball[0].spin = {0, spin_radps, 0};
    Drive(*fluid, ball, 0.02);
    const int64_t before = fluid->work().substeps, steps = fluid->memo().steps;
    Drive(*fluid, ball, 0.1);
    return static_cast<double>(fluid->work().substeps - before + fluid->memo().steps - steps);
  };
  const double still = substeps(0.7, 0), above = substeps(0.7, 300);
  Note("above", above / still);
  EXPECT_EQ(above, still);
  EXPECT_GT(substeps(0.48, 300), still);
}

TEST_P(Colliders, ItKnowsWhichMayTouchIt) {
  Fill();
  VolumeEmitter ball = Ball({0.4, 0.4, 0.9}, 0.1f);
  ball.spin = {0, 300, 0};
  EXPECT_FALSE(fluid->MayTouch(ball, 0.1));
  ball.velocity = {0, 0, -4};
  EXPECT_TRUE(fluid->MayTouch(ball, 0.1));
  EXPECT_FALSE(fluid->MayTouch(ball, 0.01));
  EXPECT_TRUE(fluid->MayTouch(Ball({0.4, 0.4, 0.5}, 0.1f), 0));
  EXPECT_FALSE(fluid->MayTouch(Ball({9, 0.4, 0.3}, 0.1f), 0));
}

TEST_P(Colliders, OneThatIsHalfGrownGoesOnFromACheckpointWithTheSameBits) {
  Fill();
  std::vector colliders = {Ball({0.41, 0.39, 0.35}, 0.3f), Ball({0.1, 0.1, 0.85}, 0.1f)};
  colliders[1].id = 8;
  colliders[1].spin = {0, 300, 0};
  RunFor(*fluid, 0.3, colliders);
  ASSERT_LT(fluid->colliders()[0].shape.radius, 2);
  std::vector<CellEmitter> saved = fluid->colliders();
  for (CellEmitter& collider : saved) collider.outward = 0;
  const auto second = Make(Tank(kCellM, {8, 8, 40}, grid::kTop), {{}, {1, 1, 0.4}});
  ASSERT_TRUE(second->Restore(fluid->memo(), saved, ArraysOf(*fluid)));
  for (Fluid* each : {fluid.get(), second.get()}) RunFor(*each, 0.1, colliders);
  EXPECT_TRUE(ArraysOf(*fluid) == ArraysOf(*second));
}

INSTANTIATE_TEST_SUITE_P(, Colliders,
                         ::testing::Values(Stuff::kFlip, Stuff::kDivergenceFree, Stuff::kSand),
                         NameOfStuff);
INSTANTIATE_TEST_SUITE_P(Long, Colliders,
                         ::testing::Values(Stuff::kPositionBased, Stuff::kWeaklyCompressible,
                                           Stuff::kJelly, Stuff::kSnow, Stuff::kMud),
                         NameOfStuff);

}  // namespace
}  // namespace leeward::testing
