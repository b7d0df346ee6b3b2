// Where a volume's liquid goes, and what the ledgers say of it.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include "server/layers/table.h"
#include "server/world/command_queue.h"
#include "tests/scenes/water_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

constexpr char kFlat[] = "terrain: {procedural: {kind: flat, size_m: 32}}\n";
constexpr char kSea[] = "terrain: {procedural: {kind: flat, size_m: 32}, sea_level_m: 5}\n";
constexpr char kDry[] = "river: {cell_m: 1, edges: closed}\n";
constexpr char kLake[] = "river: {cell_m: 1, edges: closed, initial_level_m: 0.5}\n";
constexpr char kOcean[] = "ocean: {resolution: 64, weather: {speed_mps: 0}}\n";
// Of a volume in m³. The river's depths are floats.
constexpr double kRounding = 1e-6;
// A cube of 8 by 8 by 8 particles, in cells of 0.1 m.
constexpr double kCubeM3 = 0.064;

std::string Cube(const Vec3d& at_m, const char* more = "once: true") {
  return absl::StrFormat(
      "commands {set_volume_emitter {kind: KIND_LIQUID position_m {x: %g y: %g z: %g} shape {box "
      "{size_m {x: 0.4 y: 0.4 z: 0.4}}} %s}}",
      at_m.x, at_m.y, at_m.z, more);
}

// A box from x = 9.5 to 10.5 with no walls. A jet of 0.32 m³/s leaves by its east side for 0.5 s.
std::string Spout(const char* solver, double x_m = 10) {
  return absl::StrFormat(R"(
volumes:
  - {name: spout, position_m: [%g, 10.5, 2], size_m: [1, 1, 1.6], cell_m: 0.1, walls: none, %s,
     emitters: [{kind: liquid, position_m: [0.1, 0, 1.2], shape: {box: {size_m: [0.4, 0.4, 0.4]}},
                 velocity_mps: [2, 0, 0], lifetime_s: 0.5}]}
)",
                         x_m, solver);
}

class LiquidRunoff : public ::testing::Test {
 protected:
  LayerLedger River() { return Closed("river"); }
  LayerLedger Volumes() { return Closed("volumes"); }
  double DepthAt(double x_m, double y_m) { return world.Sample(x_m, y_m)->river().depth_m(); }

  // It must go on from a checkpoint made now as it does by itself.
  void ExpectSameFromCheckpoint(const std::string& yaml, double seconds) {
    const Snapshot saved = world.Save();
    WetWorld resumed;
    ASSERT_OK(resumed.Load(yaml, world.time_s(), &saved));
    ASSERT_OK(world.Run(seconds));
    ASSERT_OK(resumed.Run(seconds));
    EXPECT_EQ(resumed.Save().Hash(), world.Save().Hash());
    EXPECT_DOUBLE_EQ(resumed.layer("river").Audit().injected, River().injected);
  }

  // A channel 4 m wide that carries 1 m³/s east, over a drop of 1 m at x = 12.
  std::string Channel() const {
    std::string heights = "ncols 48\nnrows 8\nxllcorner 0\nyllcorner 0\ncellsize 0.5\n";
    for (int cell = 0; cell < 48 * 8; ++cell)
      absl::StrAppend(&heights, (cell % 48 < 24 ? 1.5 : 0.5) - 0.005 * (cell % 48), " ");
    return absl::StrFormat(
        "terrain: {file: '%s'}\nriver: {edges: closed, east_edge: open, spin_up_s: 200, "
        "sources: [{position_m: [2, 2], radius_m: 1.5, discharge_m3ps: 1}]}\n",
        folder.Write("channel.asc", heights).string());
  }

  WetWorld world;
  ScratchFolder folder;

 private:
  LayerLedger Closed(const std::string& layer) {
    const LayerLedger ledger = world.layer(layer).Audit();
    EXPECT_NEAR(ledger.initial + ledger.injected - ledger.drained, ledger.current,
                kRounding * std::max(ledger.current, 1.0))
        << layer;
    return ledger;
  }
};

class RunoffOfEach : public LiquidRunoff, public ::testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(Solvers, RunoffOfEach, ::testing::Values("liquid: {}", "sph: {}"),
                         [](const auto& one) { return one.index == 0 ? "Flip" : "Sph"; });

TEST_P(RunoffOfEach, WhatLeavesByAnOpenSideJoinsTheRiverThere) {
  ASSERT_OK(world.Load(absl::StrCat(kFlat, kDry, Spout(GetParam()))));
  ASSERT_OK(world.Run(0.3));
  EXPECT_GT(DepthAt(10.5, 10.5), 0.01);
  EXPECT_EQ(DepthAt(7.5, 10.5), 0);
  ASSERT_OK(world.Run(1.2));
  const LayerLedger volumes = Volumes(), river = River();
  // The source's own 0.064 m³, and its area times its speed. It ends within a tick of its time.
  EXPECT_NEAR(volumes.injected, kCubeM3 + 0.32 * 0.5, 0.32 * 0.05);
  EXPECT_EQ(volumes.current, 0);
  EXPECT_NEAR(river.injected, volumes.drained, kRounding);
  EXPECT_NEAR(river.current, volumes.injected, kRounding);
}

TEST_P(RunoffOfEach, AFountainLosesNothingInItsSource) {
  std::string spout = Spout(GetParam());
  spout.replace(spout.find("[2, 0, 0]"), 9, "[0, 0, 2]");
  ASSERT_OK(world.Load(absl::StrCat(kFlat, kDry, spout)));
  ASSERT_OK(world.Run(0.2));
  // None has fallen back yet. It is right to a layer of particles.
  EXPECT_NEAR(Volumes().injected, kCubeM3 + 0.32 * 0.2, kCubeM3 / 8 + kRounding);
  ASSERT_OK(world.Run(1.8));
  EXPECT_NEAR(River().current, Volumes().injected, kRounding);
}

TEST_P(RunoffOfEach, WhatADrainTakesOrWhatLeavesTheMapStaysDrained) {
  ASSERT_OK(world.Load(absl::StrCat(kFlat, kDry, Spout(GetParam(), 31.7))));
  ASSERT_OK(world.Run(1.5));
  EXPECT_GT(Volumes().drained, 0.2);
  EXPECT_EQ(River().injected, 0);

  ASSERT_OK(world.Load(absl::StrCat(kFlat, kDry,
                                    "volumes: [{name: a, position_m: [10, 10, 0], size_m: [2, 2, "
                                    "2], cell_m: 0.1, ",
                                    GetParam(), "}]")));
  ASSERT_OK(
      world.Apply(Cube({10, 10, 1.4}) +
                  "commands {set_volume_emitter {name: 'sink' kind: KIND_DRAIN position_m {x: "
                  "10 y: 10 z: 0.5} shape {box {size_m {x: 1.6 y: 1.6 z: 1}}}}}"));
  ASSERT_OK(world.Run(1));
  EXPECT_NEAR(Volumes().drained, kCubeM3, kRounding);
  EXPECT_EQ(River().injected, 0);
}

TEST_P(RunoffOfEach, ACheckpointKeepsWhatIsOnItsWay) {
  const std::string yaml =
      absl::StrCat(kFlat, "river: {cell_m: 4, edges: closed}\n", Spout(GetParam()));
  ASSERT_OK(world.Load(yaml));
  ASSERT_OK(world.Run(0.4));
  // The river is in the middle of a step of 0.25 s.
  ASSERT_GT(Volumes().drained, River().injected + 0.02);
  ExpectSameFromCheckpoint(yaml, 1.1);
  EXPECT_NEAR(River().current, Volumes().injected, kRounding);
}

TEST_F(LiquidRunoff, ASplashJoinsTheLakeThatItFallsInto) {
  const std::string yaml = absl::StrCat(kFlat, kLake, "splashes: {}");
  ASSERT_OK(world.Load(yaml));
  ASSERT_OK(world.Apply(Cube({10, 10, 1.5})));
  ASSERT_OK(world.Run(0.3));
  EXPECT_EQ(Volumes().drained, 0);
  ASSERT_OK(world.Run(0.15));
  ASSERT_GT(Volumes().drained, 0);
  ASSERT_GT(Volumes().current, 0);
  ExpectSameFromCheckpoint(yaml, 0.55);
  EXPECT_EQ(world.Look().volumes_size(), 0);
  EXPECT_NEAR(Volumes().drained, kCubeM3, kRounding);
  EXPECT_NEAR(River().injected, kCubeM3, kRounding);
}

TEST_F(LiquidRunoff, ASplashThatSoaksAwayOrLiesInACaveStaysOutOfTheRiver) {
  ASSERT_OK(world.Load(absl::StrCat(kFlat, kDry, "splashes: {sph: {soak_s: 0.1}}")));
  ASSERT_OK(world.Apply(Cube({10, 10, 0.3})));
  ASSERT_OK(world.Run(2));
  EXPECT_NEAR(Volumes().drained, kCubeM3, kRounding);
  EXPECT_EQ(River().injected, 0);

  ASSERT_OK(world.Load(absl::StrCat(
      "terrain: {procedural: {kind: flat, size_m: 32}, solids: [{box: {size_m: [2, 2, 2]}, "
      "position_m: [10, 10, -3], hollow: true}]}\n",
      kLake, "splashes: {}")));
  ASSERT_OK(world.Apply(Cube({10, 10, -3.5})));
  ASSERT_OK(world.Run(0.5));
  EXPECT_NEAR(Volumes().current, kCubeM3, kRounding);
  EXPECT_EQ(River().injected, 0);
}

TEST_F(LiquidRunoff, AFloodTakesUpAPuddleThatSleeps) {
  ASSERT_OK(world.Load(
      absl::StrCat(kFlat, kDry, "volumes: [{name: puddle, position_m: [10, 10, 0], sph: {}}]")));
  ASSERT_OK(world.Apply(Cube({10, 10, 0.2})));
  ASSERT_OK(world.Run(12));
  ASSERT_TRUE(world.Look().volumes(0).state().asleep());
  ASSERT_OK(world.Apply(
      "commands {set_water_emitter {kind: WATER_EMITTER_KIND_POUR position_m {x: 16 y: 16} "
      "radius_m: 30 volume_m3: 256}}"));
  ASSERT_OK(world.Run(1.5));
  EXPECT_EQ(Volumes().current, 0);
  EXPECT_NEAR(River().injected, 256 + kCubeM3, kRounding);
}

TEST_F(LiquidRunoff, ASourceUnderWaterPoursItsAreaTimesItsSpeed) {
  ASSERT_OK(world.Load(absl::StrCat(kSea, kDry, "splashes: {}")));
  ASSERT_OK(world.Apply(Cube({10, 10, 3}, "name: 'pipe' velocity_mps {x: 2}")));
  ASSERT_OK(world.Run(0.5));
  const double before_m3 = Volumes().drained;
  ASSERT_OK(world.Run(1));
  // One layer of particles is 2.5% of it.
  EXPECT_NEAR((Volumes().drained - before_m3) / 0.32, 1, 0.05);
}

TEST_F(LiquidRunoff, TheOpenSeaTakesASplashAPourAndASourceThroughTheRiversLedger) {
  ASSERT_OK(world.Load(absl::StrCat(kSea, kDry, kOcean, "splashes: {}")));
  ASSERT_OK(world.Apply(Cube({10, 10, 5.5})));
  ASSERT_OK(world.Run(1));
  EXPECT_NEAR(River().injected, kCubeM3, kRounding);
  const auto emitter = [](const char* more) {
    return absl::StrFormat(
        "commands {set_water_emitter {name: 'a' position_m {x: 20 y: 20} radius_m: 3 %s}}", more);
  };
  ASSERT_OK(world.Apply(emitter("kind: WATER_EMITTER_KIND_POUR volume_m3: 7")));
  ASSERT_OK(world.Run(0.5));
  EXPECT_NEAR(River().injected, kCubeM3 + 7, 7 * kRounding);
  ASSERT_OK(world.Apply(emitter("kind: WATER_EMITTER_KIND_SOURCE discharge_m3ps: 2") +
                        "commands {set_rain {mm_per_h: 10000}}"));
  ASSERT_OK(world.Run(3));
  // It acts in whole steps of the river, of up to 0.25 s. The rain would be 8.5 m³.
  const LayerLedger river = River();
  EXPECT_NEAR(river.injected, kCubeM3 + 7 + 2 * 3, 2 * 0.25);
  EXPECT_DOUBLE_EQ(river.drained, river.injected);
}

TEST_F(LiquidRunoff, AnOceanAloneDrainsASplashAndRefusesAPour) {
  ASSERT_OK(world.Load(absl::StrCat(kSea, kOcean, "ripples: {}\nsplashes: {}")));
  ASSERT_OK(world.Apply(Cube({10, 10, 5.5})));
  ASSERT_OK(world.Run(0.6));
  EXPECT_NEAR(Volumes().drained, kCubeM3, kRounding);

  v1::CommandBatch batch;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(
      "commands {id: 1 set_water_emitter {kind: WATER_EMITTER_KIND_POUR position_m {x: 9 y: 9} "
      "volume_m3: 1}}",
      &batch));
  const Limits limits;
  CommandQueue queue(world.simulation().parts(), limits);
  absl::Status answer;
  queue.Submit({"test"}, batch, CommandQueue::Clock::now(),
               [&](const CommandQueue::Results& results) { answer = results.status(); });
  EXPECT_THAT(answer, FailsWith("needs a layer that the world lacks"));
  EXPECT_EQ(KeysFor(batch.commands(0)), "river");
}

// Its reach is 51.2 m.
TEST_F(LiquidRunoff, ASplashKeepsItsLiquidHoweverFarItGoes) {
  const std::string yaml = absl::StrCat("terrain: {procedural: {kind: flat, size_m: 256}}\n",
                                        "river: {cell_m: 4}\nsplashes: {}");
  ASSERT_OK(world.Load(yaml));
  ASSERT_OK(world.Apply(Cube({10, 100, 100}, "once: true velocity_mps {x: 40}")));
  ASSERT_OK(world.Run(1));
  ExpectSameFromCheckpoint(yaml, 2.5);
  EXPECT_NEAR(Volumes().current, kCubeM3, kRounding);
  // It was made at the end of the first step, within a tick. Its window has a margin of 0.4 m.
  const v1::VolumeInfo info = world.Look().volumes(0).info();
  EXPECT_NEAR(info.origin_m().x() + info.cell_m() * info.cells_x() / 2, 10 + 40 * 3.475, 1.5);
  EXPECT_NEAR(info.origin_m().z() + info.cell_m() * info.cells_z() / 2,
              100 - 9.81 / 2 * 3.475 * 3.475, 1.5);
  // It lands on the ground, and not where that was when it started.
  ASSERT_OK(world.Run(1.1));
  EXPECT_NEAR(world.Look().volumes(0).info().origin_m().z(), 0, 1);
}

TEST_F(LiquidRunoff, WhatStraysFromAVolumeThatCannotFollowJoinsTheRiver) {
  ASSERT_OK(world.Load(R"(
terrain: {procedural: {kind: flat, size_m: 256}}
river: {cell_m: 2}
volumes:
  - {name: jet, position_m: [10, 101, 50], sph: {},
     emitters: [{kind: liquid, once: true, position_m: [0, 0, 0], shape: {box: {size_m: [0.4, 0.4, 0.4]}},
                 velocity_mps: [40, 0, 0]}]}
)"));
  ASSERT_OK(world.Run(1.6));
  EXPECT_NEAR(River().injected, kCubeM3, kRounding);
  EXPECT_GT(DepthAt(61, 101), 0.8 * kCubeM3 / 4);
}

constexpr char kFall[] =
    "volumes: [{name: fall, position_m: [12, 2, 0.2], size_m: [4, 4, 2.4], cell_m: 0.2, liquid: "
    "{fed: true}}]";

TEST_F(LiquidRunoff, AFedWaterfallPassesOnTheDischargeThatItGets) {
  ASSERT_OK(world.Load(Channel() + kFall));
  const LayerLedger before = River();
  ASSERT_OK(world.Run(5));
  const LayerLedger after = River();
  // The river's own water has run through it.
  EXPECT_GT(Volumes().drained, 2.5);
  EXPECT_EQ(world.Sample(12.8, 2)->water().kind(), v1::WaterSample::KIND_LIQUID);
  // Its steps are about 0.03 s long.
  EXPECT_NEAR((after.injected - before.injected) / 5, 1, 0.01);
  EXPECT_NEAR((after.drained - before.drained) / 5, 1, 0.01);
  RecordProperty("discharge_m3ps", absl::StrCat((after.drained - before.drained) / 5));
}

TEST_F(LiquidRunoff, ASourceAndADrainInAFedVolumeActOnTheRiver) {
  ASSERT_OK(
      world.Load(absl::StrCat(kFlat, kLake,
                              "volumes: [{name: pool, position_m: [10, 10, 0], size_m: [2, 2, "
                              "1.6], cell_m: 0.1, liquid: {fed: true}}]")));
  ASSERT_OK(world.Run(0.2));
  ASSERT_OK(world.Apply(
      "commands {set_volume_emitter {kind: KIND_DRAIN once: true position_m {x: 10 y: 10 z: 0.2} "
      "shape {box {size_m {x: 1 y: 1 z: 0.4}}}}}"));
  ASSERT_OK(world.Run(0.3));
  EXPECT_NEAR(River().drained, 0.4, kRounding);

  ASSERT_OK(world.Apply(Cube({10, 10, 1.2})));
  ASSERT_OK(world.Run(0.8));
  EXPECT_NEAR(River().injected, kCubeM3, kRounding);

  ASSERT_OK(world.Apply(Cube({10, 10, 1.2}, "name: 'tap' lifetime_s: 1 velocity_mps {z: -1}")));
  ASSERT_OK(world.Run(1.5));
  const LayerLedger river = River();
  // After its first fill, which takes a step of up to a tick, it pours its area times its speed.
  EXPECT_NEAR(river.current - river.initial, 2 * kCubeM3 + 0.16 - 0.4, 0.16 * 0.05 + kRounding);
}

}  // namespace
}  // namespace leeward::testing
