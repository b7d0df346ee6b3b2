// A seeded walk of valid commands of every kind, with SIGKILL at random moments.
// scripts/kill-walk.sh runs a long one.
#include <cstdlib>
#include <future>
#include <random>
#include <regex>
#include <thread>

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <nlohmann/json.hpp>

#include "tests/end_to_end/service_caller.h"
#include "tests/support/server_process.h"

namespace leeward::testing {
namespace {

using absl::StrCat;

constexpr char kWalkedWorld[] = R"(
terrain:
  procedural: {kind: island, seed: 7, size_m: 256, relief_m: 24}
  spacing_m: 4
  solids: [{name: solid0, box: {size_m: [20, 14, 30]}, position_m: [100, 120, 0], above_ground: true}]
wind: {cell_m: 16, ceiling_m: 320, spin_up: false, regions: [{position_m: [128, 128], size_m: [32, 32], cell_m: 8}]}
river: {cell_m: 8, spin_up_s: 0, sources: [{position_m: [128, 128], discharge_m3ps: 5}],
        gates: [{name: weir, from_m: [90, 100], to_m: [90, 140], crest_m: 30}]}
ocean: {resolution: 64}
ripples: {cell_m: 2, reach_m: 24}
volume_limits: {}
wetness: {surfaces: [{name: roof, resolution: 16, position_m: [128, 128, 60], mesh: MESH}]}
deformables: [{name: flag, position_m: [128, 100, 9], above_ground: true, cloth: {grid: {width_m: 1, height_m: 1, columns: 4, rows: 4}},
               pins: [{name: pole, side: left}]}]
)";

// What a command does, and to which fact. In both, @ is a number from 0 to 2. A text's $X and $Y
// are a place, and $N is a number from 1 to 9.
struct Move {
  const char* action;
  const char* fact = "";
  const char* value = "";  // Of an emitter, which no call reports.
};

constexpr Move kMoves[] = {
    {"set_weather {weather {speed_mps: $N from_deg: $X}}"},
    {"inject_boundary {name: 'patch' position_m {x: 0 y: $Y z: 100} radius_m: 30 velocity_mps {x: "
     "$N}}"},
    {"create_emitter {name: 'fan@' kind: EMITTER_KIND_DIRECTIONAL speed_mps: $N position_m {x: $X "
     "y: $Y z: 60} lifetime_s: 3600}",
     "fan@", "there"},
    {"move_emitter {name: 'fan@' position_m {x: $X y: $Y z: 70}}"},
    {"remove_emitter {name: 'fan@'}", "fan@", "gone"},
    {"create_emitter {kind: EMITTER_KIND_BLAST speed_mps: 2$N position_m {x: $X y: $Y z: 40}}"},
    {"set_water_emitter {name: 'tap@' kind: WATER_EMITTER_KIND_SOURCE position_m {x: $X y: $Y} "
     "discharge_m3ps: $N lifetime_s: 3600}",
     "tap@", "there"},
    {"remove_water_emitter {name: 'tap@'}", "tap@", "gone"},
    {"set_water_emitter {kind: WATER_EMITTER_KIND_POUR position_m {x: $X y: $Y} radius_m: 10 "
     "volume_m3: $N0}"},
    {"set_water_emitter {kind: WATER_EMITTER_KIND_SPLASH position_m {x: 9 y: $Y}}"},
    {"set_gate {name: 'weir' opening: 0.$N}"},
    {"set_rain {mm_per_h: $N}"},
    {"set_sea_level {level_m: 0.$N}"},
    {"remove_volume {name: 'tub@'}} commands {id: 2 create_volume {name: 'tub@' position_m {x: 10@ "
     "y: 150} above_ground: true size_m {x: 1 y: 1 z: 1} cell_m: 0.25 "
     "liquid {} emitters {kind: KIND_LIQUID once: true position_m {z: 0.5} shape {sphere "
     "{radius_m: 0.4}}}}",
     "volumes"},
    {"remove_volume {name: 'tub@'}", "volumes"},
    {"set_volume_emitter {name: 'jet@' kind: KIND_LIQUID position_m {x: 10@ y: 150 z: 0.6} "
     "above_ground: true shape {sphere {radius_m: 0.2}} lifetime_s: 3600}",
     "jet@", "there"},
    {"remove_volume_emitter {name: 'jet@'}", "jet@", "gone"},
    {"splash {position_m {x: 128 y: 128 z: 60} radius_m: 9 litres: 0.$N}"},
    {"move_surface {name: 'roof' motion {turn_deg {x: $N}}}"},
    {"remove_deformable {name: 'rope@'}} commands {id: 2 create_deformable {name: 'rope@' "
     "position_m {x: $X y: $Y z: 3} above_ground: true rope {end_m {x: 1}} pins {side: "
     "SIDE_START}}",
     "deformables"},
    {"remove_deformable {name: 'rope@'}", "deformables"},
    {"move_pin {deformable: 'flag' pin: 'pole' motion {position_m {x: 128 y: 100 z: 10$N} "
     "teleport: true}}"},
    {"grab {deformable: 'flag' vertex: 3 target_m {x: 129 y: 100 z: 10$N}}"},
    {"set_body {name: 'boat@' position_m {x: 9 y: $Y} parts {shape {sphere {radius_m: 1}}} "
     "lifetime_s: 3600}",
     "bodies"},
    {"remove_body {name: 'boat@'}", "bodies"},
    {"remove_solid {name: 'solid@'}} commands {id: 2 add_solid {name: 'solid@' position_m {x: $X "
     "y: $Y} above_ground: true box {size_m {x: 1$N y: 9 z: 2$N}}}",
     "terrain"},
    {"move_solid {name: 'solid@' position_m {x: $X y: $Y} above_ground: true rotation_deg {z: "
     "$N0}}",
     "terrain"},
    {"remove_solid {name: 'solid@'}", "terrain"},
    {"edit_terrain {position_m {x: $X y: $Y} radius_m: 1$N raise_m: 2}", "terrain"},
    {"edit_terrain {position_m {x: $X y: $Y} radius_m: 1$N lower_m: 2}", "terrain"},
    {"edit_terrain {position_m {x: $X y: $Y} to_m {x: 103 y: 150} radius_m: 8 level_m: $N}",
     "terrain"},
    {"edit_terrain {position_m {x: $X y: $Y} stamp_m {columns: 2 rows: 2 spacing_m {x: 9 y: 9} "
     "values: [1, -1, -0.$N, 0.$N]}}",
     "terrain"}};

int NumberIn(const char* variable, int otherwise) {
  const char* const text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
  int number = 0;
  return text != nullptr && absl::SimpleAtoi(text, &number) ? number : otherwise;
}

class KillWalk : public ::testing::Test {
 protected:
  // A fact that is missing is unknown.
  using Facts = std::map<std::string, std::string>;

  // False if the server has gone.
  bool Observe(Facts& facts) const {
    const auto world = Call(server.address(), &Stub::DescribeWorld, "");
    const auto seen =
        Call(server.address(), &Stub::Sample, "volumes: true deformables: true bodies: true");
    if (!world.ok() || !seen.ok()) return false;
    facts["terrain"] = world->info().terrain().hash();
    facts["volumes"] = facts["deformables"] = facts["bodies"] = "";
    for (const auto& one : seen->volumes())
      absl::StrAppend(&facts["volumes"], one.info().name(), one.info().id());
    for (const auto& one : seen->deformables())
      absl::StrAppend(&facts["deformables"], one.info().name(), one.info().id());
    for (const auto& one : seen->bodies())
      absl::StrAppend(&facts["bodies"], one.body().name(), one.body().position_m().y());
    return true;
  }

  // False if the server has gone.
  bool Step() {
    if (random() % 6 == 0) {
      const auto saved = Call(server.address(), &Stub::CheckpointWorld, "");
      if (saved.ok()) safe_tick = saved->tick();
      return saved.ok();
    }
    const Move& move = kMoves[random() % std::size(kMoves)];
    const std::vector<std::pair<std::string, std::string>> words = {
        {"@", StrCat(random() % 3)},
        {"$X", StrCat(20 + random() % 216)},
        {"$Y", StrCat(20 + random() % 216)},
        {"$N", StrCat(1 + random() % 9)}};
    const std::string action = absl::StrReplaceAll(move.action, words),
                      fact = absl::StrReplaceAll(move.fact, words);
    const auto result = Call(server.address(), &Stub::ApplyCommands,
                             StrCat("batch {commands {id: 1 ", action, "}}"));
    // Only a move of what is not there is refused.
    if (absl::IsNotFound(result.status()) && action.starts_with("move_")) return true;
    Facts facts = history.back().second;
    if (result.ok() && std::string_view(move.value) == "gone" && facts.contains(fact)) {
      EXPECT_EQ(result->results(0).message().empty(), facts[fact] == "there") << action;
    }
    facts[fact] = move.value;
    const bool lives = result.ok() && Observe(facts);
    if (!lives) facts.erase(fact);
    if (!result.ok()) {
      EXPECT_TRUE(absl::IsUnavailable(result.status())) << action << ": " << result.status();
    }
    history.emplace_back(result.ok() ? result->results(0).tick() : history.back().first, facts);
    commands += result.ok() ? 1 : 0;
    return lives;
  }

  void CheckResumed() {
    const std::string log = server.log();
    std::smatch found;
    ASSERT_TRUE(std::regex_search(log, found, std::regex("from tick (\\d+)"))) << log;
    EXPECT_THAT(log, ::testing::Not(
                         ::testing::ContainsRegex("damaged|afresh|has gone|left out|resampled")));
    const uint64_t tick = std::stoull(found[1]);
    ASSERT_GE(tick, safe_tick);
    while (history.back().first > tick) history.pop_back();
    Facts facts = history.back().second;
    ASSERT_TRUE(Observe(facts));
    for (const auto& [fact, value] : history.back().second) ASSERT_EQ(facts[fact], value) << fact;
    history = {{safe_tick = tick, facts}};
  }

  // They run from the world's first tick, so this checks all the lives so far.
  void CheckLedgers() {
    std::filesystem::path newest;
    for (const auto& entry :
         std::filesystem::directory_iterator(server.folder().path() / "state/world-test")) {
      if (entry.path().extension() == ".checkpoint") newest = std::max(newest, entry.path());
    }
    const ProcessResult run =
        RunProcess({BuildPath("bin/leeward-server"), "simulate",
                    server.folder().path() / "test.yaml", "--resume", newest, "--seconds", "0.5",
                    "--json", "--cache", server.folder().path() / "cache"});
    ASSERT_EQ(run.exit_code, 0) << run.errors;
    const nlohmann::json ledgers = nlohmann::json::parse(run.output)["ledger"];
    ASSERT_TRUE(ledgers.contains("wind") && ledgers.contains("river"));
    for (const auto& [layer, ledger] : ledgers.items()) {
      const double initial = ledger["initial"], injected = ledger["injected"],
                   drained = ledger["drained"], current = ledger["current"];
      const double drift = std::abs(initial + injected - drained - current) /
                           std::max({initial, current, injected / 1000, 1e-9});
      worst_drift = std::max(worst_drift, drift);
      EXPECT_LT(drift, 1e-5) << layer;
    }
  }

  std::mt19937 random{static_cast<uint32_t>(NumberIn("LEEWARD_WALK_SEED", 1))};
  ServerProcess server{
      absl::StrReplaceAll(kWalkedWorld,
                          {{"MESH", SourcePath("deploy/worlds/cottage.obj").string()}}),
      {"--state", "{folder}/state", "--checkpoint-s", "0.2", "--threads", "1"}};
  std::vector<std::pair<uint64_t, Facts>> history = {{}};
  uint64_t safe_tick = 0;
  int commands = 0;
  double worst_drift = 0;
};

TEST_F(KillWalk, LosesNothingThatWasCheckpointedAndClosesEveryLedger) {
  const int kills = NumberIn("LEEWARD_WALK_KILLS", 8);
  ASSERT_TRUE(Observe(history.back().second));
  for (int kill = 1; kill <= kills && !HasFailure(); ++kill) {
    SCOPED_TRACE(StrCat("kill ", kill));
    std::future<void> killer =
        std::async(std::launch::async, [&, delay = std::chrono::microseconds(random() % 800'000)] {
          std::this_thread::sleep_for(delay);
          EXPECT_TRUE(server.process().Running()) << server.log();
          server.Kill();
        });
    while (Step()) continue;
    killer.get();
    EXPECT_THAT(server.log(), ::testing::Not(::testing::ContainsRegex("not finite|failed")));
    if (kill % 20 == 0 || kill == kills) CheckLedgers();
    server.Restart();
    CheckResumed();
  }
  EXPECT_GT(commands, kills);
  std::printf("%d kills, %d batches, %.0f s of world time; the worst ledger is off by %.2g\n",
              kills, commands, 0.05 * static_cast<double>(safe_tick), worst_drift);
}

}  // namespace
}  // namespace leeward::testing
