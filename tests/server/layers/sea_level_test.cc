// Where the sea is, and what follows it as it rises and falls.
#include <absl/strings/str_format.h>
#include <gtest/gtest.h>

#include "tests/scenes/water_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

constexpr char kCalm[] = "ocean: {resolution: 64, weather: {speed_mps: 0}%s}\n";

class SeaLevelTest : public ::testing::Test {
 protected:
  // A sea 8 m deep, and a square of low land in it, 96 m wide. The dyke around that is 1.5 m high,
  // and may have a gap in the west.
  std::string Polder(double floor_m, bool gap, const std::string& more = "") const {
    const std::string grid = GridOf({256, 256}, 4, [&](double x, double y) {
      const double out_m = std::max(std::abs(x - 128), std::abs(y - 128));
      if (out_m < 48) return floor_m;
      return out_m > 56 ? -8.0 : gap && x < 128 && std::abs(y - 128) < 8 ? floor_m : 1.5;
    });
    return absl::StrFormat("terrain: {file: '%s', sea_level_m: 0%s}\n",
                           folder_.Write("polder.asc", grid).string(), more);
  }
  std::string Ground(const std::function<double(double, double)>& height_at) const {
    return absl::StrFormat("terrain: {file: '%s', sea_level_m: 0}\n",
                           folder_.Write("ground.asc", GridOf({256, 128}, 4, height_at)).string());
  }
  static std::string Gate(double opening) {
    return absl::StrFormat(
        "river: {gates: [{name: sluice, from_m: [76, 112], to_m: [76, 144], crest_m: 1.5, opening: "
        "%g}]}\n",
        opening);
  }

  // As a client has it, which must be as the server does.
  WaterPoint WaterAt(double x_m, double y_m) {
    WaterClient client(world, {x_m, y_m}, 20);
    for (int frame = 0; frame < 2; ++frame) {
      EXPECT_OK(world.Run(0.1));
      EXPECT_OK(client.Receive());
    }
    const WaterReading reading = client.At(x_m, y_m, world.time_s());
    EXPECT_TRUE(reading.agreed);
    EXPECT_NEAR(reading.water.height_m, world.Sample(x_m, y_m)->water().height_m(), 0.01);
    return reading.water;
  }
  double Drift() {
    const LayerLedger ledger = world.layer("river").Audit();
    return std::abs(ledger.initial + ledger.injected - ledger.drained - ledger.current) /
           ledger.current;
  }

  WetWorld world;

 private:
  ScratchFolder folder_;
};

TEST_F(SeaLevelTest, LandBehindADykeIsDryUntilTheGateOpens) {
  for (const double floor_m : {-1.0, -3.0}) {
    ASSERT_OK(world.Load(Polder(floor_m, true) + Gate(0) + absl::StrFormat(kCalm, "")));
    ASSERT_OK(world.Run(20));
    EXPECT_EQ(WaterAt(128, 128).kind, WaterKind::kNone);
    EXPECT_EQ(WaterAt(82, 128).kind, WaterKind::kNone);
    EXPECT_EQ(WaterAt(40, 128).kind, WaterKind::kSea);
    ASSERT_OK(world.Apply("commands {set_gate {name: 'sluice' opening: 1}}"));
    ASSERT_OK(world.Run(3));
    EXPECT_EQ(WaterAt(170, 128).kind, WaterKind::kNone);
    ASSERT_OK(world.Run(1200));
    EXPECT_NEAR(WaterAt(170, 128).depth_m, -floor_m, 0.05);
    EXPECT_LT(Drift(), 1e-5);
  }
}

TEST_F(SeaLevelTest, AGateThatStartsOpenHasLetItInAndAWallKeepsItOut) {
  ASSERT_OK(world.Load(Polder(-3, true) + Gate(1)));
  EXPECT_NEAR(WaterAt(128, 128).depth_m, 3, 0.01);
  const std::string ocean = absl::StrFormat(kCalm, "");
  ASSERT_OK(world.Load(Polder(-3, true) + ocean));
  EXPECT_EQ(WaterAt(128, 128).kind, WaterKind::kSea);
  ASSERT_OK(world.Load(
      Polder(-3, true, ", solids: [{box: {size_m: [0.5, 32, 5]}, position_m: [76, 128, -1]}]") +
      ocean));
  EXPECT_EQ(WaterAt(128, 128).kind, WaterKind::kNone);
  // Named places take the place of the edges.
  ASSERT_OK(world.Load(Polder(-3, false, ", sea_from_m: [[128, 128]]") + ocean));
  EXPECT_EQ(WaterAt(128, 128).kind, WaterKind::kSea);
  EXPECT_EQ(WaterAt(20, 128).kind, WaterKind::kNone);
  EXPECT_THAT(world.Load(Polder(-3, false, ", sea_from_m: [[76, 128]]") + ocean),
              FailsWith("terrain.sea_from_m[0] is on ground at 1.50 m"));
}

TEST_F(SeaLevelTest, ATideFillsAndEmptiesABasin) {
  ASSERT_OK(world.Load(Polder(-1.2, true) + "river: {}\n" +
                       absl::StrFormat(kCalm, ", tide: {range_m: 1.6, period_s: 16000}")));
  const auto volume_m3 = [&] { return world.layer("river").Audit().current; };
  const double mean_m3 = volume_m3(), area_m2 = mean_m3 / 1.2;
  double worst = 0;
  for (const double level_m : {0.8, 0.0, -0.8, 0.0}) {
    ASSERT_OK(world.Run(3999.6));
    EXPECT_NEAR(WaterAt(30, 30).height_m, level_m, 0.01);
    // Friction holds the last of the ebb back.
    EXPECT_NEAR(WaterAt(150, 128).height_m, level_m, 0.1);
    EXPECT_NEAR((volume_m3() - mean_m3) / area_m2, level_m, 0.1);
    worst = std::max(worst, Drift());
  }
  RecordProperty("drift", absl::StrFormat("%.1g", worst));
  EXPECT_LT(worst, 1e-5);
}

TEST_F(SeaLevelTest, ASeaWithNoDeepWaterEbbsAndFlows) {
  const auto beach = [](double x, double) { return std::max(-3.0, (x - 150) / 30); };
  const auto bowl = [](double x, double y) { return std::hypot(x - 50, y - 64) / 15 - 3; };
  // A shallow bay, which joins the deep sea only past the edge.
  const auto bay = [](double x, double) { return x > 200 ? -9 : x > 100 ? 3 : x / 30 - 2.5; };
  for (const auto ground : {+beach, +bowl, +bay}) {
    ASSERT_OK(world.Load(Ground(ground) + "river: {}\n" +
                         absl::StrFormat(kCalm, ", tide: {range_m: 2.4, period_s: 800}")));
    ASSERT_OK(world.Run(200));
    EXPECT_NEAR(WaterAt(20, 64).height_m, 1.2, 0.1);
    ASSERT_OK(world.Run(400));
    EXPECT_NEAR(WaterAt(30, 64).height_m, -1.2, 0.1);
    EXPECT_LT(Drift(), 1e-5);
  }
}

TEST_F(SeaLevelTest, TheTideStaysOutOfLandBehindADykeThatCrossesTheMap) {
  const auto coast = [](double x, double) {
    return x < 100 ? std::max(-8.0, (x - 100) / 10) : x < 116 ? 4 : 0.5;
  };
  for (const std::string river : {"", "river: {}\n"}) {
    ASSERT_OK(world.Load(Ground(coast) + river +
                         absl::StrFormat(kCalm, ", tide: {range_m: 2, period_s: 400}")));
    ASSERT_OK(world.Run(100));
    EXPECT_NEAR(WaterAt(40, 64).height_m, 1, 0.01);
    EXPECT_EQ(WaterAt(130, 64).kind, WaterKind::kNone);
    EXPECT_EQ(WaterAt(250, 64).kind, WaterKind::kNone);
  }
}

TEST_F(SeaLevelTest, ALagoonLagsTheTideByWhatItsInletPasses) {
  const auto lagoon = [](double x, double y) {
    if (x < 40) return -8.0;
    if (x < 80) return std::abs(y - 64) < 4 ? -1.5 : 4;
    return x < 240 && std::abs(y - 64) < 56 ? -1.5 : 4;
  };
  ASSERT_OK(world.Load(Ground(lagoon) + "river: {}\n" +
                       absl::StrFormat(kCalm, ", tide: {range_m: 2, period_s: 600}")));
  const double mean_m3 = world.layer("river").Audit().current;
  ASSERT_OK(world.Run(150));
  EXPECT_NEAR(WaterAt(20, 64).height_m, 1, 0.01);
  const double rise_m = (world.layer("river").Audit().current - mean_m3) / (mean_m3 / 1.5);
  EXPECT_LT(rise_m, 0.5);
  EXPECT_NEAR(WaterAt(170, 64).height_m, rise_m, 0.05);
}

TEST_F(SeaLevelTest, ARaisedSeaDoesNotRunOffTheEdge) {
  const auto tilted = [](double x, double y) { return std::max(-8.0, (x - 100) / 30 + y / 250); };
  ASSERT_OK(world.Load(Ground(tilted) + "river: {}\n" + absl::StrFormat(kCalm, "")));
  ASSERT_OK(world.Apply("commands {set_sea_level {level_m: 2 ramp_s: 200}}"));
  ASSERT_OK(world.Run(900));
  EXPECT_NEAR(WaterAt(130, 6).height_m, 2, 0.02);
  EXPECT_LT(std::abs(WaterAt(130, 6).velocity_mps.y), 0.03);
}

TEST_F(SeaLevelTest, ARaisedSeaOvertopsTheDykeAndARiverKeepsTheFlood) {
  for (const std::string river : {"", "river: {}\n"}) {
    ASSERT_OK(world.Load(Polder(-1, false) + river + absl::StrFormat(kCalm, "")));
    ASSERT_OK(world.Apply("commands {set_sea_level {level_m: 2 ramp_s: 100}}"));
    ASSERT_OK(world.Run(53.8));
    EXPECT_NEAR(WaterAt(30, 30).height_m, 1, 0.01);
    EXPECT_EQ(WaterAt(128, 128).kind, WaterKind::kNone);
    ASSERT_OK(world.Run(600));
    EXPECT_NEAR(WaterAt(128, 128).height_m, 2, 0.05);
    if (river.empty()) continue;
    ASSERT_OK(world.Apply("commands {set_sea_level {level_m: -4}}"));
    ASSERT_OK(world.Run(900));
    EXPECT_NEAR(WaterAt(30, 30).height_m, -4, 0.01);
    EXPECT_NEAR(WaterAt(128, 128).height_m, 1.5, 0.05);
    EXPECT_LT(Drift(), 1e-5);
  }
}

TEST_F(SeaLevelTest, ACheckpointKeepsTheRampAndTheTideToTheSameBits) {
  const std::string yaml = Polder(-1.2, true) + "river: {}\nripples: {}\n" +
                           absl::StrFormat(kCalm, ", tide: {range_m: 1, period_s: 200}");
  ASSERT_OK(world.Load(yaml));
  ASSERT_OK(world.Apply("commands {set_sea_level {level_m: 0.5 ramp_s: 20}}"));
  ASSERT_OK(world.Run(10.35));
  const Snapshot saved = world.Save();
  WetWorld resumed;
  ASSERT_OK(resumed.Load(yaml, world.time_s(), &saved));
  ASSERT_OK(world.Run(39.65));
  ASSERT_OK(resumed.Run(39.65));
  EXPECT_EQ(world.Save().Hash(), resumed.Save().Hash());
  EXPECT_NEAR(resumed.layer("ocean").stats().figure("sea_level_m"), 1, 1e-6);
}

TEST_F(SeaLevelTest, AMistakeIsNamed) {
  EXPECT_THAT(world.Load(Polder(-1, false) + "ocean: {tide: {range_m: 99}}"),
              FailsWith("ocean.tide.range_m is 99"));
  EXPECT_THAT(world.Load(Polder(-1, false) + "ocean: {tide: {period_s: 1}}"),
              FailsWith("ocean.tide.period_s is 1"));
  ASSERT_OK(world.Load(Polder(-1, false) + absl::StrFormat(kCalm, "")));
  for (const auto& [fields, message] : {std::pair("", "level_m is unset"),
                                        {"level_m: 21", "level_m is 21"},
                                        {"level_m: nan", "level_m is nan"},
                                        {"level_m: 1 ramp_s: -1", "ramp_s is -1"}}) {
    EXPECT_THAT(world.Apply(absl::StrFormat("commands {set_sea_level {%s}}", fields)),
                FailsWith(message));
  }
}

}  // namespace
}  // namespace leeward::testing
