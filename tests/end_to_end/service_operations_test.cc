// What an operator does to the real server: matches, restarts, crashes, full disks and drains.
#include <arpa/inet.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <thread>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include "kernels/wind/cell_state.h"
#include "server/stream/durations.h"
#include "server/world/snapshot.h"
#include "tests/end_to_end/library_fixture.h"
#include "tests/end_to_end/service_caller.h"
#include "tests/support/server_process.h"

namespace leeward::testing {
namespace {

using absl::StatusCode;
using absl::StrCat;
using nlohmann::json;
using ::testing::HasSubstr;
namespace fs = std::filesystem;

constexpr char kWorld[] = R"(
terrain: {procedural: {kind: hills, size_m: 640}, spacing_m: 20}
wind: {cell_m: 40, inflow: {speed_mps: 6}}
)";

std::vector<std::string> WithState(std::vector<std::string> flags = {}) {
  flags.insert(flags.end(), {"--state", "{folder}/state", "--threads", "1"});
  return flags;
}

absl::Status Apply(const ServerProcess& server, const std::string& world,
                   const std::string& action) {
  return Call(server.address(), &Stub::ApplyCommands,
              StrCat("world: '", world, "' batch {commands {id: 1 ", action, "}}"))
      .status();
}

std::string Fan(int name) {
  return StrCat("create_emitter {name: '", name,
                "' kind: EMITTER_KIND_DIRECTIONAL direction {y: 1} speed_mps: 25 "
                "position_m {x: 320 y: 320 z: 200} lifetime_s: 3600}");
}

v1::SampleResponse SampleAtFan(const ServerProcess& server, const std::string& world) {
  return Call(server.address(), &Stub::Sample,
              StrCat("world: '", world, "' points_m {x: 320 y: 320 z: 200}"))
      .value();
}

v1::Vec3 WindAtFan(const ServerProcess& server, const std::string& world) {
  return SampleAtFan(server, world).samples(0).wind().velocity_mps();
}

std::vector<fs::path> FilesOf(const ServerProcess& server, const std::string& extension) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(server.folder().path() / "state/world-test")) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

ProcessResult RunServer(std::vector<std::string> arguments,
                        const std::vector<std::string>& environment = {}) {
  arguments.insert(arguments.begin(), BuildPath("bin/leeward-server"));
  return RunProcess(arguments, environment);
}

TEST(Matches, HaveTheirOwnWeatherShareGeometryAndEndWithAReason) {
  const ServerProcess server(kWorld, {"--max-worlds", "3"});
  const auto capacity = [&] { return Call(server.address(), &Stub::GetCapacity, "").value(); };
  const v1::GetCapacityResponse before = capacity();
  ASSERT_OK(Call(
      server.address(), &Stub::CreateWorld,
      "from_world: 'test' world {name: 'storm' idle_expiry_s: 2 wind {inflow {speed_mps: 18}}}"));
  Player player(server.address(), "join {world: 'storm'}");
  ASSERT_TRUE(player.ReadFrames(1));
  EXPECT_NEAR(WindAtFan(server, "storm").x() / WindAtFan(server, "test").x(), 3, 0.05);
  EXPECT_EQ(capacity().worlds_left(), before.worlds_left() - 1);
  EXPECT_EQ(capacity().clients_left(), before.clients_left() - 1);
  // The terrain alone has 4,356 bytes. Scratch space makes the rest of the margin.
  const double own =
      Call(server.address(), &Stub::DescribeWorld, "world: 'storm'")->own_memory_bytes();
  EXPECT_NEAR(before.memory_bytes_left() - capacity().memory_bytes_left(), own - 20'000, 20'000);
  EXPECT_THAT(Call(server.address(), &Stub::CreateWorld,
                   "from_world: 'test' world {name: 'a' wind {cell_m: 20}}"),
              FailsWith("leave wind.cell_m unset"));

  player.Cancel();
  ASSERT_TRUE(
      WaitUntil([&] { return capacity().memory_bytes_left() == before.memory_bytes_left(); }));
  EXPECT_THAT(server.log(), HasSubstr("world storm: it has been deleted, after 2 s idle"));
}

TEST(Matches, ABackgroundBakeReportsItsProgressAndItsFailure) {
  const ServerProcess server(kWorld, {"--threads", "1", "--max-memory-mb", "900"});
  const auto create = [&](const std::string& name, int cell_m) {
    return Call(server.address(), &Stub::CreateWorld,
                StrCat("background: true world {name: '", name,
                       "' terrain {procedural {}} wind {cell_m: ", cell_m, "}}"));
  };
  const auto bake = [&] { return Call(server.address(), &Stub::ListWorlds, "")->bakes(0); };
  ASSERT_OK(create("slow", 32));
  ASSERT_TRUE(
      WaitUntil([&] { return bake().stage() == "developing the wind" && bake().fraction() > 0; }));
  EXPECT_THAT(Call(server.address(), &Stub::Sample, "world: 'slow'"),
              FailsAs(StatusCode::kUnavailable, "developing"));
  EXPECT_OK(Call(server.address(), &Stub::CreateWorld, "from_world: 'test' world {name: 'match'}"));
  EXPECT_EQ(server.Metric("leeward_worlds", "baking"), 1);
  EXPECT_EQ(server.HttpStatus("/readyz"), 200);
  ASSERT_OK(Call(server.address(), &Stub::DeleteWorld, "world: 'slow'"));

  ASSERT_OK(create("huge", 2));
  ASSERT_TRUE(
      WaitUntil([&] { return bake().code() == static_cast<int>(StatusCode::kResourceExhausted); }));
  EXPECT_THAT(bake().message(), HasSubstr("GB of memory"));
}

TEST(Restart, BringsBackFieldsEmittersWeatherAndMatchesButNotWhatWasDeleted) {
  ServerProcess server(kWorld, WithState());
  for (const char* name : {"kept", "gone"}) {
    ASSERT_OK(Call(server.address(), &Stub::CreateWorld,
                   StrCat("from_world: 'test' world {name: '", name, "'}")));
  }
  ASSERT_OK(Call(server.address(), &Stub::DeleteWorld, "world: 'gone'"));
  ASSERT_OK(Apply(server, "kept", "set_weather {weather {from_deg: 90} ramp_s: 0}"));
  ASSERT_OK(Apply(server, "test", Fan(1)));
  ASSERT_TRUE(WaitUntil([&] { return WindAtFan(server, "test").y() > 15; }));
  const v1::SampleResponse before = SampleAtFan(server, "test");
  const double memory = server.Metric("leeward_memory_quota_used_bytes");

  ASSERT_EQ(server.Stop(), 0);
  server.Restart();
  const v1::SampleResponse after = SampleAtFan(server, "test");
  EXPECT_GE(after.tick(), before.tick());
  EXPECT_GT(after.time_s(), before.time_s());
  EXPECT_GT(after.samples(0).wind().velocity_mps().y(), 14);
  EXPECT_EQ(server.Metric("leeward_layer_objects"), 1);
  EXPECT_LT(WindAtFan(server, "kept").x(), -5);
  EXPECT_EQ(server.Metric("leeward_worlds", "running"), 2);
  // They share their geometry again, and have had no developed flow to load.
  EXPECT_LE(server.Metric("leeward_memory_quota_used_bytes"), memory);
}

TEST(Restart, AFileWithOtherCellsKeepsItsEmitters) {
  ServerProcess server(kWorld, WithState());
  ASSERT_OK(Apply(server, "test", Fan(1)));
  ASSERT_EQ(server.Stop(), 0);
  server.folder().Write("test.yaml",
                        "terrain: {procedural: {kind: flat, size_m: 640}}\nwind: {cell_m: 80}");
  server.Restart();
  EXPECT_EQ(server.Metric("leeward_layer_objects"), 1);
  EXPECT_THAT(server.log(), HasSubstr("resampled"));
  EXPECT_EQ(server.Metric("leeward_checkpoints_set_aside_total"), 0);
}

TEST(Restart, TwentyKillsAlwaysLeaveAWholeCheckpoint) {
  // 8 MB a checkpoint, written all the time.
  ServerProcess server(
      "terrain: {procedural: {kind: flat, size_m: 6400}, spacing_m: 400}\n"
      "wind: {cell_m: 100, ceiling_m: 3200, spin_up: false}",
      WithState({"--checkpoint-s", "0.1"}));
  std::mt19937 random(4);
  int kills_during_a_write = 0;
  // One game stays through them all.
  const std::string address = server.address();
  LwClientOptions options = lw_client_default_options();
  options.address = address.c_str();
  lw::Client game;
  ASSERT_LW(game.Open(options));
  const LwPoint place{3000, 3000, 100};
  ASSERT_LW(game.SetInterest({&place, 1}));
  for (int round = 1; round <= 20; ++round) {
    const uint64_t epoch = Call(address, &Stub::DescribeWorld, "")->info().epoch();
    ASSERT_TRUE(WaitUntil(
        [&] { return game.Stats().epoch == epoch && Velocity(game, place).IsFreshAtLevel(0); }));
    Player player(server.address(), "join {} interest {places {}}");
    ASSERT_TRUE(player.ReadUntil([&] { return !player.tiles.empty(); }));
    ASSERT_OK(Apply(server, "test", Fan(round)));
    const uint64_t saved_tick = Call(server.address(), &Stub::CheckpointWorld, "")->tick();
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 200'000));
    // Every other kill also waits for a write to be under way.
    for (const auto end = std::chrono::steady_clock::now() + kPatience;
         round % 2 == 0 && FilesOf(server, ".partial").empty();) {
      ASSERT_LT(std::chrono::steady_clock::now(), end);
    }
    server.Kill();
    kills_during_a_write += FilesOf(server, ".partial").empty() ? 0 : 1;
    EXPECT_TRUE(absl::IsUnavailable(player.ReadToEnd()));

    server.Restart();
    const v1::SampleResponse resumed = SampleAtFan(server, "test");
    ASSERT_GE(resumed.tick(), saved_tick);
    ASSERT_GT(resumed.time_s(), player.frame.time_s());
    ASSERT_EQ(server.Metric("leeward_layer_objects"), round);
    ASSERT_EQ(server.Metric("leeward_checkpoints_set_aside_total"), 0);
  }
  RecordProperty("kills_during_a_write", kills_during_a_write);
  EXPECT_GE(kills_during_a_write, 3);
}

TEST(Restart, AWorldThatCannotBeReadIsKeptAndRaisesItsAlertAndIdleOnesWaitForTheirClients) {
  ServerProcess server(kWorld, WithState());
  ASSERT_OK(Call(server.address(), &Stub::CreateWorld,
                 "from_world: 'test' world {name: 'brief' idle_expiry_s: 2}"));
  ASSERT_EQ(server.Stop(), 0);
  const fs::path unreadable = server.folder().path() / "state/world-locked/00000001.checkpoint";
  fs::create_directories(unreadable);
  server.Restart();
  EXPECT_EQ(server.Metric("leeward_world_up", "locked"), 0);
  EXPECT_THAT(server.log(), HasSubstr("world locked: it cannot resume: cannot read"));
  EXPECT_TRUE(fs::exists(unreadable));
  const double ready_s = UnixTimeS();
  ASSERT_TRUE(WaitUntil([&] { return server.Metric("leeward_worlds", "running") == 1; }));
  EXPECT_GT(UnixTimeS() - ready_s, 3);
}

TEST(Recovery, AWorldThatIsNotFiniteIsCountedAndResetWhileAnotherGoesOn) {
  ServerProcess server(kWorld, WithState());
  ASSERT_OK(Call(server.address(), &Stub::CreateWorld, "from_world: 'test' world {name: 'other'}"));
  ASSERT_EQ(server.Stop(), 0);
  // Densities that are finite, but a step away from not being so.
  const fs::path newest = FilesOf(server, ".checkpoint").back();
  Snapshot poisoned = ReadSnapshot(newest).value();
  const size_t slots =
      poisoned.layers[0].blocks[0].bytes / sizeof(float) / CellState::kSavedChannels;
  std::fill_n(
      reinterpret_cast<float*>(poisoned.layers[0].data.data()) + kDensity * slots + slots / 2, 16,
      3e38f);
  ASSERT_OK(WriteSnapshot(newest, poisoned));
  server.Restart();
  // That is also its last good state, so it fails once more, and then takes the open wind.
  ASSERT_TRUE(
      WaitUntil([&] { return server.Metric("leeward_layer_resets_total", "\"test\"") == 2; }));
  EXPECT_THAT(server.log(), HasSubstr("world test: the wind was not finite"));
  EXPECT_NEAR(WindAtFan(server, "test").x(), WindAtFan(server, "other").x(), 1);
  EXPECT_EQ(server.Metric("leeward_layer_resets_total", "other"), 0);
  EXPECT_EQ(server.Metric("leeward_world_up"), 2);
}

TEST(Health, IsNotLiveWhileATickIsOverdue) {
  const ServerProcess server(StrCat(kWorld, "tick_hz: 1"), {"--max-tick-age-s", "0.5"});
  for (const auto& [http, grpc] : {std::pair(503, "\x08\x02"), {200, "\x08\x01"}}) {
    const long code = http;
    const std::string answer = grpc;
    EXPECT_TRUE(WaitUntil([&] { return server.HttpStatus("/livez") == code; }));
    EXPECT_TRUE(WaitUntil([&] {
      return CallWithBytes(server.address(), "/grpc.health.v1.Health/Check", "\x0a\x08liveness") ==
             answer;
    }));
  }
}

TEST(Connections, TooManyLeaveFilesForCheckpointsAndTheServerAcceptsAgainAfterThem) {
  ServerProcess server(kWorld, WithState({"--checkpoint-s", "0.1"}));
  const rlimit few{100, 100};
  ASSERT_EQ(prlimit(server.process().id(), RLIMIT_NOFILE, &few, nullptr), 0);
  const int port = std::stoi(server.address().substr(server.address().rfind(':') + 1));
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  std::vector<int> sockets(150);
  for (int& each : sockets) {
    each = socket(AF_INET, SOCK_STREAM, 0);
    ASSERT_EQ(connect(each, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  }
  ASSERT_TRUE(
      WaitUntil([&] { return server.log().find("refusing connections") != std::string::npos; }));
  const double written = server.Metric("leeward_checkpoints_total", "written");
  ASSERT_TRUE(WaitUntil(
      [&] { return server.Metric("leeward_checkpoints_total", "written") > written + 1; }));
  EXPECT_EQ(server.Metric("leeward_checkpoints_total", "failed"), 0);
  for (const int each : sockets) close(each);
  EXPECT_TRUE(WaitUntil([&] { return Call(server.address(), &Stub::ListWorlds, "").ok(); }));
}

TEST(Checkpoints, AFullDiskIsAnErrorAndAMetricButNoCrash) {
  ServerProcess server(kWorld, WithState());
  const auto checkpoint = [&] { return Call(server.address(), &Stub::CheckpointWorld, ""); };
  const auto limit_files = [&](rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(server.process().id(), RLIMIT_FSIZE, &limit, nullptr), 0);
  };
  limit_files(checkpoint()->bytes() / 2);
  const std::vector<fs::path> whole = FilesOf(server, ".checkpoint");
  EXPECT_THAT(checkpoint(), FailsAs(StatusCode::kUnavailable, "cannot write"));
  EXPECT_EQ(server.Metric("leeward_checkpoints_total", "failed"), 1);
  EXPECT_EQ(FilesOf(server, ".checkpoint"), whole);
  EXPECT_THAT(FilesOf(server, ".partial"), ::testing::IsEmpty());
  EXPECT_OK(Apply(server, "test", Fan(1)));

  limit_files(RLIM_INFINITY);
  limit_files(checkpoint()->bytes() / 2);
  EXPECT_EQ(server.Stop(), 1);
  server.Restart();
  EXPECT_EQ(server.Metric("leeward_layer_objects"), 1);
}

TEST(CommandLog, ReplaysALiveRunWithAStallToTheSameBits) {
  ServerProcess server(
      "terrain: {procedural: {kind: hills, size_m: 1280}, spacing_m: 20}\n"
      "wind: {cell_m: 10, ceiling_m: 240, spin_up: false, inflow: {sway: 0.2}}\ntick_hz: 100",
      WithState({"--command-log", "--checkpoint-s", "0.5"}));
  for (int fan = 0; fan < 6; ++fan) {
    ASSERT_OK(Apply(server, "test", fan == 2 ? "set_weather {weather {speed_mps: 15}}" : Fan(fan)));
    if (fan != 3) continue;
    server.process().Signal(SIGSTOP);
    std::this_thread::sleep_for(std::chrono::milliseconds(800));
    server.process().Signal(SIGCONT);
  }
  EXPECT_FALSE(Apply(server, "test", "move_emitter {name: 'none'}").ok());
  ASSERT_EQ(server.Stop(), 0);

  const ProcessResult replay =
      RunServer({"replay", FilesOf(server, ".commands").at(0), "--json", "--cache", ""});
  ASSERT_EQ(replay.exit_code, 0) << replay.errors;
  const json report = json::parse(replay.output);
  EXPECT_EQ(report["commands"], 6);
  EXPECT_GE(report["lagged_ticks"], 1);
  EXPECT_GE(report["checkpoints_matched"], 3);
  const ProcessResult last =
      RunServer({"simulate", server.folder().path() / "test.yaml", "--seconds", "0", "--json",
                 "--cache", "", "--resume", FilesOf(server, ".checkpoint").back()});
  EXPECT_EQ(json::parse(last.output)["state_hash"], report["state_hash"]);
}

TEST(Stopping, ADrainRefusesNewWorldsAndWaitsForPlayersUntilTheyLeaveOrItsDeadline) {
  for (const bool player_stays : {false, true}) {
    ServerProcess server(kWorld, {"--drain-s", player_stays ? "3" : "3600"});
    const auto probe = [&](const char* flag) {
      return RunServer({"probe", "--metrics", server.metrics_address(), flag}).exit_code;
    };
    EXPECT_EQ(probe("--live=false"), 0);
    Player player(server.address(), "join {}");
    ASSERT_TRUE(player.ReadFrames(1));
    server.process().Signal(SIGTERM);
    ASSERT_TRUE(WaitUntil([&] { return server.HttpStatus("/readyz") != 200; }));
    if (player_stays) {
      EXPECT_THAT(player.ReadToEnd(), FailsWith("shutting down"));
    } else {
      EXPECT_EQ(probe("--live=false"), 1);
      EXPECT_EQ(probe("--live"), 0);
      EXPECT_TRUE(Call(server.address(), &Stub::GetCapacity, "")->draining());
      EXPECT_THAT(
          Call(server.address(), &Stub::CreateWorld, "from_world: 'test' world {name: 'a'}"),
          FailsWith("draining"));
      EXPECT_TRUE(Player(server.address(), "join {}").ReadFrames(3));
      player.Cancel();
    }
    EXPECT_EQ(server.process().Wait(), 0);
    EXPECT_EQ(probe("--live"), 1);
  }
}

TEST(Settings, VariablesStandForFlagsAndTheLogCanBeJson) {
  const ScratchFolder folder;
  const std::string worlds =
      StrCat(folder.Write("a.yaml", kWorld).string(), ":", folder.Write("b.yaml", kWorld).string());
  const std::vector<std::string> environment = {
      "LEEWARD_WORLD=" + worlds,  "LEEWARD_LISTEN=127.0.0.1:0",
      "LEEWARD_METRICS=nonsense", "LEEWARD_JSON=true",
      "LEEWARD_INSECURE=false",   "LEEWARD_LOG_FORMAT=json",
      "LEEWARD_DEVICE=cpu",       "LEEWARD_CACHE=" + folder.path().string()};
  Process server({BuildPath("bin/leeward-server"), "serve", "--metrics", "off"}, environment);
  ASSERT_TRUE(WaitUntil([&] { return server.output().ends_with('\n') || !server.Running(); }));
  server.Signal(SIGTERM);
  ASSERT_EQ(server.Wait(), 0) << server.errors();
  EXPECT_EQ(json::parse(server.output())["worlds"], json({"a", "b"}));
  std::set<std::string> logged;
  for (const absl::string_view text : absl::StrSplit(server.errors(), '\n', absl::SkipEmpty())) {
    const json line = json::parse(text);
    EXPECT_TRUE(line["time"].is_string() && line["level"].is_string() &&
                line["message"].is_string());
    logged.insert(line.value("world", ""));
  }
  EXPECT_THAT(logged, ::testing::ElementsAre("", "a", "b"));

  EXPECT_THAT(RunServer({"serve"}, {"LEEWARD_MAX_CLIENTS=many"}).errors,
              HasSubstr("--max-clients"));
  EXPECT_THAT(RunServer({"serve", "--listen", "0.0.0.0:0"}, {"LEEWARD_INSECURE=false"}).errors,
              HasSubstr("beyond loopback"));
  // Another command's variable is neither checked nor used.
  const ProcessResult other = RunServer({"selftest", "--device", "cpu"},
                                        {"LEEWARD_MAX_CLIENTS=many", "LEEWARD_DEVICE=cuda"});
  EXPECT_EQ(other.exit_code, 0) << other.errors;
}

}  // namespace
}  // namespace leeward::testing
