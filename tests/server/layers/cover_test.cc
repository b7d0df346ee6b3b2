// Land cover, as the wind and the river feel it.
#include <absl/strings/str_cat.h>

#include "kernels/wind/projection.h"
#include "tests/scenes/water_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

class Cover : public ::testing::Test {
 protected:
  // A cover with one class in its west half, and another in its east.
  std::string Halves(int west, int east, double side_m = 2) {
    return absl::StrCat("cover: {file: ",
                        folder_
                            .Write("cover.asc", GridOf({side_m, side_m}, side_m / 2,
                                                       [=](double x, double) {
                                                         return x < side_m / 2 ? west : east;
                                                       }))
                            .string(),
                        "}");
  }
  // A strip of 40 by 8 cells, after the wind has crossed it.
  void Blow(double cell_m, const std::string& keys) {
    ASSERT_OK(world_.Load(absl::StrCat(
        "terrain: {procedural: {kind: flat, size_m: ", 40 * cell_m, "}, crop: {size_m: [",
        40 * cell_m, ", ", 8 * cell_m, "]}, ", keys, "}\nwind: {cell_m: ", cell_m, ", ceiling_m: ",
        std::max(16 * cell_m, 120.0), ", levels: 1, inflow: {speed_mps: 10, gustiness: 0}}")));
    ASSERT_OK(world_.Run(6 * cell_m));
  }
  double Speed(const Vec3d& at_m) { return world_.Look(at_m).samples(0).wind().velocity_mps().x(); }

  ScratchFolder folder_;
  WetWorld world_;
};

class CoverInCells : public Cover, public ::testing::WithParamInterface<double> {};

TEST_P(CoverInCells, AForestSlowsTheWindAsOneOfBoxesDoes) {
  const double cell_m = GetParam();
  std::vector<Vec3d> places;
  for (const double x : {10, 23, 28, 34}) {
    for (const double z_m : {2, 10, 30, 60}) places.push_back({x * cell_m, 4 * cell_m, z_m});
  }
  Blow(cell_m, absl::StrCat("solids: [{drag_per_m: 0.03, position_m: [", 40 * cell_m,
                            ", 0, 10], box: {size_m: [", 40 * cell_m, ", 9999, 20]}}]"));
  std::vector<double> boxes;
  boxes.reserve(places.size());
  for (const Vec3d& place : places) boxes.push_back(Speed(place));
  Blow(cell_m, Halves(30, 10));
  double worst = 0;
  for (size_t i = 0; i < places.size(); ++i) {
    EXPECT_NEAR(Speed(places[i]) / boxes[i], 1, 0.1) << places[i].x << ", " << places[i].z;
    worst = std::max(worst, std::abs(Speed(places[i]) / boxes[i] - 1));
  }
  EXPECT_LT(Speed(places[13]), 0.6 * Speed(places[1]));
  RecordProperty("figures",
                 absl::StrCat("worst ", worst, ", kept ", Speed(places[13]) / Speed(places[1])));
}
INSTANTIATE_TEST_SUITE_P(Sizes, CoverInCells, ::testing::Values(5, 8, 16, 32));

TEST_F(Cover, NearTheGroundTheWindHasTheLogLawOfItsClass) {
  // In cells this large, trees of 20 m are a roughness of 2 m.
  for (const auto& [east, roughness_m] : {std::pair(50, 1.0f), {10, 2.0f}, {70, 0.001f}}) {
    Blow(100, Halves(30, east));
    EXPECT_NEAR(Speed({1000, 400, 5}) / Speed({1000, 400, 40}), LogProfile(5, 0.03f, 40), 0.02);
    EXPECT_NEAR(Speed({3400, 400, 5}) / Speed({3400, 400, 40}), LogProfile(5, roughness_m, 40),
                0.02);
    EXPECT_EQ(Speed({3400, 400, 50}) < Speed({1000, 400, 50}), roughness_m > 0.03);
  }
}

TEST(CoverGrades, AFloorKeepsItsRoughnessItsHeightAndItsWater) {
  for (const bool has_lakes : {false, true}) {
    const Surface surface{
        .sea_level_m = -3, .has_lakes = has_lakes, .grades = 3, .grades_m = {0.01f, 0.1f, 1}};
    for (int i = 0; i < 500; ++i) {
      const double floor_m = -2.9 + 0.0137 * i;
      const float own_m = surface.grades_m[i % 3],
                  steps_m = surface.InSteps(floor_m, false, 2 * own_m);
      EXPECT_NEAR(steps_m, floor_m, 0.19);
      EXPECT_EQ(surface.RoughnessAt(steps_m), own_m);
      EXPECT_EQ(surface.IsLake(surface.InSteps(floor_m, true, own_m)), has_lakes);
    }
    EXPECT_EQ(surface.RoughnessAt(surface.InSteps(-3, false, 1)), surface.sea_roughness_m);
  }
}

TEST_F(Cover, ARiverRunsAtManningsDepthForEachClass) {
  constexpr double kSlope = 0.01, kDischarge = 1;  // For each metre of its width.
  const std::string ground = folder_.Write(
      "slope.asc", GridOf({800, 16}, 4, [](double x, double) { return kSlope * (800 - x); }));
  ASSERT_OK(world_.Load(
      absl::StrCat("terrain: {file: ", ground, ", ", Halves(60, 10, 800),
                   "}\nriver: {edges: closed, east_edge: open, spin_up_s: 2500, ",
                   "sources: [{position_m: [20, 8], radius_m: 8, discharge_m3ps: 16}]}")));
  for (const auto& [x_m, manning] : {std::pair(200, 0.025), {550, 0.12}}) {
    const double depth_m = std::pow(manning * kDischarge / std::sqrt(kSlope), 0.6);
    EXPECT_NEAR(world_.Sample(x_m, 8)->water().depth_m(), depth_m, 0.02 * depth_m);
  }
}

}  // namespace
}  // namespace leeward::testing
