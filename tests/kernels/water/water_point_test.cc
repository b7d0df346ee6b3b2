// Shores, and the loads on a hull.
#include <gtest/gtest.h>

#include "kernels/water/point.h"

namespace leeward {
namespace {

TEST(Shore, ALakeRunsLevelIntoItsBank) {
  const RiverNode lake{98, {.velocity = {1, 0, 0}, .density = 2}}, bank{106, {.density = 1e-6f}};
  const auto at = [&](float x) {
    return BlendRiver({x, 0.3f, 10}, {lake, bank, lake, bank}).water;
  };
  EXPECT_NEAR(at(0.2f).height_m, 100, 1e-3);
  EXPECT_NEAR(at(0.2f).depth_m, 0.4, 1e-3);
  EXPECT_NEAR(at(0.2f).normal().z, 1, 1e-6);
  EXPECT_NEAR(at(0.2f).velocity_mps.x, 1, 1e-3);
  EXPECT_EQ(at(0.3f).kind, WaterKind::kNone);
}

TEST(Shore, DryGroundBelowADamGetsNoDeeperWaterThanTheDamHolds) {
  const RiverNode held{100, {.density = 1}}, below{90};
  EXPECT_NEAR(BlendRiver({0.5f, 0.5f, 10}, {held, below, held, below}).water.depth_m, 0.5, 1e-5);
}

}  // namespace
}  // namespace leeward
