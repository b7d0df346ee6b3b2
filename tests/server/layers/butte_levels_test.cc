// Levels against uniformly fine cells, over a real mountain.
#include <absl/strings/str_cat.h>

#include "server/assets/terrain.h"
#include "tests/server/layers/wind_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward {
namespace {

struct Outcome {
  std::vector<Vec3d> velocities;  // 30 m above the places: the middle of a cell on the ground.
  double updates_a_second = 0;
};

Outcome Blow(const std::string& file, const std::string& levels, const std::vector<Vec2d>& places) {
  testing::WindWorld world;
  world.context.memory = std::make_shared<MemoryQuota>(int64_t{4} << 30);
  EXPECT_OK(world.Load(absl::StrCat("terrain: {file: '", file,
                                    "'}\nwind: {cell_m: 60, ceiling_m: 1500", levels, "}")));
  constexpr double kSeconds = 60;
  world.Run(kSeconds);
  Outcome outcome{.updates_a_second = world.layer->stats().updates / kSeconds};
  for (const Vec2d& at : places)
    outcome.velocities.push_back(world.VelocityAboveGround({at.x, at.y, 30}));
  return outcome;
}

TEST(BigButte, LevelsAgreeWithFineCellsAtTheGroundForAFractionOfTheWork) {
  const auto file = testing::DataPath("terrain/big_butte.tif");
  if (!file) GTEST_SKIP() << "LEEWARD_TEST_DATA is not set";
  v1::Terrain description;
  description.set_file(*file);
  const Terrain terrain = LoadTerrain(description, int64_t{1} << 30).value();
  std::vector<Vec2d> places;
  for (int i = 0; i < 150 * 160; ++i) {
    const int column = i % 150, row = i / 150;
    places.push_back({300 + 120.0 * column, 300 + 120.0 * row});
  }
  const Outcome nested = Blow(*file, "", places), uniform = Blow(*file, ", levels: 1", places);

  // Over the whole map, and over the mountain alone, which the plain would otherwise hide.
  double error[2] = {}, total[2] = {}, lift_mps = 0, windward = 0;
  for (size_t i = 0; i < places.size(); ++i) {
    const auto [x, y] = places[i];
    const bool mountain = terrain.HeightAt(x, y) > 1700;
    for (int part = 0; part < (mountain ? 2 : 1); ++part) {
      error[part] += std::pow(Length(nested.velocities[i] - uniform.velocities[i]), 2);
      total[part] += std::pow(Length(uniform.velocities[i]), 2);
    }
    if (mountain && terrain.HeightAt(x + 100, y) - terrain.HeightAt(x - 100, y) > 50) {
      lift_mps += nested.velocities[i].z;
      ++windward;
    }
  }
  const double work = nested.updates_a_second / uniform.updates_a_second;
  RecordProperty("rms_map_mountain_work_lift",
                 absl::StrCat(std::sqrt(error[0] / total[0]), " ", std::sqrt(error[1] / total[1]),
                              " ", work, " ", lift_mps / windward));
  EXPECT_LT(std::sqrt(error[0] / total[0]), 0.1);
  EXPECT_LT(std::sqrt(error[1] / total[1]), 0.1);
  EXPECT_LE(work, 0.4);
  EXPECT_GT(lift_mps / windward, 1);
}

}  // namespace
}  // namespace leeward
