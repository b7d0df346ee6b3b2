// The real wind through checkpoints, command logs and failures.
#include "server/world/snapshot.h"

#include <absl/strings/str_replace.h>

#include "input/world_file.h"
#include "kernels/device/device.h"
#include "kernels/math/flow.h"
#include "kernels/wind/cell_state.h"
#include "server/stream/vectors.h"
#include "server/world/command_log.h"
#include "server/world/resume.h"
#include "tests/server/layers/wind_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

// Its steps are longer than a tick, so most snapshots fall within one.
constexpr char kWorld[] = R"(
name: mound
terrain: {procedural: {kind: hills, size_m: 320, relief_m: 60}, spacing_m: 20}
wind: {cell_m: 40, ceiling_m: 320, spin_up: false, inflow: {speed_mps: 9, sway: 0.3},
       emitters: [{kind: vortex, position_m: [90, 90, 150], speed_mps: 12, velocity_mps: [1, 0, 0]}]}
)";

// Three levels, and most else that a bake or a step can hold.
constexpr char kNestedWorld[] = R"(
name: mound
terrain: {procedural: {kind: hills, size_m: 320, relief_m: 60}, spacing_m: 20}
wind: {cell_m: 40, ceiling_m: 640, spin_up: false, inflow: {speed_mps: 9, sway: 0.3}, second_order: true,
       aloft: [{height_m: 300, veer_deg: 20}],
       regions: [{position_m: [100, 190, 90], size_m: [40, 40, 60], cell_m: 20, thermals: {count: 1}}],
       portals: [{from: {position_m: [240, 80, 120], facing: [-1, 0, 0]}, size_m: 50,
                  to: {position_m: [240, 240, 120], facing: [0, 0, 1]}}]}
)";

constexpr char kEveryKindOfCommand[] = R"(
  commands {set_weather {weather {speed_mps: 20 from_deg: 200} ramp_s: 3}}
  commands {create_emitter {name: "fan" kind: EMITTER_KIND_DIRECTIONAL position_m {x: 160 y: 160 z: 150}
    direction {y: 1 z: 0.3} speed_mps: 30 velocity_mps {x: 3} lifetime_s: 1.5 shape {cone {radius_m: 50 length_m: 90}}}}
  commands {create_emitter {name: "box" kind: EMITTER_KIND_DRAIN position_m {x: 200 y: 100 z: 200}
    speed_mps: 5 shape {box {size_m {x: 50 y: 60 z: 70}}}}}
  commands {create_emitter {kind: EMITTER_KIND_BLAST position_m {x: 100 y: 200 z: 150} speed_mps: 40}}
  commands {inject_boundary {name: "jet" position_m {y: 160 z: 200} radius_m: 70 velocity_mps {x: 9} density: 1.1}})";

class Trial {
 public:
  explicit Trial(const std::string& yaml = kWorld, const Snapshot* saved = nullptr,
                 std::shared_ptr<Device> device = OpenCpuDevice(1)) {
    WindWorld loader;
    loader.context.device = std::move(device);
    EXPECT_OK(loader.Load(yaml));
    const v1::World description = *ParseWorld(yaml, "test.yaml");
    WorldParts parts{.terrain = std::make_shared<Terrain>()};
    parts.scene = loader.scene;
    parts.layers.push_back(std::move(loader.layer));
    if (saved != nullptr) resumed = Resume(*saved, description, parts);
    simulation = std::make_unique<Simulation>(description, std::move(parts), 0);
  }

  void Apply(const std::string& batch) const {
    EXPECT_OK(ApplyText(*simulation->parts().scene, simulation->parts().layers, {"ann"}, batch));
  }
  void Steps(int ticks) const {
    while (ticks-- > 0) ASSERT_OK(simulation->Step());
  }
  const Snapshot& Save() const {
    simulation->TakeSnapshot();
    return simulation->snapshot();
  }
  Layer& layer() const { return *simulation->parts().layers[0]; }
  v1::Vec3 Ambient() const { return simulation->Report()[0].wind().ambient_mps(); }

  absl::Status resumed;
  std::unique_ptr<Simulation> simulation;
};

TEST(Checkpoint, ARunResumedAtAnyTickEqualsAnUnbrokenOneBitForBit) {
  const ScratchFolder folder;
  for (const auto& [world, on_strict] :
       {std::pair<std::string, bool>(kWorld, false), {kWorld, true}, {kNestedWorld, false}}) {
    const bool strict = on_strict;
    const auto open = [&] { return strict ? OpenStrictDevice() : OpenCpuDevice(1); };
    const Trial unbroken(world, nullptr, open());
    auto broken = std::make_unique<Trial>(world, nullptr, open());
    for (int tick = 0; tick < (strict ? 10 : 45); ++tick) {
      if (tick == 4) {
        unbroken.Apply(kEveryKindOfCommand);
        broken->Apply(kEveryKindOfCommand);
      }
      ASSERT_OK(WriteSnapshot(folder.path() / "saved", broken->Save()));
      const Snapshot saved = ReadSnapshot(folder.path() / "saved").value();
      broken = std::make_unique<Trial>(world, &saved, open());
      ASSERT_OK(broken->resumed);
      const std::string before = unbroken.Save().Hash();
      unbroken.Steps(1);
      broken->Steps(1);
      ASSERT_NE(unbroken.Save().Hash(), before);
      // The strict device's shuffles change only the order of the ledger's sums.
      ASSERT_TRUE(broken->Save().layers[0].Fetched().value().data ==
                  unbroken.Save().layers[0].Fetched().value().data)
          << tick;
      ASSERT_TRUE(strict || broken->Save().Hash() == unbroken.Save().Hash()) << tick;
    }
    EXPECT_EQ(broken->simulation->tick(), unbroken.simulation->tick());
  }
}

TEST(Checkpoint, GivesWayToAChangedFileAndRefusesDamage) {
  const Trial first;
  first.Apply(kEveryKindOfCommand);
  first.Steps(10);
  const Snapshot& saved = first.Save();
  const auto changed = [](const char* from, const char* to) {
    return absl::StrReplaceAll(kWorld, {{from, to}});
  };

  const Trial calmer(changed("speed_mps: 9, sway: 0.3", "speed_mps: 2"), &saved);
  calmer.Steps(110);
  EXPECT_NEAR(calmer.Ambient().x(), 2, 1e-5);
  const Trial more(changed("emitters: [", "emitters: [{kind: drain, position_m: [9, 9, 99]}, "),
                   &saved);
  EXPECT_EQ(more.layer().stats().lasting, first.layer().stats().lasting + 1);
  const Trial slower(changed("name:", "tick_hz: 10\nname:"), &saved);
  EXPECT_EQ(slower.simulation->tick(), 5);
  EXPECT_LE(slower.simulation->Report()[0].commands_tick(), 5);

  const Trial coarser(changed("cell_m: 40", "cell_m: 41"), &saved);
  EXPECT_OK(coarser.resumed);
  EXPECT_EQ(coarser.layer().stats().lasting, first.layer().stats().lasting);
  Snapshot short_of_a_brick = saved;
  short_of_a_brick.layers[0].blocks.pop_back();
  EXPECT_TRUE(absl::IsDataLoss(Trial(kWorld, &short_of_a_brick).resumed));
}

// Finite, but a step away from not being so.
void Poison(Layer& layer, uint64_t tick) {
  LayerSnapshot snapshot;
  layer.Save(snapshot);
  // Some of the first brick's densities, which follow its other channels.
  const size_t slots = snapshot.blocks[0].bytes / sizeof(float) / CellState::kSavedChannels;
  auto* cells = reinterpret_cast<float*>(snapshot.data.data());
  std::fill_n(cells + kDensity * slots + slots / 2, 16, 3e38f);
  ASSERT_OK(layer.Restore(snapshot, tick));
}

TEST(Recovery, AStateThatIsNotFiniteGoesBackToTheSnapshotAndThenToTheOpenWind) {
  const Trial run;
  run.Apply(kEveryKindOfCommand);
  run.Steps(10);
  const std::vector<std::byte> good = run.Save().layers[0].data;
  const auto fail = [&] {
    const int64_t resets = run.layer().stats().resets;
    Poison(run.layer(), run.simulation->tick());
    for (int tick = 0; tick < 10 && run.layer().stats().resets == resets; ++tick) run.Steps(1);
    EXPECT_EQ(run.layer().stats().resets, resets + 1);
    LayerSnapshot now;
    run.layer().Save(now);
    return now.data;
  };
  run.Steps(5);
  EXPECT_TRUE(fail() == good);
  EXPECT_EQ(run.layer().stats().lasting, 4);
  run.Steps(2);
  EXPECT_FALSE(fail() == good);
  EXPECT_EQ(run.layer().stats().lasting, 1);
  run.Steps(20);
  EXPECT_EQ(run.layer().stats().resets, 2);
}

// Never make these files again: every later release must open them. The log is of a run that
// lagged.
TEST(Checkpoint, StoredFilesOfFormat1StillOpen) {
  const std::filesystem::path log = SourcePath("tests/server/layers/state_format_1/run.commands");
  const Snapshot saved = ReadSnapshot(StartOfLog(log)).value();
  const Trial stored(kWorld, &saved), fresh;
  ASSERT_OK(stored.resumed);
  fresh.Apply(kEveryKindOfCommand);
  fresh.Steps(7);
  EXPECT_EQ(stored.layer().stats().lasting, 4);
  EXPECT_NEAR(stored.Ambient().y(), fresh.Ambient().y(), 1e-5);
  // The cells hold what the file's own ledger says. Another processor's lanes round differently.
  const LayerLedger ledger = stored.layer().Audit();
  EXPECT_GT(ledger.drained, 1e-4 * ledger.current);
  EXPECT_NEAR(ledger.current / (ledger.initial + ledger.injected - ledger.drained), 1, 1e-6);

  const ReplayReport report = Replay(log, *stored.simulation, LayerContext().progress).value();
  EXPECT_EQ(report.commands, 1);
  EXPECT_EQ(report.lagged_ticks, 1);
  EXPECT_EQ(stored.simulation->tick(), 70);
  EXPECT_EQ(stored.layer().stats().lasting, 2);
}

// Its tower has since got finer cells around it.
TEST(Checkpoint, AStoredOneOfOtherLevelsKeepsItsFlow) {
  const Snapshot saved =
      ReadSnapshot(SourcePath("tests/server/layers/state_format_1/tower.checkpoint")).value();
  const Trial stored(R"(
terrain:
  procedural: {kind: flat, size_m: 64}
  solids: [{box: {size_m: [10, 10, 16]}, position_m: [14, 32, 8]}]
wind:
  cell_m: 2
  ceiling_m: 48
  inflow: {speed_mps: 8}
  emitters:
    - {kind: directional, position_m: [44, 20, 12], direction: [0, 1, 0], speed_mps: 15,
       shape: {sphere: {radius_m: 6}}}
)",
                     &saved);
  ASSERT_OK(stored.resumed);
  v1::LayerInfo info;
  stored.layer().Describe(info);
  EXPECT_GT(info.wind().levels(0).cells(), 1.5 * 5312);
  const auto wind_at = [&](const Vec3d& point_m) {
    v1::SampleRequest request;
    Assign(point_m, *request.add_points_m());
    v1::SampleResponse response;
    EXPECT_OK(stored.simulation->Sample(request, response));
    return response.samples(0).wind().velocity_mps();
  };
  // What the server that wrote it samples in the wake, aloft, and in the jet's cells of 4 m.
  EXPECT_NEAR(wind_at({24, 32, 3}).x(), -0.85, 0.01);
  EXPECT_NEAR(wind_at({50, 10, 40}).x(), 10.30, 0.01);
  EXPECT_NEAR(wind_at({44, 32, 13}).y(), 6.04, 1);
  stored.Steps(40);
  EXPECT_GT(wind_at({44, 24, 12}).y(), 10);
  const LayerLedger ledger = stored.layer().Audit();
  EXPECT_GT(ledger.injected, 142135);
  EXPECT_NEAR(ledger.current / (ledger.initial + ledger.injected - ledger.drained), 1, 1e-5);
}

TEST(CommandLog, ADifferenceOrDamageIsNamedAndACrashsTornEndIsNot) {
  const ScratchFolder folder;
  const auto replay = [&](const std::string& bytes) {
    return Replay(folder.Write("copy.commands", bytes), *Trial().simulation,
                  LayerContext().progress);
  };
  const Trial run;
  run.Steps(6);
  std::vector<store::v1::LoggedTick> ticks(2);
  ticks[0].set_tick(6);
  ticks[1].set_tick(7);
  for (store::v1::LoggedTick& tick : ticks) tick.set_state_hash(run.Save().Hash());
  ASSERT_OK(CommandLogWriter(folder.path() / "log", 1000).Append(ticks));
  const std::string whole = ReadFile(folder.path() / "log");

  EXPECT_THAT(replay(whole), FailsWith("the state at tick 7 differs"));
  const ReplayReport torn = replay(whole.substr(0, whole.size() - 3)).value();
  EXPECT_TRUE(torn.cut_short);
  EXPECT_EQ(torn.checkpoints_matched, 1);
  EXPECT_THAT(replay(std::string(whole).replace(40, 1, "?")), FailsWith("fails its checksum"));
  EXPECT_THAT(replay(std::string(whole).replace(21, 1, "?")), FailsWith("length before"));
  EXPECT_THAT(replay("terrain: {}"), FailsWith("no command log"));
  EXPECT_THAT(CommandLogWriter(folder.path() / "log", 50).Append(ticks),
              FailsWith("--max-command-log-mb"));
}

}  // namespace
}  // namespace leeward::testing
