// The water's descriptions, commands and checkpoints.
#include <absl/strings/str_format.h>

#include "server/layers/table.h"
#include "tests/scenes/water_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

constexpr char kFlat[] = "terrain: {procedural: {kind: flat, size_m: 64}}\n";
constexpr char kSea[] = "terrain: {procedural: {kind: flat, size_m: 64}, sea_level_m: 30}\n";
// A pond behind a weir, in which every kind of state is on the move.
constexpr char kMill[] = R"(
terrain: {procedural: {kind: flat, size_m: 64}, sea_level_m: -5}
river:
  cell_m: 2
  edges: closed
  gates: [{name: weir, from_m: [30, 0], to_m: [30, 64], crest_m: 3}]
  lakes: [{position_m: [5, 5], level_m: 2}]
  sources: [{position: [10, 50], discharge_m3ps: 1}]
ocean: {resolution: 64}
ripples: {}
)";
constexpr char kStir[] = R"(
    commands {set_gate {name: "weir" opening: 0.6}} commands {set_rain {mm_per_h: 50}}
    commands {set_weather {weather {speed_mps: 18}}}
    commands {set_water_emitter {name: "boat" kind: WATER_EMITTER_KIND_HULL position_m {x: 8 y: 20} velocity_mps {y: 4}}}
    commands {set_water_emitter {name: "mill" kind: WATER_EMITTER_KIND_CURRENT position_m {x: 20 y: 9} velocity_mps {x: 1}}})";

TEST(WaterSettings, AMistakeIsNamed) {
  const std::pair<std::string, const char*> cases[] = {
      {std::string(kFlat) + "river: {cell_m: 0}", "river.cell_m is 0"},
      {std::string(kFlat) + "river: {manning: -1}", "river.manning is -1"},
      {std::string(kFlat) + "river: {sources: [{position: [99, 1]}]}",
       "river.sources[0].position_m (99, 1) is outside"},
      {std::string(kFlat) + "river: {gates: [{from_m: [1, 1], to_m: [2, 2]}]}",
       "river.gates[0].from_m, to_m and crest_m"},
      {std::string(kFlat) + "river: {cell_m: 2, lakes: [{position_m: [1, 1], level_m: -1}]}",
       "river.lakes[0].level_m is -1"},
      {std::string(kFlat) + "river: {cell_m: 1, initial_level_m: 1, max_cells: 512}",
       "river.max_cells allows 512 cells"},
      {std::string(kFlat) + "river: {cell_m: 2, initial_depth_file: none.asc}",
       "river.initial_depth_file: "},
      {std::string(kFlat) + "ocean: {}", "set terrain.sea_level_m"},
      {std::string(kFlat) + "ripples: {}", "add a river or an ocean"},
      {std::string(kSea) + "ocean: {resolution: 100}", "ocean.resolution is 100"},
      {std::string(kSea) + "ocean: {swell: {height_m: 1, period_s: 25}}", "holds at most 18.1"},
      {std::string(kSea) + "ocean: {weather: {speed_mps: 99}}", "ocean.weather.speed_mps is 99"}};
  WetWorld world;
  for (const auto& [yaml, message] : cases) EXPECT_THAT(world.Load(yaml), FailsWith(message));
  world.max_memory_bytes = 1'000'000;
  EXPECT_THAT(world.Load(std::string(kFlat) + "river: {}"), FailsWith("lower river.max_cells"));
}

TEST(WaterSettings, AWorldWithWaterHasWindOnlyIfItAsks) {
  WetWorld world;
  ASSERT_OK(world.Load(std::string(kFlat) + "river: {cell_m: 8}"));
  EXPECT_EQ(world.simulation().info().layers_size(), 2);
  ASSERT_OK(
      world.Load(std::string(kFlat) + "river: {cell_m: 8}\nwind: {cell_m: 16, spin_up: false}"));
  EXPECT_EQ(world.simulation().info().layers(0).name(), "wind");
}

TEST(WaterSettings, FirstDepthsComeFromARasterWhoseMissingDataIsDry) {
  const ScratchFolder folder;
  const std::string header =
      "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 10\nNODATA_value -9999\n";
  const auto load = [&](WetWorld& world, const std::string& depths) {
    return world.Load(
        absl::StrFormat("terrain: {file: '%s'}\nriver: {initial_depth_file: '%s'}",
                        folder.Write("ground.asc", header + "5 5 5\n5 5 5\n").string(),
                        folder.Write("depths.asc", header + depths).string()));
  };
  WetWorld world;
  ASSERT_OK(load(world, "2 -9999 2\n0 1.5 0\n"));
  EXPECT_EQ(world.Sample(5, 15)->river().depth_m(), 2);
  EXPECT_EQ(world.Sample(15, 15)->river().depth_m(), 0);
  EXPECT_EQ(world.Sample(15, 5)->water().height_m(), 6.5);
  EXPECT_EQ(world.layer("river").Audit().initial, 550);
  EXPECT_THAT(load(world, "2 -3 2\n0 1.5 0\n"), FailsWith("its depths are from -3 to 2 m"));
}

TEST(WaterSettings, ASolidIsAWallUpToItsTop) {
  WetWorld world;
  ASSERT_OK(world.Load(R"(
terrain: {procedural: {kind: flat, size_m: 32}, solids: [{box: {size_m: [0.2, 40, 3]}, position_m: [16, 16, 0]}]}
river: {cell_m: 2, edges: closed, lakes: [{position_m: [5, 5], level_m: 1.2}]})"));
  ASSERT_OK(world.Run(2));
  EXPECT_EQ(world.Sample(19, 9)->river().depth_m(), 0);
  ASSERT_OK(
      world.Apply("commands {set_water_emitter {kind: WATER_EMITTER_KIND_POUR position_m {x: 8 y: "
                  "16} radius_m: 7 volume_m3: 400}}"));
  ASSERT_OK(world.Run(5));
  EXPECT_GT(world.Sample(19, 9)->river().depth_m(), 0.01);
}

TEST(WaterCommands, AddAndRemoveWaterAndEnd) {
  WetWorld world;
  ASSERT_OK(
      world.Load(std::string(kFlat) + "river: {cell_m: 4, edges: closed, initial_level_m: 1}"));
  ASSERT_OK(world.Apply(R"(
      commands {set_water_emitter {name: "a" kind: WATER_EMITTER_KIND_SOURCE position_m {x: 9 y: 9} discharge_m3ps: 5 lifetime_s: 2}}
      commands {set_water_emitter {name: "b" kind: WATER_EMITTER_KIND_SOURCE position_m {x: 50 y: 9} discharge_m3ps: -1}}
      commands {set_water_emitter {kind: WATER_EMITTER_KIND_POUR position_m {x: 30 y: 30} radius_m: 9 volume_m3: 20}})"));
  ASSERT_OK(world.Run(3));
  EXPECT_EQ(world.layer("river").stats().lasting, 1);
  ASSERT_OK(world.Apply(R"(commands {remove_water_emitter {name: "b"}})"));
  ASSERT_OK(world.Run(1));
  const LayerLedger ledger = world.layer("river").Audit();
  EXPECT_NEAR(ledger.injected, 30, 1e-4);
  EXPECT_NEAR(ledger.drained, 3, 1e-4);
  EXPECT_NEAR(ledger.current, 4096 + 27, 1e-3);
}

TEST(WaterCommands, ABadBatchChangesNothing) {
  WetWorld world;
  ASSERT_OK(world.Load(kMill));
  const std::string before = world.simulation().snapshot().Hash();
  const std::pair<const char*, const char*> cases[] = {
      {R"(set_gate {name: "sluice"})", R"(no gate "sluice"; it has: weir)"},
      {R"(set_gate {name: "weir" opening: nan})", "opening is nan"},
      {"set_rain {mm_per_h: -1}", "mm_per_h is -1"},
      {"set_water_emitter {position_m {}}", "kind is unset"},
      {"set_water_emitter {kind: WATER_EMITTER_KIND_HULL position_m {}}", "name has 0 bytes"},
      {"set_water_emitter {kind: WATER_EMITTER_KIND_SPLASH position_m {x: 1e6}}",
       "outside the water"},
      {"set_water_emitter {kind: WATER_EMITTER_KIND_SPLASH position_m {} volume_m3: 1}",
       "this kind takes none"},
      {"set_water_emitter {kind: WATER_EMITTER_KIND_POUR position_m {} radius_m: 256 length_m: "
       "400}",
       "cells of the river for one owner"},
      {"set_water_emitter {kind: WATER_EMITTER_KIND_POUR position_m {} volume_m3: 1e9}",
       "volume_m3 is 1e+09"}};
  for (const auto& [command, message] : cases) {
    EXPECT_THAT(world.Apply(absl::StrFormat("%s commands {%s}", kStir, command)),
                FailsWith(message));
  }
  EXPECT_THAT(
      world.Apply(
          absl::StrFormat(
              "%s commands {%s}", kStir,
              R"(set_water_emitter {name: "x" kind: WATER_EMITTER_KIND_HULL position_m {}})"),
          {"one", 1}),
      FailsWith("limit of 1 emitters and bodies for one owner"));
  world.simulation().TakeSnapshot();
  EXPECT_EQ(world.simulation().snapshot().Hash(), before);
  EXPECT_THAT(world.Sample(0, 0, world.time_s() + 60),
              FailsWith("time_s, less the world's time, is 60"));
}

TEST(Ripples, AreNoHigherThanTheirWaterAllows) {
  WetWorld world;
  ASSERT_OK(
      world.Load(std::string(kFlat) + "river: {cell_m: 4, initial_level_m: 0.05}\nripples: {}"));
  ASSERT_OK(
      world.Apply("commands {set_water_emitter {kind: WATER_EMITTER_KIND_SPLASH position_m {x: 30 "
                  "y: 30} radius_m: 4 depth_m: 5}}"));
  ASSERT_OK(world.Run(0.05));
  EXPECT_NEAR(world.Sample(30, 30)->water().height_m(), 0.02, 1e-3);
}

TEST(Ocean, ReportsTheHeightThatItsCascadesHold) {
  WetWorld whole, cut;
  ASSERT_OK(whole.Load(std::string(kSea) + "ocean: {resolution: 64, weather: {speed_mps: 25}}"));
  ASSERT_OK(cut.Load(std::string(kSea) +
                     "ocean: {resolution: 64, size_m: 50, weather: {speed_mps: 25}}"));
  EXPECT_LT(cut.layer("ocean").stats().figure("wave_height_m"),
            0.7 * whole.layer("ocean").stats().figure("wave_height_m"));
}

TEST(Ocean, AMatchsWeatherReachesItWithOrWithoutWind) {
  v1::World source, changes;
  source.mutable_ocean()->mutable_weather()->set_speed_mps(20);
  changes.mutable_wind()->mutable_inflow()->set_speed_mps(5);
  for (const bool wind : {false, true}) {
    if (wind) source.mutable_wind();
    const v1::World match = DescribeMatch(source, changes).value();
    EXPECT_EQ(match.ocean().weather().speed_mps(), 5);
    EXPECT_EQ(match.has_wind(), wind);
  }
}

TEST(WaterCheckpoints, GoOnToTheSameBitsFromTheMiddleOfAStep) {
  WetWorld first, second;
  ASSERT_OK(first.Load(kMill));
  ASSERT_OK(first.Apply(kStir));
  ASSERT_OK(first.Run(1.35));
  ASSERT_OK(
      first.Apply("commands {set_water_emitter {kind: WATER_EMITTER_KIND_POUR position_m {x: 50 y: "
                  "30} volume_m3: 3}}"));
  first.simulation().TakeSnapshot();
  const Snapshot saved = first.simulation().snapshot();
  ASSERT_OK(second.Load(kMill, first.time_s(), &saved));
  for (WetWorld* world : {&first, &second}) {
    ASSERT_OK(world->Run(1));
    world->simulation().TakeSnapshot();
  }
  EXPECT_EQ(first.simulation().snapshot().Hash(), second.simulation().snapshot().Hash());
  EXPECT_GT(second.Sample(33, 30)->river().depth_m(), 0.01);
  EXPECT_GT(second.layer("ripples").stats().awake_cells, 0);

  std::string other = kMill;
  other.replace(other.find("cell_m: 2"), 9, "cell_m: 4");
  const auto said = [](const char* text) {
    return ::testing::Contains(::testing::HasSubstr(text));
  };
  ASSERT_OK(second.Load(other, 0, &saved));
  EXPECT_THAT(second.simulation().parts().warnings, said("river is resampled"));
  other = kMill;
  other.replace(other.find("level_m: 2}"), 10, "level_m: 1");
  ASSERT_OK(second.Load(other, 0, &saved));
  EXPECT_THAT(second.simulation().parts().warnings, said("river starts afresh"));
}

TEST(WaterCheckpoints, WaterThatIsNotFiniteIsReplaced) {
  WetWorld world;
  ASSERT_OK(world.Load(kMill));
  ASSERT_OK(world.Apply(kStir));
  ASSERT_OK(world.Run(1));
  world.simulation().TakeSnapshot();
  Snapshot spoilt = world.simulation().snapshot();
  for (LayerSnapshot& layer : spoilt.layers) std::ranges::fill(layer.data, std::byte{0xff});
  ASSERT_OK(world.Load(kMill, world.time_s(), &spoilt));
  ASSERT_OK(world.Run(2));
  for (const char* name : {"river", "ripples"}) {
    EXPECT_EQ(world.layer(name).stats().resets, 2) << name;
    EXPECT_TRUE(world.layer(name).sound());
  }
  EXPECT_GT(world.layer("river").Audit().current, 0);
}

TEST(WaterCheckpoints, TheFirstFormatStillOpens) {
  const absl::StatusOr<Snapshot> saved =
      ReadSnapshot(SourcePath("tests/server/layers/state_format_1/water.checkpoint"));
  ASSERT_OK(saved);
  WetWorld world;
  ASSERT_OK(world.Load(kMill, saved->header.time_s(), &*saved));
  EXPECT_NEAR(world.Sample(8, 26)->water().height_m(), 2.09533, 1e-5);
  EXPECT_NEAR(world.layer("river").Audit().current, 3841.421, 1e-3);
  EXPECT_EQ(world.layer("ripples").stats().lasting + world.layer("river").stats().lasting, 2);
  const double calm_m = world.layer("ocean").stats().figure("wave_height_m");
  Scene empty;
  ASSERT_OK(world.layer("ocean").Advance(BeginTick(empty, {}, Fields(), {2000, 100}),
                                         *std::make_unique<Deadline>()));
  EXPECT_GT(world.layer("ocean").stats().figure("wave_height_m"), 1.5 * calm_m);
}

}  // namespace
}  // namespace leeward::testing
