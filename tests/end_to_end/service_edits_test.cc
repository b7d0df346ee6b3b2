// A real server's world changes while it runs: by command, by UpdateWorld and by its files.
#include <future>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <nlohmann/json.hpp>

#include "tests/end_to_end/library_fixture.h"
#include "tests/end_to_end/service_caller.h"

namespace leeward::testing {
namespace {

using absl::StatusCode;
using absl::StrCat;
using ::testing::HasSubstr;
namespace fs = std::filesystem;

constexpr char kVillage[] = R"(
terrain:
  procedural: {kind: flat, size_m: 256}
  spacing_m: 4
  solids: [{name: house, box: {size_m: [32, 32, 32]}, position_m: [128, 128, 16]}]
wind: {cell_m: 8, ceiling_m: 128, spin_up: false, inflow: {speed_mps: 8, from_deg: 270}}
river: {cell_m: 4, edges: closed}
volume_limits: {}
)";
constexpr LwPoint kInHouse{128, 128, 16};

class EditsTest : public LibraryTest {
 protected:
  void Serve(const std::string& world, std::vector<std::string> flags = {}) {
    flags.insert(flags.end(), {"--state", "{folder}/state", "--threads", "1"});
    server.emplace(world, std::move(flags));
  }
  absl::StatusOr<v1::ApplyCommandsResponse> Send(const std::string& action) const {
    return Call(server->address(), &Stub::ApplyCommands,
                StrCat("batch {commands {id: 1 ", action, "}}"));
  }
  v1::DescribeWorldResponse Described() const {
    return Call(server->address(), &Stub::DescribeWorld, "").value();
  }
  v1::SampleResponse At(const LwPoint& at) const {
    return Call(server->address(), &Stub::Sample,
                StrCat("volumes: true points_m {x: ", at.x, " y: ", at.y, " z: ", at.z, "}"))
        .value();
  }
  bool IsSolid(const LwPoint& at) const { return At(at).samples(0).wind().solid(); }
  ProcessResult Cli(const std::string& line) const {
    return Program("leeward", line + " --server " + server->address());
  }
  bool Logs(const std::string& text) const {
    return WaitUntil([&] { return server->log().find(text) != std::string::npos; });
  }
  std::vector<fs::path> StateFiles(const std::string& extension) const {
    std::vector<fs::path> files;
    for (const auto& entry : fs::directory_iterator(server->folder().path() / "state/world-test")) {
      if (entry.path().extension() == extension) files.push_back(entry.path());
    }
    return files;
  }
};

TEST_F(EditsTest, ReachClientsBehindARelayWithNoReconnectAndReplay) {
  Serve(kVillage, {"--command-log", "--checkpoint-s", "0.5"});
  const ServerProcess relay(ServerProcess::Upstream{server->address()}, {});
  LwClientOptions options = Options();
  options.address = relay.address().c_str();
  lw::Client client = JoinAt({128, 128, 40}, options);
  ASSERT_TRUE(WaitUntil([&] { return Velocity(client, kInHouse).info.source == LW_SOURCE_SOLID; }));
  const std::string first_hash = Described().info().terrain().hash();

  LwCommand edits[] = {lw_default_command(LW_COMMAND_REMOVE_SOLID),
                       lw_default_command(LW_COMMAND_ADD_SOLID),
                       lw_default_command(LW_COMMAND_DIG_TERRAIN)};
  edits[0].name = "house";
  edits[1].name = "tower";
  edits[1].shape = LW_SHAPE_BOX;
  edits[1].box_size = {24, 24, 90};
  edits[1].position = {132, 180, 45};
  edits[2].position = {128, 76, 0};
  edits[2].radius = 28;
  edits[2].depth = -30;
  ASSERT_LW(client.Send(edits));
  const LwResult result = AwaitResult(client);
  ASSERT_EQ(result.status, LW_OK) << result.message;
  LwSampleOptions above = lw_default_sample_options();
  above.above_ground = true;
  EXPECT_TRUE(WaitUntil([&] {
    return Velocity(client, kInHouse).velocity.x > 3 &&
           Velocity(client, {132, 180, 70}).info.source == LW_SOURCE_SOLID &&
           Velocity(client, {128, 76, 10}).info.source == LW_SOURCE_SOLID &&
           Velocity(client, {128, 76, 10}, above).velocity.x > 3;
  }));
  EXPECT_EQ(client.Stats().reconnects, 0);

  const std::string hash = Described().info().terrain().hash();
  const auto change = Call(relay.address(), &Stub::GetGeometry,
                           StrCat("hash: '", hash, "' since: '", first_hash, "'"));
  ASSERT_OK(change);
  EXPECT_TRUE(change->is_change());
  EXPECT_THAT(change->removed_solids(), ::testing::Contains("house"));
  ASSERT_EQ(change->solids_size(), 1);
  EXPECT_EQ(change->solids(0).name(), "tower");
  EXPECT_LT(change->heights_m().values_size(), 20 * 20);
  EXPECT_EQ(std::ranges::max(change->heights_m().values()), 30);

  ASSERT_EQ(Cli("inject move-solid --name tower --at 60,60,45 --rotation 0,0,30").exit_code, 0);
  ASSERT_EQ(Cli("inject terrain --at 200,200 --to 220,180 --radius 12 --lower 4").exit_code, 0);
  ASSERT_EQ(server->Stop(), 0);
  const ProcessResult replay = Program(
      "leeward-server", "replay --json --cache " + (server->folder().path() / "cache").string() +
                            " " + StateFiles(".commands").at(0).string());
  ASSERT_EQ(replay.exit_code, 0) << replay.errors;
  EXPECT_EQ(nlohmann::json::parse(replay.output)["commands"], 5);
  server->Restart();
  EXPECT_TRUE(IsSolid({60, 60, 70}));
  EXPECT_FALSE(IsSolid(kInHouse));
}

TEST_F(EditsTest, PastALimitAreRefusedWithIt) {
  Serve(kVillage, {"--max-edit-rate", "0.4", "--max-edit-m", "100"});
  const std::string hash = Described().info().terrain().hash();
  const auto dig = [&](int x_m, int radius_m) {
    return Send(StrCat("edit_terrain {position_m {x: ", x_m, " y: 50} radius_m: ", radius_m,
                       " lower_m: 1}"));
  };
  EXPECT_THAT(dig(900, 10), FailsAs(StatusCode::kOutOfRange, "256"));
  EXPECT_THAT(dig(50, 60), FailsWith("--max-edit-m"));
  EXPECT_THAT(Send("add_solid {name: 'a' mesh: '/etc/hostname' position_m {x: 9 y: 9}}"),
              FailsAs(StatusCode::kPermissionDenied, "--assets"));
  EXPECT_EQ(Described().info().terrain().hash(), hash);
  const std::string three =
      "commands {id: 1 remove_solid {name: 'house'}} commands {id: 2 remove_solid {name: 'a'}} "
      "commands {id: 3 remove_solid {name: 'b'}}";
  EXPECT_THAT(Call(server->address(), &Stub::ApplyCommands, "batch {" + three + "}"),
              FailsAs(StatusCode::kResourceExhausted, "0.4 edits a second"));
  EXPECT_TRUE(IsSolid(kInHouse));
  EXPECT_OK(dig(50, 10));
}

TEST_F(EditsTest, ASavedFileIsTakenAndOneWithAnErrorChangesNothing) {
  Serve(kVillage, {"--watch"});
  lw::Client client = JoinAt({128, 128, 40});
  ASSERT_OK(
      Send("set_water_emitter {kind: WATER_EMITTER_KIND_POUR position_m {x: 50 y: 50} radius_m: 30 "
           "volume_m3: 30000}"));
  ASSERT_OK(Send("set_weather {weather {from_deg: 180} ramp_s: 0}"));
  ASSERT_OK(Send("add_solid {name: 'rock' sphere {radius_m: 20} position_m {x: 40 y: 200}}"));
  const auto save = [&](const std::string& from, const std::string& to) {
    server->folder().Write("test.yaml", absl::StrReplaceAll(kVillage, {{from, to}}));
  };
  const uint64_t epoch = Described().info().epoch();

  save("[128, 128, 16]", "[200, 128, 16]");
  ASSERT_TRUE(WaitUntil([&] { return IsSolid({200, 128, 16}); }));
  EXPECT_FALSE(IsSolid(kInHouse));
  EXPECT_EQ(Described().description().terrain().solids(0).position_m().x(), 200);
  save("cell_m: 8", "cel_m: 8");
  ASSERT_TRUE(Logs("cel_m"));
  save("cell_m: 8", "cell_m: -8");
  ASSERT_TRUE(Logs("cell_m is -8"));
  EXPECT_TRUE(IsSolid({200, 128, 16}));
  EXPECT_EQ(Described().info().epoch(), epoch);
  EXPECT_EQ(client.Stats().reconnects, 0);

  const uint64_t tick = Described().tick();
  save("cell_m: 8", "cell_m: 16");
  ASSERT_TRUE(WaitUntil([&] { return client.Stats().reconnects == 1; }));
  EXPECT_EQ(Described().description().wind().cell_m(), 16);
  EXPECT_GE(Described().tick(), tick);
  EXPECT_TRUE(IsSolid({40, 200, 4}));
  EXPECT_GT(At({60, 20, 60}).samples(0).wind().velocity_mps().y(), 5);
  EXPECT_GT(At({50, 50, 60}).samples(0).water().depth_m(), 0.1);
}

TEST_F(EditsTest, TheClientCreatesAndUpdatesAWorldFromYamlAndAHeightmapIsWatched) {
  const ScratchFolder assets;
  const auto ground = [&](int height_m) {
    return assets.Write("ground.asc",
                        StrCat("ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 64\n",
                               absl::StrReplaceAll("H H H H", {{"H", StrCat(height_m)}})));
  };
  const std::string wind = "\nwind: {cell_m: 16, spin_up: false}\n";
  Serve(StrCat("terrain: {file: '", ground(0).string(), "'}", wind),
        {"--watch", "--assets", assets.path()});
  ground(9);
  EXPECT_TRUE(Logs("has taken its new description"));
  EXPECT_EQ(Described().info().terrain().max_m().z(), 9);

  const std::string file = assets.Write("arena.yaml", "terrain: {file: ground.asc}" + wind);
  ASSERT_EQ(Cli("create " + file).exit_code, 0);
  assets.Write("arena.yaml", "terrain: {file: ground.asc}" + wind + "river: {cell_m: 8}");
  const ProcessResult updated = Cli("update " + file);
  EXPECT_THAT(updated.output, HasSubstr("the river layer is new")) << updated.errors;
  assets.Write("arena.yaml", "terrain: {file: ../ground.asc}" + wind);
  EXPECT_THAT(Cli("update " + file).errors, HasSubstr("--assets"));
  assets.Write("arena.yaml", "terrain: {file: ground.asc}\nwnd: {}");
  EXPECT_THAT(Cli("update " + file).errors, HasSubstr("arena.yaml: line 2"));
  EXPECT_TRUE(
      Call(server->address(), &Stub::DescribeWorld, "world: 'arena'")->description().has_river());
}

TEST_F(EditsTest, TheWorldTicksOnWhileALargeVolumeIsMadeAndNamesItWhenItLags) {
  Serve(kVillage);
  const uint64_t first = At(kInHouse).tick();
  std::future<absl::StatusOr<v1::ApplyCommandsResponse>> made = std::async(std::launch::async, [&] {
    return Send(
        "create_volume {name: 'ocean' position_m {x: 50 y: 200} size_m {x: 12 y: 12 z: 12} cell_m: "
        "0.125 walls: WALLS_TANK liquid {} "
        "emitters {kind: KIND_LIQUID once: true position_m {x: -2 z: 4} shape {box {size_m {x: 8 "
        "y: 12 z: 8}}}}}");
  });
  std::set<uint64_t> ticks;
  while (made.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready)
    ticks.insert(At(kInHouse).tick());
  const auto result = made.get();
  ASSERT_OK(result);
  // A world that stood still would have jumped over them.
  EXPECT_GT(2 * ticks.size(), result->results(0).tick() - first);
  EXPECT_TRUE(Logs("the volume ocean costs the most"));
  EXPECT_GT(server->Metric("leeward_volume_step_seconds_total", "volume=\"ocean\""), 0);
  EXPECT_GT(server->Metric("leeward_volume_skipped_seconds_total", "volume=\"ocean\""), 0.5);
  EXPECT_EQ(server->Metric("leeward_layer_skipped_seconds_total", "layer=\"wind\""), 0);
}

TEST_F(EditsTest, OldLogsAndBakesGo) {
  const auto world = [](int speed_mps) {
    return StrCat(
        "terrain: {procedural: {kind: hills, size_m: 640}, spacing_m: 20}\nwind: {cell_m: 40, "
        "inflow: {speed_mps: ",
        speed_mps, "}}");
  };
  Serve(world(1), {"--command-log", "--keep-command-logs", "2", "--max-cache-mb", "0"});
  const fs::path cache = server->folder().path() / "cache";
  const fs::path other = server->folder().Write("cache/notes.txt", "not a bake");
  for (const int speed_mps : {2, 3, 4}) {
    ASSERT_TRUE(Logs("its commands are logged"));
    server->Kill();
    for (const fs::path& file : StateFiles(".checkpoint")) fs::remove(file);
    server->folder().Write("test.yaml", world(speed_mps));
    server->Restart();
  }
  ASSERT_TRUE(Logs("its commands are logged"));
  EXPECT_EQ(std::count_if(fs::directory_iterator(cache), {},
                          [](const auto& entry) { return entry.path().extension() == ".flow"; }),
            1);
  EXPECT_TRUE(fs::exists(other));
  EXPECT_EQ(StateFiles(".start").size(), 2);
  EXPECT_LE(StateFiles(".commands").size(), 2);
}

}  // namespace
}  // namespace leeward::testing
