// Water through libleeward and the `leeward` program, against the real server.
#include <thread>

#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include "tests/end_to_end/library_fixture.h"
#include "tests/support/files.h"

namespace leeward::testing {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;

constexpr char kOcean[] =
    "terrain: {procedural: {kind: island, size_m: 1024}}\nocean: {response_s: 4}\n";
constexpr char kPond[] = R"(
terrain: {procedural: {kind: flat, size_m: 128}}
river:
  cell_m: 4
  edges: closed
  gates: [{name: dam, from_m: [64, 0], to_m: [64, 128], crest_m: 5}]
  lakes: [{position_m: [10, 10], level_m: 3}]
ripples: {}
)";
constexpr LwPoint kFarOut{50'000, -20'000, 0};

LwWater Water(const lw::Client& client, const LwPoint& point, double time_s = LW_UNSET) {
  LwWater water{};
  EXPECT_LW(client.Water({&point, 1}, {&water, 1}, GameplayAt(time_s)));
  return water;
}

class WaterTest : public LibraryTest {
 protected:
  ProcessResult Cli(const std::string& line) const {
    return Program("leeward", line + " --server " + server->address());
  }

  lw::Client Join(const LwPoint& place, int32_t mode = LW_WATER_MODE_SURFACE,
                  const LwSpace* space = nullptr) const {
    LwClientOptions options = Options();
    options.space = space;
    options.lease_s = 1;
    lw::Client client = Open(options);
    LwInterest interest = lw_default_interest();
    interest.water_mode = mode;
    EXPECT_LW(client.SetInterest({&place, 1}, interest));
    const int wanted = mode == LW_WATER_MODE_SURFACE ? LW_SAMPLE_AGREED : 0;
    EXPECT_TRUE(WaitUntil([&] { return Water(client, place).flags == wanted; }));
    return client;
  }

  // The most by which the clients differ from the server along a line. The second is its largest
  // height.
  std::pair<double, double> Compare(std::span<const lw::Client> clients, const LwPoint& at) const {
    std::string line = "water --json";
    for (int i = -12; i <= 12; ++i)
      absl::StrAppendFormat(&line, " --at=%.2f,%.2f", at.x + 1.1 * i, at.y + 0.4 * i);
    const Json truth = Json::parse(Cli(line).output);
    double worst_m = 0, highest_m = -1e9;
    for (const lw::Client& client : clients) {
      EXPECT_TRUE(WaitUntil([&] { return client.Times().gameplay_s >= truth["time_s"]; }));
      for (const Json& sample : truth["samples"]) {
        const LwWater water =
            Water(client, {sample["at_m"][0], sample["at_m"][1], 0}, truth["time_s"]);
        worst_m = std::max(worst_m, std::abs(water.height - sample.value("height_m", 0.0)));
        highest_m = std::max(highest_m, water.height);
      }
    }
    return {worst_m, highest_m};
  }
};

TEST_F(WaterTest, TwoClientsAndTheServerHaveOneSwellAndOneWake) {
  Start(std::string(kOcean) + "ripples: {}");
  lw::Client clients[] = {Join(kFarOut), Join({kFarOut.x + 10, kFarOut.y, 0})};
  EXPECT_LT(Compare(clients, kFarOut).first, 0.01);
  const LwPoint beyond{kFarOut.x + 500, kFarOut.y, 0};
  EXPECT_EQ(Water(clients[0], beyond).flags, LW_SAMPLE_PARTIAL);

  LwCommand hull = lw_default_command(LW_COMMAND_SET_WATER_EMITTER);
  hull.name = "boat";
  hull.emitter = LW_WATER_EMITTER_HULL;
  hull.position = {kFarOut.x - 8, kFarOut.y, 0};
  hull.velocity = {6, 0, 0};
  hull.radius = 2;
  ASSERT_LW(clients[0].Send(hull));
  ASSERT_EQ(AwaitResult(clients[0]).status, LW_OK);
  // The lease is a second, so the library has renewed it by then.
  const double until_s = clients[0].Times().server_s + 2;
  ASSERT_TRUE(WaitUntil([&] { return clients[0].Times().server_s > until_s; }));
  EXPECT_EQ(Emitters(), 1);
  EXPECT_GT(server->Metric("leeward_layer_awake_cells"), 1000);
  EXPECT_LT(Compare(clients, kFarOut).first, 0.02);
  clients[0].Close();
  EXPECT_TRUE(WaitUntil([&] { return Emitters() == 0; }));
}

TEST_F(WaterTest, ARestartInAChangeOfWeatherDoesNotMoveTheSwell) {
  server.emplace(kOcean, std::vector<std::string>{"--threads", "1", "--state", "{folder}/state"});
  const lw::Client client = Join(kFarOut);
  const double calm_m = server->Metric("leeward_layer_wave_height_meters");
  ASSERT_EQ(Cli("inject weather --speed 20 --ramp 30").exit_code, 0);
  ASSERT_EQ(Cli("checkpoint").exit_code, 0);
  ASSERT_TRUE(WaitUntil(
      [&] { return server->Metric("leeward_layer_wave_height_meters") > 1.05 * calm_m; }));
  const uint64_t epoch = client.Stats().epoch;

  // All through, what was foreseen comes true.
  std::atomic<bool> done = false;
  double worst_m = 0;
  int checks = 0;
  std::thread watcher([&] {
    for (; !done; ++checks) {
      const double time_s = client.Times().server_s + 0.2,
                   foreseen_m = Water(client, kFarOut, time_s).height;
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      worst_m = std::max(worst_m, std::abs(Water(client, kFarOut, time_s).height - foreseen_m));
    }
  });
  server->Restart();
  EXPECT_TRUE(WaitUntil([&] {
    return client.Stats().epoch != epoch && Water(client, kFarOut).flags == LW_SAMPLE_AGREED;
  }));
  EXPECT_LT(Compare({&client, 1}, kFarOut).first, 0.01);
  done = true;
  watcher.join();
  EXPECT_GT(checks, 0);
  EXPECT_LT(worst_m, 0.01);
}

TEST_F(WaterTest, TexturesShowTheQueriedSurfaceInAnEnginesSpace) {
  Start(kOcean);
  LwSpace space = lw_default_space(LW_AXES_UNREAL);
  space.origin_m = {kFarOut.x, kFarOut.y, 2};
  const lw::Client client = Join({}, LW_WATER_MODE_SURFACE, &space), plain = Join(kFarOut);
  LwOcean ocean{};
  ASSERT_LW(client.FillOceanTextures(ocean));
  const size_t side = ocean.resolution, floats = 12 * side * side;
  std::vector<float> texels(ocean.cascades * floats);
  EXPECT_EQ(client.FillOceanTextures(ocean, std::span(texels).first(9)), LW_INVALID_ARGUMENT);
  const double time_s = client.Times().sample_s;
  ASSERT_LW(client.FillOceanTextures(ocean, texels, GameplayAt(time_s)));
  EXPECT_EQ(ocean.sea_level, -200);
  EXPECT_NEAR(ocean.significant_height_m, 2.15, 0.1);

  // As a GPU samples, 3 m east and 7 m north of the game's zero.
  double shift_m[3] = {};
  for (size_t cascade = 0; cascade < ocean.cascades; ++cascade) {
    const double x =
        (3 / ocean.size_m[cascade] + ocean.offset[cascade][0]) * ocean.resolution - 0.5;
    const double y =
        (7 / ocean.size_m[cascade] + ocean.offset[cascade][1]) * ocean.resolution - 0.5;
    for (const size_t row : {static_cast<size_t>(y), static_cast<size_t>(y) + 1}) {
      for (const size_t column : {static_cast<size_t>(x), static_cast<size_t>(x) + 1}) {
        const double weight = (1 - std::abs(x - column)) * (1 - std::abs(y - row));
        for (int axis = 0; axis < 3; ++axis)
          shift_m[axis] +=
              weight * texels[cascade * floats + 4 * (row % side * side + column % side) + axis];
      }
    }
  }
  const LwWater water = Water(client, {100 * (3 + shift_m[0]), -100 * (7 + shift_m[1]), 0}, time_s);
  // Five times the height of the waves that queries leave out.
  EXPECT_NEAR(water.height, ocean.sea_level + 100 * shift_m[2], 3.5);
  const LwWater same =
      Water(plain, {kFarOut.x + 3 + shift_m[0], kFarOut.y + 7 + shift_m[1], 0}, time_s);
  EXPECT_NEAR(water.normal.y, -same.normal.y, 1e-3);
  EXPECT_NEAR(water.velocity.y, -100 * same.velocity.y, 0.1);
  EXPECT_NEAR(water.depth, 100 * same.depth, 0.1);
}

TEST_F(WaterTest, AThinClientGetsTilesAndOthersAlmostNothing) {
  Start(kOcean);
  const lw::Client thin = Join(kFarOut, LW_WATER_MODE_TILES);
  EXPECT_LT(Compare({&thin, 1}, kFarOut).first, 0.3);
  const lw::Client whole = Join(kFarOut);
  // By then it has the sea floor.
  ASSERT_TRUE(WaitUntil([&] { return whole.Stats().frames > 10; }));
  const LwStats first = whole.Stats();
  ASSERT_TRUE(WaitUntil([&] { return whole.Stats().frames > first.frames + 10; }));
  const LwStats last = whole.Stats();
  // An empty frame's epoch, tick, times and checksum.
  EXPECT_LT((last.bytes_received - first.bytes_received) / (last.frames - first.frames), 40);
}

TEST_F(WaterTest, TheSeaRisesForEveryoneAndAnIslandSheltersItsLee) {
  Start(kOcean);
  const LwSpace unreal = lw_default_space(LW_AXES_UNREAL);
  const LwPoint places[] = {{20, 512, 0}, {1004, 512, 0}};
  lw::Client windward = Join(places[0]), lee = Join(places[1]),
             engine = Join({}, LW_WATER_MODE_SURFACE, &unreal);
  LwShore shores[2];
  ASSERT_LW(windward.Shore({places, 1}, {shores, 1}));
  ASSERT_LW(lee.Shore({places + 1, 1}, {shores + 1, 1}));
  EXPECT_NEAR(shores[0].significant_height_m, 2.1, 0.2);
  EXPECT_LT(shores[1].significant_height_m, shores[0].significant_height_m / 2);

  LwCommand raise = lw_default_command(LW_COMMAND_SET_SEA_LEVEL);
  raise.position = {0, 0, 150};
  raise.ramp_s = 2;
  ASSERT_LW(engine.Send(raise));
  ASSERT_EQ(AwaitResult(engine).status, LW_OK);
  LwOcean ocean{};
  ASSERT_TRUE(
      WaitUntil([&] { return lee.FillOceanTextures(ocean) == LW_OK && ocean.sea_level > 0.1; }));
  EXPECT_LT(Compare({&lee, 1}, places[1]).first, 0.01);
  ASSERT_TRUE(WaitUntil([&] { return server->Metric("leeward_layer_sea_level_meters") == 1.5; }));
  EXPECT_THAT(Cli("inject sea-level --level 50").errors, HasSubstr("level_m is 50"));
}

// It sails 2 km up an island's windward shore in quick hops. The figure is for 10 m/s.
TEST_F(WaterTest, ACoastCostsASailorLittle) {
  Start(
      "terrain: {procedural: {kind: island, seed: 7, size_m: 4096}}\nocean: {swell: {height_m: "
      "1}}");
  LwPoint place{400, 1000, 0};
  lw::Client client = Join(place);
  const auto after_frames = [&](uint64_t count) {
    const uint64_t first = client.Stats().frames;
    EXPECT_TRUE(WaitUntil([&] { return client.Stats().frames >= first + count; }));
    return client.Stats();
  };
  const LwStats joined = after_frames(40), still = after_frames(5);
  const double frame_bytes =
      1.0 * (still.bytes_received - joined.bytes_received) / (still.frames - joined.frames);
  ASSERT_LT(frame_bytes, 40);
  for (int hop = 0; hop < 25; ++hop) {
    place.y += 80;
    ASSERT_LW(client.SetInterest({&place, 1}));
    after_frames(3);
    ASSERT_TRUE(WaitUntil([&] { return Water(client, place).flags == LW_SAMPLE_AGREED; }));
  }
  const LwStats last = after_frames(10);
  const double bytes = 1.0 * (last.bytes_received - still.bytes_received) -
                       frame_bytes * (last.frames - still.frames);
  RecordProperty("kbps", absl::StrFormat("%.2f", 8 * bytes / 200'000));
  EXPECT_LT(8 * bytes / 200'000, 2);
}

TEST_F(WaterTest, AGateFloodsThePlainForEveryoneAndAHullFeelsIt) {
  Start(kPond);
  const LwSpace unity = lw_default_space(LW_AXES_UNITY);
  lw::Client client = Join({64, 0, 64}, LW_WATER_MODE_SURFACE, &unity);
  EXPECT_EQ(Water(client, {80, 0, 64}).kind, LW_WATER_NONE);
  EXPECT_NEAR(Water(client, {40, 0, 64}).height, 3, 0.01);

  // Half under, and 2 m east of the centre of mass.
  const LwHullProbe probe{{42, 3, 64}, 2, 1, 1, 1, 1};
  LwHull hull = lw_default_hull();
  hull.centre_of_mass = {40, 3, 64};
  LwHullLoad load{};
  ASSERT_LW(client.LoadHull({&probe, 1}, hull, load));
  EXPECT_NEAR(load.force_n.y, 9810, 200);
  EXPECT_NEAR(load.torque_nm.z, 2 * load.force_n.y, 1);
  hull.velocity.x = NAN;
  EXPECT_EQ(client.LoadHull({&probe, 1}, hull, load), LW_INVALID_ARGUMENT);

  LwCommand gate = lw_default_command(LW_COMMAND_SET_GATE);
  gate.name = "dam";
  gate.opening = 1;
  ASSERT_LW(client.Send(gate));
  ASSERT_EQ(AwaitResult(client).status, LW_OK);
  ASSERT_TRUE(WaitUntil([&] { return Water(client, {80, 0, 64}).depth > 0.3; }));
  EXPECT_GT(Water(client, {80, 0, 64}).velocity.x, 2);
  EXPECT_EQ(Json::parse(Cli("water --json --at 80,64").output)["samples"][0]["kind"], "river");
}

TEST_F(WaterTest, TheProgramCommandsPlotsAndSaysWhatAWorldLacks) {
  Start(kPond);
  for (const char* line :
       {"inject pour --at 30,110 --volume 50 --radius 6", "inject source --at 40,30 --discharge 2",
        "inject current --at 20,20 --velocity 1,0", "inject hull --at 20,60 --velocity 2,0",
        "inject splash --at 30,90 --radius 3", "inject rain --rate 10",
        "inject remove-water --name source"}) {
    EXPECT_EQ(Cli(line).exit_code, 0) << line;
  }
  EXPECT_TRUE(WaitUntil([&] { return Emitters() == 2; }));
  for (const char* show : {"depth", "waves"}) {
    const Json plot =
        Json::parse(Cli(absl::StrFormat("plot --json --width 400 --show %s --out %s/map.png", show,
                                        server->folder().path().string()))
                        .output);
    // The dam holds all of it in one half.
    EXPECT_NEAR(plot.value("wet_samples", 0.0) / plot.value("samples", 1.0), 0.5, 0.03);
  }
  EXPECT_THAT(Cli("water --at 20,100 --watch 0").output, HasSubstr("river"));
  EXPECT_THAT(Cli("worlds").output, HasSubstr("river    up to 1024 cells of 4 m"));
  EXPECT_THAT(Cli("sample --at 1,1,1").errors, HasSubstr("has no wind"));
  EXPECT_THAT(Cli("inject fan --at 1,1,1").errors, HasSubstr("the key wind"));
  EXPECT_THAT(Cli("inject gate --name x --opening 1").errors, HasSubstr("it has: dam"));
}

TEST_F(WaterTest, TheExampleBoatFloatsAtItsDraftAndGetsUnderWay) {
  Start(std::string(kOcean) + "ripples: {}");
  const ProcessResult boat = Program("leeward-boat", server->address() + " 6 -500 -500");
  ASSERT_EQ(boat.exit_code, 0) << boat.errors;
  const std::vector<std::string> lines = absl::StrSplit(boat.output, '\n', absl::SkipEmpty());
  ASSERT_EQ(lines.size(), 12);
  double draft_m = 0;
  for (const std::string& line : lines)
    draft_m += std::stod(line.substr(line.find("draft ") + 6)) / 12;
  // 4 t on 6 x 2.4 m, with the waves' heaving in twelve samples.
  EXPECT_NEAR(draft_m, 0.27, 0.08);
  EXPECT_GT(std::stod(lines.back().substr(lines.back().rfind("; ") + 2)), 1.5);
  EXPECT_GT(server->Metric("leeward_layer_awake_cells"), 0);
}

}  // namespace
}  // namespace leeward::testing
