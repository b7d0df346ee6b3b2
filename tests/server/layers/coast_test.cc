// What coasts do to the waves that a client samples, against the laws of coastal engineering.
#include <complex>

#include <absl/strings/str_format.h>
#include <gtest/gtest.h>

#include "kernels/math/random.h"
#include "kernels/ocean/spectrum.h"
#include "tests/scenes/water_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

class CoastTest : public ::testing::Test {
 protected:
  // Of a client's surface over six minutes, in a box about a place.
  struct Record {
    double height_m = 0;        // Significant.
    double k = 0, way_deg = 0;  // From the slopes. The way is anticlockwise from the east.
    double worst_m = 0;         // From the server's.
  };

  void Load(const std::string& grid, const std::string& terrain, const std::string& more) {
    ASSERT_OK(
        world.Load(absl::StrFormat("terrain: {file: '%s', %s}\n%s",
                                   folder_.Write("ground.asc", grid).string(), terrain, more)));
  }

  std::vector<Record> Watch(const std::vector<Vec2d>& places_m, const Vec2d& half_m,
                            double level_m = 0, double turn_deg = 0) {
    constexpr int kRounds = 20, kPoints = 300;
    WaterClient client(world, places_m[0], 1e4);
    std::vector<Record> records(places_m.size());
    std::vector<std::array<double, 4>> sums(places_m.size());
    for (int round = 0; round < kRounds; ++round) {
      EXPECT_OK(world.simulation().Repeat(world.simulation().tick() + 347, {}));
      EXPECT_OK(client.Receive());
      EXPECT_OK(world.simulation().Repeat(world.simulation().tick() + 2, {}));
      EXPECT_OK(client.Receive());
      for (size_t place = 0; place < places_m.size(); ++place) {
        for (int i = 0; i < kPoints; ++i) {
          const std::complex<double> off_m =
              std::polar(1.0, turn_deg * M_PI / 180) *
              std::complex(half_m.x * (2 * RandomUnit(round, i) - 1),
                           half_m.y * (2 * RandomUnit(round + 99, i) - 1));
          const double x = places_m[place].x + off_m.real(), y = places_m[place].y + off_m.imag();
          const WaterReading reading = client.At(x, y, world.time_s());
          const WaterPoint& water = reading.water;
          EXPECT_TRUE(reading.agreed);
          auto& [zz, xx, yy, xy] = sums[place];
          zz += std::pow(water.height_m - level_m, 2);
          xx += water.slope_x * water.slope_x;
          yy += water.slope_y * water.slope_y;
          xy += water.slope_x * water.slope_y;
          if (i % 10 != 0) continue;
          records[place].worst_m =
              std::max(records[place].worst_m,
                       std::abs(water.height_m - world.Sample(x, y)->water().height_m()));
        }
      }
    }
    for (size_t place = 0; place < places_m.size(); ++place) {
      const auto [zz, xx, yy, xy] = sums[place];
      records[place].height_m = 4 * std::sqrt(zz / (kRounds * kPoints));
      records[place].k = std::sqrt((xx + yy) / zz);
      records[place].way_deg = std::atan2(2 * xy, xx - yy) * 90 / M_PI;
      EXPECT_LT(records[place].worst_m, 0.01);
    }
    return records;
  }

  WetWorld world;

 private:
  ScratchFolder folder_;
};

// Hasselmann et al. (1973): g H / U² = 0.0016 sqrt(g F / U²).
TEST_F(CoastTest, WavesOnALakeGrowWithTheFetchWhicheverWayTheWindBlows) {
  const std::string bowl = GridOf({4400, 4400}, 40, [](double x, double y) {
    return Clamp(100 + (std::hypot(x - 2200, y - 2200) - 2000) / 4, 80.0, 110.0);
  });
  for (const auto& [speed_mps, from_deg] : {std::pair(10.0, 270.0), {16.0, 135.0}}) {
    Load(bowl, "",
         absl::StrFormat("river: {lakes: [{position_m: [2200, 2200], level_m: 100}]}\n"
                         "ocean: {weather: {speed_mps: %g, from_deg: %g}}",
                         speed_mps, from_deg));
    const double fetches_m[] = {400, 1000, 3500};
    std::vector<Vec2d> places_m(3);
    std::ranges::transform(fetches_m, places_m.begin(), [&](double fetch_m) {
      return Vec2d{2200 + (2000 - fetch_m) * std::sin(from_deg * M_PI / 180),
                   2200 + (2000 - fetch_m) * std::cos(from_deg * M_PI / 180)};
    });
    for (int i = 0; const Record& record : Watch(places_m, {30, 30}, 100)) {
      const double share = record.height_m / (0.0016 * speed_mps * std::sqrt(fetches_m[i] / 9.81));
      RecordProperty(absl::StrFormat("share_%g_%g", speed_mps, fetches_m[i]),
                     absl::StrFormat("%.2f", share));
      EXPECT_NEAR(share, 1, 0.25) << speed_mps << " " << fetches_m[i];
      ++i;
    }
    EXPECT_EQ(world.Sample(-300, 2000)->water().kind(), v1::WaterSample::KIND_UNSPECIFIED);
  }
}

TEST_F(CoastTest, ABreakwaterSheltersWhetherItIsASolidOrGround) {
  const auto floor = [](double, double) { return -15.0; };
  const auto mole = [](double x, double y) {
    return std::abs(x - 302) < 3 && std::abs(y - 400) < 200 ? 3.0 : -15.0;
  };
  const std::string ocean = "ocean: {swell: {height_m: 1, from_deg: 260}}";
  for (const bool solid : {true, false}) {
    Load(solid ? GridOf({800, 800}, 4, floor) : GridOf({800, 800}, 4, mole),
         solid ? "sea_level_m: 0, solids: [{box: {size_m: [2, 400, 18]}, position_m: [302, 400, "
                 "-6], rotation_deg: [0, 0, 10]}]"
               : "sea_level_m: 0",
         ocean);
    const std::vector<Record> records = Watch({{200, 400}, {380, 400}}, {40, 60});
    RecordProperty(solid ? "solid" : "ground",
                   absl::StrFormat("%.2f %.2f", records[0].height_m, records[1].height_m));
    EXPECT_GT(records[0].height_m, 2);
    EXPECT_LT(records[1].height_m, records[0].height_m / 3);
  }
  // A wind from the other side puts the lee on the other side.
  ASSERT_OK(world.Apply("commands {set_weather {weather {speed_mps: 15 from_deg: 90}}}"));
  ASSERT_OK(world.simulation().Repeat(world.simulation().tick() + 4000, {}));
  const std::vector<Record> records = Watch({{230, 400}, {400, 400}}, {40, 60});
  EXPECT_LT(records[0].height_m, records[1].height_m / 2);
}

TEST_F(CoastTest, ADykeOrAShutGateKeepsTheWavesOutAndAnOpenGateLetsThemIn) {
  const std::string polder = GridOf({512, 512}, 4, [](double x, double y) {
    const double out_m = std::max(std::abs(x - 256), std::abs(y - 256));
    if (out_m > 168) return -12;
    return out_m < 160 || (x < 256 && std::abs(y - 256) < 24) ? -4 : 4;
  });
  const auto load = [&](const std::string& water, int opening) {
    Load(polder, "sea_level_m: 0",
         absl::StrFormat("ocean: {resolution: 128, swell: {height_m: 1}}\nriver: {cell_m: 8, %s "
                         "gates: [{from_m: [92, 220], to_m: [92, 292], crest_m: 4, opening: %d}]}",
                         water, opening));
  };
  // A declared lake has the wind's waves, and other water none.
  for (const bool lake : {true, false}) {
    load(lake ? "lakes: [{position_m: [256, 256], level_m: -0.5}]," : "initial_level_m: -0.5,", 0);
    const std::vector<Record> records = Watch({{106, 256}, {106, 150}, {380, 256}}, {2, 10}, -0.5);
    EXPECT_LT(records[0].height_m, 0.05);
    EXPECT_LT(records[1].height_m, 0.05);
    EXPECT_EQ(records[2].height_m > 0.03, lake);
  }
  load("", 1);
  EXPECT_GT(Watch({{160, 256}}, {20, 10})[0].height_m, 0.8);
}

// A plane beach of 1 in 50, whose normal is 20 degrees off the grid.
class BeachTest : public CoastTest {
 protected:
  static constexpr double kNormalDeg = 20;

  static Vec2d Over(double depth_m) {
    const double out_m = 50 * depth_m;
    return {3800 - out_m * std::cos(kNormalDeg * M_PI / 180),
            3000 - out_m * std::sin(kNormalDeg * M_PI / 180)};
  }
  static double WaveNumber(double period_s, double depth_m) {
    double k = 0.1;
    for (int i = 0; i < 200; ++i) k *= 2 * M_PI / period_s / Dispersion(k, depth_m);
    return k;
  }
  void Load(double period_s, double slant_deg, double height_m) {
    CoastTest::Load(
        GridOf({5000, 5000}, 20,
               [](double x, double y) {
                 const double in_m = (x - 3800) * std::cos(kNormalDeg * M_PI / 180) +
                                     (y - 3000) * std::sin(kNormalDeg * M_PI / 180);
                 return std::max(in_m / 50, -60.0);
               }),
        "sea_level_m: 0",
        absl::StrFormat(
            "ocean: {weather: {speed_mps: 0}, swell: {height_m: %g, period_s: %g, from_deg: %g}}",
            height_m, period_s, 270 - kNormalDeg - slant_deg));
  }
};

TEST_F(BeachTest, ASwellGrowsByGreensLawAndBreaksAtTheEnd) {
  Load(12, 0, 0.3);
  const std::vector<Record> records = Watch({Over(6), Over(1.5)}, {5, 400}, 0, kNormalDeg);
  const double share = records[1].height_m / records[0].height_m / std::pow(6 / 1.5, 0.25);
  RecordProperty("of_greens", absl::StrFormat("%.2f", share));
  EXPECT_NEAR(share, 1, 0.15);
  WaterClient client(world, Over(1), 400);
  ASSERT_OK(client.Receive());
  EXPECT_LT(client.At(Over(3).x, Over(3).y, world.time_s()).shore.breaking, 0.01);
  EXPECT_GT(client.At(Over(0.6).x, Over(0.6).y, world.time_s()).shore.breaking, 0.5);
}

TEST_F(BeachTest, CrestsShortenAndTurnBySnellsLaw) {
  for (const auto& [period_s, slant_deg] : {std::pair(8.0, 30.0), {6.0, -45.0}}) {
    Load(period_s, slant_deg, 0.3);
    const double depths_m[] = {40, 8, 3};
    const std::vector<Record> records =
        Watch({Over(40), Over(8), Over(3)}, {10, 400}, 0, kNormalDeg);
    for (int i = 1; i < 3; ++i) {
      const double index = WaveNumber(period_s, depths_m[i]) / WaveNumber(period_s, 40);
      const double snell_deg = std::asin(std::sin(slant_deg * M_PI / 180) / index) * 180 / M_PI;
      const double found_deg = records[i].way_deg - kNormalDeg,
                   shorter = records[i].k / records[0].k;
      RecordProperty(
          absl::StrFormat("turn_%g_%g", period_s, depths_m[i]),
          absl::StrFormat("%.1f of %.1f, %.2f of %.2f", found_deg, snell_deg, shorter, index));
      EXPECT_NEAR(found_deg, snell_deg, 4);
      EXPECT_NEAR(shorter / index, 1, 0.15);
    }
  }
}

TEST_F(CoastTest, APierReflectsRipples) {
  const auto heights_m = [&](const char* solids, const char* stones) {
    Load(GridOf({128, 128}, 4, [](double, double) { return -10.0; }),
         absl::StrCat("sea_level_m: 0", solids),
         "ocean: {resolution: 64, weather: {speed_mps: 0}}\nripples: {}");
    for (const char* x = stones; *x != 0; x += 2) {
      EXPECT_OK(world.Apply(absl::StrFormat(
          "commands {set_water_emitter {kind: WATER_EMITTER_KIND_SPLASH position_m {x: %.2s y: 64} "
          "radius_m: 3 depth_m: 1}}",
          x)));
    }
    EXPECT_OK(world.Run(6));
    std::vector<double> line_m(40);
    for (int i = 0; i < 40; ++i) line_m[i] = world.Sample(40 + i, 64)->water().height_m();
    return line_m;
  };
  const std::vector<double> walled_m =
      heights_m(", solids: [{box: {size_m: [0.3, 128, 12]}, position_m: [64, 64, -4]}]", "52");
  const std::vector<double> mirrored_m = heights_m("", "5275");
  EXPECT_GT(std::ranges::max(walled_m), 0.02);
  for (int i = 0; i < 40; ++i) EXPECT_NEAR(walled_m[i], i < 24 ? mirrored_m[i] : 0, 2e-3) << i;
}

}  // namespace
}  // namespace leeward::testing
