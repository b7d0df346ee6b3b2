// Volumes, from their descriptions and commands to their checkpoints and exports.
#include <absl/strings/str_cat.h>

#include "tests/scenes/water_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

using absl::StatusCode;
using ::testing::HasSubstr;

constexpr char kFlat[] = "terrain: {procedural: {kind: flat, size_m: 64}}\n";
constexpr char kTank[] = R"(
volumes:
  - {name: tank, position_m: [30, 30, 0], size_m: [1.6, 1.2, 1.6], cell_m: 0.2, walls: tank, liquid: {},
     emitters: [{kind: liquid, once: true, position_m: [0, 0, 0.5], shape: {box: {size_m: [2, 2, 1]}}}]}
)";
constexpr char kFire[] = R"(
  - {name: fire, position_m: [10, 10, 0], size_m: [2, 2, 3], cell_m: 0.5, gas: {},
     emitters: [{kind: gas, fuel: 1, temperature_k: 900, lifetime_s: 1, position_m: [0, 0, 0.5], shape: {sphere: {radius_m: 0.5}}}]}
)";
constexpr char kCreate[] =
    "create_volume {name: 'new' position_m {x: 5 y: 5} size_m {x: 1 y: 1 z: 1} cell_m: 0.25 liquid "
    "{}}";

std::string VolumeEmitter(const std::string& more) {
  return absl::StrCat(
      "commands {set_volume_emitter {position_m {x: 30 y: 30 z: 0.5} shape {sphere {radius_m: "
      "0.3}} ",
      more, "}}");
}

TEST(VolumeShares, EachPlayerHasAShareOfAStepsOneOffEmitters) {
  WetWorld world;
  ASSERT_OK(world.Load(absl::StrCat("terrain: {procedural: {kind: flat, size_m: 64}}", kTank)));
  const auto impulses = [&](const Sender& sender) {
    int count = 0;
    while (world.Apply(VolumeEmitter("kind: KIND_IMPULSE outward_mps: 0.01"), sender).ok()) ++count;
    return count;
  };
  // Each an eighth of what is left of 48, rounded up.
  for (const auto& [name, share] : {std::pair("a", 6), {"b", 6}, {"c", 5}, {"d", 4}})
    EXPECT_EQ(impulses({.owner = name, .player = true}), share);
  EXPECT_EQ(impulses({"host"}), 64 - 21);
  ASSERT_OK(world.Run(0.05));
  EXPECT_EQ(impulses({.owner = "a", .player = true}), 6);
}

TEST(VolumeDescription, NamesEachMistake) {
  const auto box = [](const char* more) {
    return absl::StrCat("{name: a, position_m: [9, 9, 0], size_m: [2, 2, 2], ", more, "}");
  };
  for (const auto& [volumes, reason] : std::vector<std::pair<std::string, const char*>>{
           {box("walls: tank"), "are all unset"},
           {"{name: a, size_m: [1, 1, 1], gas: {}}", "position_m is unset"},
           {"{name: ../a, gas: {}}", "volumes[0].name"},
           {box("gas: {}, cell_m: 0.003"), "about 640³"},
           {box("gas: {}, cell_m: 0.01"), "volume_limits allows"},
           {box("gas: {burn_s: 0}"), "gas.burn_s"},
           {box("liquid: {}, cfl: 6"), "cfl is 6"},
           {box("liquid: {transfer: apic, flip_share: 0.5}"), "flip_share"},
           {box("liquid: {fed: true}"), "needs a river or an ocean"},
           {box("gas: {}, emitters: [{kind: liquid, position_m: [0, 0, 1], shape: {sphere: "
                "{radius_m: 1}}}]"),
            "other kind"},
           {box("gas: {}, emitters: [{kind: drain, position_m: [9, 9, 1], shape: {sphere: "
                "{radius_m: 1}}}]"),
            "outside the volume"},
           {box("cell_m: 0.25, liquid: {max_particles: 64}, emitters: [{kind: liquid, position_m: "
                "[0, 0, 1], shape: {sphere: {radius_m: 1}}}]"),
            "max_particles"},
           {absl::StrCat(box("gas: {}"), ", ", box("gas: {}")), "volumes[1].name"}}) {
    EXPECT_THAT(WetWorld().Load(absl::StrCat(kFlat, "volumes: [", volumes, "]")),
                FailsWith(reason));
  }
  WetWorld small;
  small.max_memory_bytes = 100'000;
  EXPECT_THAT(small.Load(absl::StrCat(kFlat, kTank)), FailsWith("--max-memory-mb"));
}

TEST(VolumeCommands, ApplyWholeOrNotAtAllAndKeepTheirLimits) {
  WetWorld world;
  ASSERT_OK(world.Load(absl::StrCat(kFlat, "volume_limits: {max_volumes: 2}", kTank)));
  const std::string create = absl::StrCat("commands {", kCreate, "}");
  EXPECT_THAT(world.Apply(create + "commands {create_volume {name: 'none'}}"),
              FailsWith("all unset"));
  EXPECT_EQ(world.Look().volumes_size(), 1);
  ASSERT_OK(world.Apply(create));
  EXPECT_THAT(world.Apply(create), FailsAs(StatusCode::kAlreadyExists, "another volume's"));
  EXPECT_THAT(world.Apply(std::string(create).replace(create.find("new"), 3, "old")),
              FailsAs(StatusCode::kResourceExhausted, "3 volumes"));
  for (const auto& [more, reason] :
       std::map<std::string, const char*>{{"", "kind is unset"},
                                          {"kind: KIND_DRAIN", "name is empty"},
                                          {"kind: KIND_IMPULSE", "no speed"},
                                          {"kind: KIND_IMPULSE spin_radps {x: 400}", "top speed"},
                                          {"kind: KIND_LIQUID fuel: 1", "for a gas"},
                                          {"kind: KIND_GAS temperature_k: nan", "temperature_k"}}) {
    EXPECT_THAT(world.Apply(VolumeEmitter(more)), FailsWith(reason));
  }
  ASSERT_OK(world.Apply(VolumeEmitter("kind: KIND_DRAIN name: 'a'"), {"ann", 1}));
  EXPECT_THAT(world.Apply(VolumeEmitter("kind: KIND_DRAIN name: 'b'"), {"ann", 1}),
              FailsWith("for one owner"));
  std::string many;
  for (int i = 0; i < 65; ++i) many += VolumeEmitter("kind: KIND_IMPULSE outward_mps: 1");
  EXPECT_THAT(world.Apply(many), FailsWith("64 one-off"));
  ASSERT_OK(world.Run(0.3));
  const LayerLedger ledger = world.layer("volumes").Audit();
  EXPECT_NEAR(ledger.injected, 1.92, 1e-9);
  EXPECT_GT(ledger.drained, 0.1);
  ASSERT_OK(world.Apply("commands {remove_volume {name: 'tank'}}"));
  EXPECT_EQ(world.Look().volumes(0).info().name(), "new");
}

TEST(Volume, SleepsAtRestAndWakesForWhatTouchesIt) {
  WetWorld world;
  ASSERT_OK(world.Load(absl::StrCat(kFlat, kTank)));
  ASSERT_OK(world.Run(2));
  const v1::VolumeReport asleep = world.Look().volumes(0);
  ASSERT_TRUE(asleep.state().asleep());
  ASSERT_OK(
      world.Apply("commands {set_volume_emitter {name: 'far' kind: KIND_COLLIDER position_m {} "
                  "velocity_mps {x: 1} shape {sphere {radius_m: 1}}}}"));
  ASSERT_OK(world.Run(5));
  EXPECT_EQ(world.Look().volumes(0).steps(), asleep.steps());
  EXPECT_EQ(world.Sample(30, 30)->water().kind(), v1::WaterSample::KIND_LIQUID);
  EXPECT_NEAR(world.Sample(30, 30)->water().height_m(), 1, 0.01);
  ASSERT_OK(world.Apply(VolumeEmitter("kind: KIND_IMPULSE velocity_mps {x: 1}")));
  ASSERT_OK(world.Run(0.05));
  EXPECT_GT(world.Look({30, 30, 0.5}).samples(0).volume().velocity_mps().x(), 0.2);
}

TEST(Volume, ReportsItsSubstepLimitAndLosesNothing) {
  WetWorld world;
  ASSERT_OK(world.Load(
      absl::StrCat(kFlat, std::string(kTank).replace(std::string(kTank).find("walls: tank"), 11,
                                                     "walls: all, max_substeps: 2"))));
  ASSERT_OK(world.Apply(VolumeEmitter("kind: KIND_IMPULSE velocity_mps {z: 90}")));
  ASSERT_OK(world.Run(0.2));
  EXPECT_TRUE(world.Look().volumes(0).state().slowed());
  EXPECT_GT(world.layer("volumes").stats().figure("substep_limits"), 0);
  EXPECT_GT(world.layer("volumes").stats().skipped_s, 0.02);
  EXPECT_EQ(world.layer("volumes").Audit().drained, 0);
}

TEST(Volume, TakesTheRiversLevelAndFlowAtItsEdges) {
  WetWorld world;
  ASSERT_OK(world.Load(absl::StrCat(kFlat, R"(
river: {cell_m: 4, initial_level_m: 1}
volumes: [{name: ford, position_m: [32, 32, 0], size_m: [4, 3, 2], cell_m: 0.25, liquid: {fed: true}}])")));
  ASSERT_OK(
      world.Apply("commands {set_water_emitter {name: 'a' kind: WATER_EMITTER_KIND_CURRENT "
                  "position_m {x: 32 y: 32} radius_m: 24 velocity_mps {x: 1}}}"));
  ASSERT_OK(world.Run(2));
  const v1::PointSample sample = world.Look({32, 32, 0.5}).samples(0);
  EXPECT_EQ(sample.water().kind(), v1::WaterSample::KIND_LIQUID);
  EXPECT_NEAR(sample.water().height_m(), sample.river().depth_m(), 0.1);
  EXPECT_GT(sample.river().velocity_mps().x(), 0.6);
  EXPECT_NEAR(sample.volume().velocity_mps().x(), sample.river().velocity_mps().x(), 0.15);
}

TEST(Volume, RisesAndFallsWithTheSeaThatFeedsIt) {
  const std::string sea =
      "terrain: {procedural: {kind: flat, size_m: 64}, sea_level_m: 3}\nocean: {resolution: 64, "
      "weather: {speed_mps: 0}, swell: {height_m: 1}}\n";
  WetWorld open, fed;
  ASSERT_OK(open.Load(sea));
  ASSERT_OK(fed.Load(sea + "volumes: [{name: bay, position_m: [32, 32, 0], size_m: [6, 5, 5], "
                           "cell_m: 0.5, liquid: {fed: true}}]"));
  double sum_m = 0, squares_m2 = 0;
  for (int second = 0; second < 24; ++second) {
    ASSERT_OK(open.Run(1));
    ASSERT_OK(fed.Run(1));
    const double off_m =
        fed.Sample(32, 32)->water().height_m() - open.Sample(32, 32)->water().height_m();
    sum_m += off_m;
    squares_m2 += off_m * off_m;
  }
  // The swell's own is 0.25 m.
  EXPECT_LT(std::sqrt(squares_m2 / 24), 0.15);
  EXPECT_NEAR(sum_m / 24, 0, 0.1);
}

TEST(Volume, TheWorldsWindBlowsThroughAGas) {
  WetWorld world;
  ASSERT_OK(world.Load(absl::StrCat(kFlat,
                                    "wind: {cell_m: 16, spin_up: false, inflow: {speed_mps: 4, "
                                    "from_deg: 180, gustiness: 0}}\nvolumes:",
                                    kFire)));
  ASSERT_OK(world.Run(0.9));
  const v1::PointSample sample = world.Look({10.7, 9.4, 2}).samples(0);
  EXPECT_NEAR(sample.volume().velocity_mps().y() / sample.wind().velocity_mps().y(), 1, 0.25);
  EXPECT_GT(world.Look({10, 10.8, 0.7}).samples(0).volume().temperature_k(),
            200 + world.Look({10, 9.2, 0.7}).samples(0).volume().temperature_k());
}

TEST(VolumeCheckpoints, GoOnToTheSameBitsAndFollowAnEditedDescription) {
  const std::string text = absl::StrCat(kFlat, kTank, kFire + 1);
  WetWorld first, second;
  ASSERT_OK(first.Load(text));
  ASSERT_OK(first.Apply(absl::StrCat(
      "commands {", kCreate, "}",
      VolumeEmitter("kind: KIND_COLLIDER name: 'oar' velocity_mps {x: 0.4} spin_radps {z: 1}"))));
  ASSERT_OK(first.Run(0.35));
  ASSERT_OK(first.Apply(VolumeEmitter("kind: KIND_IMPULSE outward_mps: 1")));
  const Snapshot saved = first.Save();
  ASSERT_OK(second.Load(text, first.time_s(), &saved));
  ASSERT_OK(first.Run(0.3));
  ASSERT_OK(second.Run(0.3));
  EXPECT_EQ(first.Save().Hash(), second.Save().Hash());

  ASSERT_OK(second.Load(
      absl::StrCat(kFlat, std::string(kTank).replace(std::string(kTank).find("walls: tank"), 11,
                                                     "walls: all")),
      0, &saved));
  const v1::SampleResponse edited = second.Look();
  ASSERT_EQ(edited.volumes_size(), 2);
  EXPECT_EQ(edited.volumes(0).info().name(), "new");
  EXPECT_EQ(edited.volumes(1).steps(), 0);

  Snapshot spoilt = saved;
  std::ranges::fill(spoilt.layers[0].data, std::byte{0xff});
  EXPECT_THAT(second.Load(text, 0, &spoilt), FailsAs(StatusCode::kDataLoss, "tank"));
}

TEST(VolumeCheckpoints, TheFirstFormatStillOpens) {
  const absl::StatusOr<Snapshot> saved =
      ReadSnapshot(SourcePath("tests/server/layers/state_format_1/volumes.checkpoint"));
  ASSERT_OK(saved);
  WetWorld world;
  ASSERT_OK(world.Load(absl::StrCat(kFlat, kTank, kFire + 1), saved->header.time_s(), &*saved));
  const v1::SampleResponse response = world.Look({10, 10, 0.7});
  ASSERT_EQ(response.volumes_size(), 3);
  EXPECT_EQ(response.volumes(0).particles(), 1920);
  EXPECT_GT(response.samples(0).volume().temperature_k(), 1000);
  ASSERT_OK(world.Run(0.15));
  EXPECT_EQ(world.Look().volumes(0).state().loads(0).name(), "oar");
}

TEST(VolumeExport, WritesFilesWhoseHeadersAccountForEveryByte) {
  WetWorld world;
  ASSERT_OK(world.Load(absl::StrCat(kFlat, kTank, kFire + 1)));
  const ScratchFolder folder;
  ASSERT_OK(world.layer("volumes").Export(folder.path(), 7));
  const std::string particles = ReadFile(folder.path() / "tank_particles_0007.ply"),
                    grid = ReadFile(folder.path() / "fire_0007.vtk");
  EXPECT_THAT(particles, HasSubstr("element vertex 1920\n"));
  EXPECT_EQ(particles.size() - particles.find("end_header\n") - 11, 1920 * 36);
  EXPECT_THAT(grid, HasSubstr("DIMENSIONS 4 4 6\nORIGIN 9.25 9.25 0.25\n"));
  EXPECT_EQ(grid.size() - grid.find("velocity_mps float\n") - 19, 96 * 12 + 1);
  // 293 K, big-endian.
  EXPECT_THAT(grid,
              HasSubstr(std::string("temperature_k float 1\nLOOKUP_TABLE default\n\x43\x92\x80")));
  EXPECT_THAT(world.layer("volumes").Export(folder.path() / "none", 0),
              FailsWith("cannot be written"));
}

}  // namespace
}  // namespace leeward::testing
