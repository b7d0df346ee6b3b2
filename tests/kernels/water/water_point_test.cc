// Shores, and the loads on a hull.
#include <gtest/gtest.h>

#include "kernels/water/buoyancy.h"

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

TEST(Hull, FeelsArchimedesForceAndQuadraticDrag) {
  const WaterPoint river{WaterKind::kRiver, 10, 5, 0, 0, {0, 3, 0}};
  const auto load = [&](double z_m, const Vec3d& forward) {
    return LoadOn({{0, 0, z_m}, {0, 1, 0}, 2, 1, {0.1, 1, 1}}, forward, river, 1000);
  };
  EXPECT_NEAR(load(8, {1, 0, 0}).force_n.z, 2 * 1000 * 9.81, 0.01);
  EXPECT_NEAR(load(10.25, {1, 0, 0}).force_n.z, 0.5 * 1000 * 9.81, 0.01);
  EXPECT_NEAR(load(10.25, {1, 0, 0}).at_m.z, 9.875, 1e-9);
  EXPECT_EQ(Length(load(11, {1, 0, 0}).force_n), 0);
  EXPECT_NEAR(load(8, {1, 0, 0}).force_n.y, 500 * 1 * 2 * 2, 1e-6);
  EXPECT_NEAR(load(8, {0, 1, 0}).force_n.y, 500 * 0.1 * 2 * 2, 1e-6);
}

}  // namespace
}  // namespace leeward
