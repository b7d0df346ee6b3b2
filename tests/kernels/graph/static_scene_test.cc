#include "kernels/geometry/static_scene.h"

#include <gtest/gtest.h>

#include "kernels/geometry/surface_finder.h"

namespace leeward {
namespace {

// A slope that rises 3 in 4 to the east, a wall on it, and a cellar.
StaticScene Hillside() {
  return {
      [](double x_m, double) { return 0.75 * x_m; },
      Solids({Solid::Box({0, 10, 0}, {8, 1, 12}), Solid::Box({0, -10, -4}, {2, 2, 2}).Hollow()})};
}

TEST(StaticScene, DistancesAreToTheNearestOfTheGroundAndTheSolids) {
  const NodeLattice nodes{{0, 5, 0}, 0.5, {4, 12, 12}};
  const NodeDistances found = Hillside().DistancesAt(nodes, 1.5f, 4);
  const int over_ground = nodes.IndexOf({1, 1, 3}), by_wall = nodes.IndexOf({1, 9, 9});
  EXPECT_NEAR(found.cells[over_ground], 2 * 0.8, 1e-5);
  EXPECT_EQ(found.nearest_solids[over_ground], NodeDistances::kNoSolid);
  EXPECT_NEAR(found.cells[by_wall], 1, 1e-5);
  EXPECT_EQ(found.nearest_solids[by_wall], 0);
  EXPECT_NEAR(found.cells[nodes.IndexOf({1, 11, 9})], -1, 1e-5);
}

TEST(StaticScene, RaysMeetTheGroundAndTheSolidsButNotAHollow) {
  const StaticScene scene = Hillside();
  EXPECT_FALSE(scene.Blocks({0, 0, 1}, {-50, 0, 1}));
  EXPECT_TRUE(scene.Blocks({0, 0, 1}, {50, 0, 1}));
  EXPECT_TRUE(scene.Blocks({0, 0, 1}, {0, 50, 1}));
  EXPECT_FALSE(scene.Blocks({0, -10, -4}, {0.5, -10, -4}));
  EXPECT_NEAR(scene.BarrierBetween({0, 8}, {0, 12}, 0, 0.25), 6, 6.0 / 64);
  EXPECT_EQ(scene.BarrierBetween({0, 0}, {0, 4}, 0, 0.25), 0);
}

TEST(StaticScene, TheNearestSurfacesAreTheSlopeAndTheWallsFace) {
  const StaticScene scene = Hillside();
  const Vec3d at_m{0, 9.3, 1};
  for (const Wall& slope : {scene.GroundUnder(at_m, 0), scene.FitGround(at_m, 2).plane}) {
    EXPECT_LT(Length(slope.normal - Vec3d{-0.6, 0, 0.8}), 1e-9);
    EXPECT_NEAR(slope.distance_m, 0.8, 1e-9);
  }
  SurfaceFinder finder(scene, Bounds{at_m, at_m}.Grown(1));
  const std::span<const Wall> walls = finder.Around(at_m, 1, finder.near());
  ASSERT_EQ(walls.size(), 1);
  EXPECT_EQ(walls[0].normal, (Vec3d{0, -1, 0}));
  EXPECT_NEAR(walls[0].distance_m, 0.2, 1e-9);
}

}  // namespace
}  // namespace leeward
