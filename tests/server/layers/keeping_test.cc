// What a world keeps through a changed description, a lack of time and a state that is not finite.
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include "tests/scenes/water_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr char kFarm[] = R"(
terrain:
  procedural: {kind: flat, size_m: 128}
  solids: [{name: barn, box: {size_m: [12, 12, 12]}, position_m: [100, 100, 6]}]
wind: {cell_m: 8, ceiling_m: 64, spin_up: false, inflow: {speed_mps: 3, from_deg: 270, sway: 0}}
river: {cell_m: 4, edges: closed}
ripples: {cell_m: 1}
volume_limits: {max_volumes: 4}
deformable_limits: {max_deformables: 4}
)";

constexpr char kPlay[] = R"(
  commands {set_weather {weather {speed_mps: 12 from_deg: 180} ramp_s: 0}}
  commands {create_emitter {name: 'fan' kind: EMITTER_KIND_DIRECTIONAL direction {x: 1} speed_mps: 30 position_m {x: 30 y: 30 z: 30}}}
  commands {set_water_emitter {kind: WATER_EMITTER_KIND_POUR position_m {x: 50 y: 50} radius_m: 40 volume_m3: 8000}}
  commands {add_solid {name: 'hut' box {size_m {x: 10 y: 10 z: 16}} position_m {x: 20 y: 100 z: 8}}}
  commands {edit_terrain {position_m {x: 110 y: 20} radius_m: 12 raise_m: 1}}
  commands {create_volume {name: 'tub' position_m {x: 60 y: 20 z: 5} size_m {x: 1 y: 1 z: 1} cell_m: 0.125 walls: WALLS_TANK liquid {}
      emitters {kind: KIND_LIQUID once: true position_m {z: 0.2} shape {box {size_m {x: 1 y: 1 z: 0.4}}}}}}
  commands {create_deformable {name: 'a' position_m {x: 70 y: 20 z: 9} cloth {grid {width_m: 1 height_m: 1}} pins {side: SIDE_LEFT}}}
  commands {create_deformable {name: 'b' position_m {x: 80 y: 20 z: 9} cloth {grid {width_m: 1 height_m: 1}} pins {side: SIDE_LEFT}}})";

TEST(ARestart, KeepsTheWeatherTheFloodAndWhatCommandsMade) {
  WetWorld before;
  ASSERT_OK(before.Load(kFarm));
  ASSERT_OK(before.Apply(kPlay));
  ASSERT_OK(before.Run(8));
  const Snapshot saved = before.Save();
  const double flood_m3 = before.layer("river").Audit().current;
  ASSERT_OK(before.Run(0.5));
  const Vec3d open_m{64, 70, 30}, fan_m{30, 30, 30};
  const struct {
    const char *from, *to, *named;
  } changes[] = {
      {"name: barn", "name: shed", ""},
      {"[100, 100, 6]", "[100, 80, 6]", ""},
      {"ripples: {cell_m: 1}", "ripples: {cell_m: 0.5}", ""},
      {"ripples: {cell_m: 1}", "", "ripples layer has gone"},
      {"ripples:", "splashes: {}\nripples:", ""},
      {"max_deformables: 4", "max_deformables: 1", "max_deformables"},
      {"wind: {cell_m: 8", "wind: {cell_m: 4", "wind"},
      {"size_m: 128}", "size_m: 128}\n  spacing_m: 3", "edits of the ground are resampled"},
      {"river: {cell_m: 4", "river: {cell_m: 8", "river"}};
  for (const auto& [from, to, named] : changes) {
    SCOPED_TRACE(to);
    WetWorld after;
    ASSERT_OK(after.Load(absl::StrReplaceAll(kFarm, {{from, to}}), before.time_s(), &saved));
    EXPECT_EQ(after.simulation().tick(), saved.header.tick());
    if (*named != '\0') {
      EXPECT_THAT(after.simulation().parts().warnings, Contains(HasSubstr(named)));
    }
    ASSERT_OK(after.Run(0.5));
    const v1::SampleResponse now = after.Look(open_m), wanted = before.Look(open_m);
    EXPECT_NEAR(now.samples(0).wind().velocity_mps().y(),
                wanted.samples(0).wind().velocity_mps().y(), 1);
    EXPECT_GT(after.Look(fan_m).samples(0).wind().velocity_mps().x(), 10);
    EXPECT_TRUE(after.Look({20, 100, 6}).samples(0).wind().solid());
    ASSERT_EQ(now.volumes_size(), 1);
    EXPECT_EQ(now.volumes(0).particles(), wanted.volumes(0).particles());
    EXPECT_EQ(now.deformables_size(), 2);
    const LayerLedger river = after.layer("river").Audit();
    EXPECT_NEAR(river.current / flood_m3, 1, 0.02);
    EXPECT_NEAR((river.initial + river.injected - river.drained) / river.current, 1, 1e-5);
  }
}

TEST(ARestart, StartsANewLayerAtTheWorldsTime) {
  WetWorld before, after;
  const std::string calm =
      "terrain: {procedural: {kind: flat, size_m: 128}}\nwind: {cell_m: 16, spin_up: false}\n";
  ASSERT_OK(before.Load(calm));
  ASSERT_OK(before.Run(30));
  const Snapshot saved = before.Save();
  ASSERT_OK(after.Load(
      calm + "river: {cell_m: 4, edges: closed, sources: [{position_m: [60, 60], discharge_m3ps: "
             "10}], spin_up_s: 0}\nripples: {}\n"
             "volumes: [{name: smoke, position_m: [9, 9, 0], size_m: [1, 1, 1], cell_m: 0.25, gas: "
             "{}}]\n"
             "deformables: [{name: rope, position_m: [9, 9, 9], rope: {end_m: [1, 0, 0]}}]",
      before.time_s(), &saved));
  EXPECT_THAT(after.simulation().parts().warnings, Contains(HasSubstr("the river layer is new")));
  ASSERT_OK(after.Run(1));
  EXPECT_NEAR(after.layer("river").Audit().current, 10, 2);
  for (const auto& layer : after.simulation().parts().layers)
    EXPECT_EQ(layer->stats().skipped_s, 0);
}

TEST(ARestart, OnHigherGroundLeavesNoFlagStretched) {
  const ScratchFolder folder;
  for (const char* place : {"[20, 20, 3], above_ground: true", "[20, 20, 3]"}) {
    const auto yaml = [&](double ground_m) {
      return absl::StrFormat(
          "terrain: {file: '%s'}\ndeformables: [{name: flag, position_m: %s, cloth: {grid: "
          "{width_m: 1, height_m: 0.6}}, pins: [{side: left}]}]",
          folder.Write("ground.asc", GridOf({64, 64}, 4, [&](double, double) { return ground_m; }))
              .string(),
          place);
    };
    WetWorld low, high;
    ASSERT_OK(low.Load(yaml(0)));
    ASSERT_OK(low.Run(1));
    const Snapshot saved = low.Save();
    ASSERT_OK(high.Load(yaml(28), low.time_s(), &saved));
    EXPECT_THAT(high.simulation().parts().warnings,
                ElementsAre(HasSubstr("the deformable flag has moved")));
    ASSERT_OK(high.Run(2));
    const v1::DeformableReport flag = high.Look().deformables(0);
    EXPECT_GT(flag.low_m().z(), 27.9);
    EXPECT_LT(flag.high_m().z() - flag.low_m().z(), 1.3);
  }
}

// The viewer's stamp, on the snow.
TEST(AVolumeThatLags, TakesTheWholeOfEachStamp) {
  const auto dents_m = [](const std::vector<uint32_t>& looks) {
    WetWorld world;
    EXPECT_OK(world.Load(ReadFile(SourcePath("deploy/worlds/playground.yaml"))));
    for (const char* other : {"sand", "mud", "jelly", "spout"})
      EXPECT_OK(world.Apply(absl::StrFormat("commands {remove_volume {name: '%s'}}", other)));
    EXPECT_OK(world.Apply("commands {remove_deformable {name: 'hammock'}}"));
    const auto top_m = [&](double x_m) {
      double z_m = 0.4;
      while (z_m > 0 && !world.Look({x_m, 32.6, z_m}).samples(0).has_volume()) z_m -= 0.005;
      return z_m;
    };
    const Vec2d before_m{top_m(27.2), top_m(28.6)};
    for (const double x_m : {27.2, 28.6}) {
      EXPECT_OK(world.Apply(absl::StrFormat(
          "commands {set_volume_emitter {name: 'stamp' kind: KIND_COLLIDER position_m {x: %f y: "
          "32.6 z: 0.8125} "
          "shape {sphere {radius_m: 0.375}} velocity_mps {z: -0.9375} lifetime_s: 0.6}}",
          x_m)));
      for (int tick = 0; tick < 15; ++tick)
        EXPECT_OK(world.simulation().Repeat(world.simulation().tick() + 1, looks));
    }
    // The scene has ended the stamp, and a volume that still plays it tells its load.
    float most_n = 0;
    for (int tick = 0; tick < 40; ++tick) {
      EXPECT_OK(world.Run(0.05));
      const v1::SampleResponse now = world.Look();
      for (const v1::ColliderLoad& load : now.volumes(0).state().loads())
        most_n = std::max(most_n, load.name() == "stamp" ? load.force_n(2) : 0);
    }
    EXPECT_EQ(most_n > 100, !looks.empty());
    EXPECT_EQ(world.layer("volumes").stats().skipped_s > 1, !looks.empty());
    return Vec2d{before_m.x - top_m(27.2), before_m.y - top_m(28.6)};
  };
  const Vec2d on_time_m = dents_m({});
  const Vec2d late_m = dents_m({1});
  EXPECT_GT(std::min(on_time_m.x, on_time_m.y), 0.1);
  EXPECT_NEAR(late_m.x, on_time_m.x, 0.03);
  EXPECT_NEAR(late_m.y, on_time_m.y, 0.03);
}

constexpr char kTwoBoxes[] = R"(
terrain: {procedural: {kind: flat, size_m: 64}}
volumes:
  - {name: bad, position_m: [10, 10, 0], size_m: [2, 2, 2], cell_m: 0.25, gas: {}}
  - {name: good, position_m: [40, 40, 0], size_m: [2, 2, 2], cell_m: 0.25, walls: all, gas: {fade_s: 1000}}
)";

std::string Smoke(double at_m) {
  return absl::StrFormat(
      "commands {set_volume_emitter {name: 'jet' kind: KIND_GAS smoke: 1 position_m {x: %f y: %f "
      "z: 1} shape {sphere {radius_m: 0.5}}}}",
      at_m, at_m);
}

TEST(AVolumeOffTheTick, ReplaysToTheSameBitsAndFeelsAllOfABriefSource) {
  const auto poured = [](uint32_t most_waits, std::string& hash) {
    WetWorld world;
    EXPECT_OK(world.Load(
        "terrain: {procedural: {kind: flat, size_m: 64}}\nvolumes: [{name: tank, position_m: [9, "
        "9, 0], size_m: [2, 2, 3], cell_m: 0.2, walls: tank, liquid: {}}]"));
    EXPECT_OK(world.Apply(
        "commands {set_volume_emitter {name: 'tap' kind: KIND_LIQUID position_m {x: 9 y: 9 z: 2.4} "
        "velocity_mps {z: -2} shape {box {size_m {x: 0.4 y: 0.4 z: 0.4}}} lifetime_s: 1}}"));
    constexpr uint32_t kWait = 2, kTwoStepsAway = 5;
    for (uint32_t tick = 0; tick < 160; ++tick) {
      const uint32_t turn = most_waits == 0                ? 0
                            : tick % (most_waits + 1) == 0 ? kTwoStepsAway
                                                           : kWait;
      EXPECT_OK(world.simulation().Repeat(tick + 1, {}, {&turn, 1}));
      if (tick == 0) {
        EXPECT_EQ(world.simulation().busy(), most_waits > 0);
      }
    }
    hash = world.Save().Hash();
    return world.layer("volumes").Audit().current;
  };
  std::string first, second;
  const double on_time_m3 = poured(0, first);
  EXPECT_NEAR(poured(5, first), on_time_m3, 0.15 * on_time_m3);
  poured(5, second);
  EXPECT_EQ(first, second);
}

TEST(Recovery, ResetsOnlyTheVolumeAtFaultAndTellsWhoseEmitterItDropped) {
  WetWorld first, world;
  for (WetWorld* each : {&first, &world}) {
    ASSERT_OK(each->Load(kTwoBoxes));
    ASSERT_OK(each->Apply(Smoke(10), {"ann"}));
    ASSERT_OK(each->Apply(Smoke(40), {"bob"}));
    ASSERT_OK(each->Run(0.5));
    each->Save();
  }
  // No command could set this.
  Scene& scene = *world.simulation().parts().scene;
  Thing poison = scene.things().begin()->second;
  std::get<GivenEmitter>(poison.what).emitter.velocity = {1, NAN, 1};
  SceneEdit edit(scene, {"ann"});
  ASSERT_OK(edit.Put("jet", poison));
  edit.Commit();
  ASSERT_OK(world.Run(0.05));
  EXPECT_EQ(world.layer("volumes").stats().resets, 1);
  EXPECT_THAT(scene.TakeNotices(), IsEmpty());
  ASSERT_OK(world.Run(0.45));
  ASSERT_OK(first.Run(0.5));
  EXPECT_EQ(world.layer("volumes").stats().resets, 2);
  const std::vector<Scene::Notice> notices = scene.TakeNotices();
  ASSERT_EQ(notices.size(), 1);
  EXPECT_EQ(notices[0].owner, "ann");
  EXPECT_THAT(notices[0].message, HasSubstr("\"jet\" was dropped, since the volume bad"));
  ASSERT_EQ(scene.things().size(), 1);
  EXPECT_EQ(scene.things().begin()->first.owner, "bob");
  const Vec3d beside_m{40, 40, 1.6};
  EXPECT_GT(world.Look(beside_m).samples(0).volume().smoke(), 0);
  EXPECT_EQ(world.Look(beside_m).samples(0).volume().smoke(),
            first.Look(beside_m).samples(0).volume().smoke());
}

}  // namespace
}  // namespace leeward::testing
