// Whole waters, from their description to a client's query.
#include "tests/scenes/water_world.h"

#include <absl/strings/str_format.h>

#include "kernels/math/random.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

constexpr char kIsland[] = "terrain: {procedural: {kind: island, size_m: 2048}}\n";

// Of the heights at random points around a place, which must all be agreed.
double WorstDifference(WetWorld& world, const WaterClient& client, const Vec2d& at_m,
                       double reach_m, double time_s) {
  double worst_m = 0;
  for (int i = 0; i < 300; ++i) {
    const double x = at_m.x + reach_m * (2 * RandomUnit(1, i) - 1),
                 y = at_m.y + reach_m * (2 * RandomUnit(2, i) - 1);
    const WaterReading reading = client.At(x, y, time_s);
    const v1::WaterSample truth = world.Sample(x, y, time_s)->water();
    EXPECT_TRUE(reading.agreed);
    if (truth.depth_m() > 0.02)
      worst_m = std::max(worst_m, std::abs(reading.water.height_m - truth.height_m()));
  }
  return worst_m;
}

TEST(Swell, ClientAndServerAgreeFarAwayAfterAMonthAndThroughAChangeOfWeather) {
  for (const Vec2d& at_m : {Vec2d{50'000, -50'000}, Vec2d{250, 1024}}) {
    WetWorld world;
    ASSERT_OK(world.Load(std::string(kIsland) + "ocean: {swell: {height_m: 2}, response_s: 10}"));
    ASSERT_OK(world.simulation().Repeat(uint64_t{30} * 86'400 * 20, {}));
    WaterClient client(world, at_m, 250);
    ASSERT_OK(world.Apply("commands {set_weather {weather {speed_mps: 22 from_deg: 100}}}"));
    double worst_m = 0;
    for (int round = 0; round < 4; ++round) {
      ASSERT_OK(world.Run(2.3));
      ASSERT_OK(client.Receive());
      for (const double ahead_s : {-0.93, 0.0, 0.97}) {
        worst_m =
            std::max(worst_m, WorstDifference(world, client, at_m, 240, world.time_s() + ahead_s));
      }
    }
    RecordProperty(absl::StrFormat("worst_m_%g", at_m.x), absl::StrFormat("%.2g", worst_m));
    EXPECT_LT(worst_m, 0.01);
    EXPECT_TRUE(client.At(at_m.x - 240, at_m.y, world.time_s() + 5).stale);
  }
}

TEST(Swell, CostsAlmostNothingEvenWhileTheWeatherChanges) {
  WetWorld world;
  ASSERT_OK(world.Load(std::string(kIsland) + "ocean: {resolution: 64}"));
  WaterClient client(world, {250, 1024}, 60);
  ASSERT_OK(world.Run(0.1));
  ASSERT_OK(client.Receive());
  double bytes = 0;
  for (int frame = 0; frame < 600; ++frame) {
    if (frame % 100 == 0) {
      ASSERT_OK(world.Apply(
          absl::StrFormat("commands {set_weather {weather {speed_mps: %d}}}", 5 + frame / 50)));
    }
    ASSERT_OK(world.Run(0.1));
    ASSERT_OK(client.Receive());
    for (const v1::TileUpdate& tile : client.last_frame().tiles()) bytes += tile.ByteSizeLong();
  }
  RecordProperty("kbps", absl::StrFormat("%.2g", 8 * bytes / 60'000));
  EXPECT_GT(bytes, 0);
  EXPECT_LT(8 * bytes / 60'000, 1);
}

TEST(Swell, DiesDownTowardTheShore) {
  WetWorld world;
  ASSERT_OK(world.Load(std::string(kIsland) + "ocean: {weather: {speed_mps: 20}}"));
  double deep_m2 = 0, shallow_m2 = 0;
  int deep = 0, shallow = 0;
  for (int i = 0; i < 20'000; ++i) {
    // To windward of the island.
    const v1::WaterSample water =
        world.Sample(700 * RandomUnit(1, i), 724 + 600 * RandomUnit(2, i))->water();
    const double still_m = water.depth_m() - water.height_m();
    if (still_m > 15) deep_m2 += water.height_m() * water.height_m(), ++deep;
    if (still_m > 0.5 && still_m < 1.5)
      shallow_m2 += water.height_m() * water.height_m(), ++shallow;
  }
  EXPECT_NEAR(4 * std::sqrt(deep_m2 / deep) / world.layer("ocean").stats().figure("wave_height_m"),
              1, 0.1);
  EXPECT_NEAR(4 * std::sqrt(shallow_m2 / shallow), 0.6, 0.15);
}

TEST(Swell, AThinClientHasItsLongWaves) {
  WetWorld world;
  ASSERT_OK(world.Load(std::string(kIsland) + "ocean: {}"));
  const Vec2d at_m{-3000, 500};
  WaterClient client(world, at_m, 15, true);
  for (int frame = 0; frame < 5; ++frame) {
    ASSERT_OK(world.Run(0.1));
    ASSERT_OK(client.Receive());
  }
  double height_m2 = 0, flow_m2ps2 = 0;
  for (int i = 0; i < 300; ++i) {
    const double x = at_m.x + 28 * RandomUnit(1, i) - 14, y = at_m.y + 28 * RandomUnit(2, i) - 14,
                 time_s = world.time_s() - 0.05;
    const WaterReading reading = client.At(x, y, time_s);
    ASSERT_FALSE(reading.partial || reading.agreed);
    const v1::WaterSample truth = world.Sample(x, y, time_s)->water();
    height_m2 += std::pow(reading.water.height_m - truth.height_m(), 2) / 300;
    flow_m2ps2 += std::pow(reading.water.velocity_mps.x - truth.velocity_mps().x(), 2) / 300;
  }
  RecordProperty("rms_m_mps",
                 absl::StrFormat("%.2g %.2g", std::sqrt(height_m2), std::sqrt(flow_m2ps2)));
  // The sea's own are 0.54 m and 0.6 m/s.
  EXPECT_LT(std::sqrt(height_m2), 0.08);
  EXPECT_LT(std::sqrt(flow_m2ps2), 0.3);
}

TEST(Wake, ClientAndServerAgreeAtFramesAndBetweenThem) {
  WetWorld world;
  ASSERT_OK(world.Load(std::string(kIsland) +
                       "ocean: {weather: {speed_mps: 0}, resolution: 64}\nripples: {}"));
  ASSERT_OK(world.Apply(
      R"(commands {set_water_emitter {name: "boat" kind: WATER_EMITTER_KIND_HULL position_m {x: -50040 y: 0}
      radius_m: 1.5 length_m: 5 depth_m: 0.6 velocity_mps {x: 8 y: 1}}})"));
  WaterClient client(world, {-50'000, 0}, 30);
  double worst_m = 0, highest_m = 0, bytes = 0;
  for (int frame = 0; frame < 70; ++frame) {
    std::vector<std::array<double, 4>> truths;
    for (int tick = 0; tick < 2; ++tick) {
      ASSERT_OK(world.Run(0.05));
      for (int i = 0; i < 200; ++i) {
        const double x = -50'028 + 56 * RandomUnit(frame, i),
                     y = 20 * RandomUnit(frame + 100, i) - 6;
        truths.push_back({x, y, world.time_s(), world.Sample(x, y)->water().height_m()});
      }
    }
    ASSERT_OK(client.Receive());
    if (frame == 0) continue;
    bytes += static_cast<double>(client.last_frame().ByteSizeLong());
    for (const auto& [x, y, time_s, height_m] : truths) {
      const WaterReading reading = client.At(x, y, time_s);
      ASSERT_TRUE(reading.agreed);
      worst_m = std::max(worst_m, std::abs(reading.water.height_m - height_m));
      highest_m = std::max(highest_m, height_m);
    }
  }
  RecordProperty("worst_highest_kbps",
                 absl::StrFormat("%.2g %.2g %.0f", worst_m, highest_m, 8 * bytes / 6900));
  EXPECT_GT(highest_m, 0.3);
  EXPECT_LT(worst_m, 0.02);
  EXPECT_LT(8 * bytes / 6900, 28);
}

TEST(River, AClientHasItsDepthSurfaceAndFlow) {
  WetWorld world;
  ASSERT_OK(world.Load(R"(
terrain: {procedural: {kind: hills, size_m: 512, relief_m: 12}}
river: {cell_m: 4, sources: [{position_m: [250, 250], discharge_m3ps: 30, radius_m: 6}], spin_up_s: 120})"));
  WaterClient client(world, {250, 250}, 100);
  for (int frame = 0; frame < 10; ++frame) {
    ASSERT_OK(world.Run(0.1));
    ASSERT_OK(client.Receive());
  }
  int wet = 0;
  for (int i = 0; i < 3000; ++i) {
    const double x = 150 + 200 * RandomUnit(1, i), y = 150 + 200 * RandomUnit(2, i);
    const v1::PointSample truth = *world.Sample(x, y);
    const WaterReading reading = client.At(x, y, world.time_s());
    ASSERT_TRUE(reading.agreed);
    ASSERT_NEAR(reading.water.depth_m, truth.water().depth_m(), 0.03) << x << " " << y;
    if (truth.water().depth_m() < 0.15) continue;
    ++wet;
    EXPECT_NEAR(reading.water.height_m, truth.water().height_m(), 0.02);
    EXPECT_NEAR(reading.water.velocity_mps.x, truth.water().velocity_mps().x(), 0.05);
    EXPECT_NEAR(reading.river.intensity.c[0], truth.river().intensity(0), 0.1);
  }
  EXPECT_GT(wet, 100);
  EXPECT_TRUE(client.At(20, 20, world.time_s()).partial);
}

TEST(River, FollowsMissoulasCanyonFromItsHead) {
  const auto path = DataPath("terrain/missoula_valley.tif");
  if (!path) GTEST_SKIP() << "LEEWARD_TEST_DATA is unset";
  WetWorld world;
  ASSERT_OK(world.Load(absl::StrFormat(R"(
terrain: {file: '%s'}
river: {sources: [{position_m: [21700, 8500], discharge_m3ps: 500}], spin_up_s: 32400})",
                                       path->string())));
  // Five kilometres on, past two bends, all of it goes west through Hellgate's floor.
  double through_m3ps = 0, elsewhere_m = 0;
  for (int y = 0; y < 30'000; y += 10) {
    const v1::RiverSample river = world.Sample(16'500, y)->river();
    through_m3ps -= 10 * river.depth_m() * river.velocity_mps().x();
    if (std::abs(y - 7000) > 300) elsewhere_m = std::max(elsewhere_m, river.depth_m());
  }
  RecordProperty("through_m3ps", absl::StrFormat("%.0f", through_m3ps));
  EXPECT_NEAR(through_m3ps, 500, 50);
  EXPECT_EQ(elsewhere_m, 0);
}

}  // namespace
}  // namespace leeward::testing
