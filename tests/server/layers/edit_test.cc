// Every layer follows an edit of the terrain, as a world that was made so would have it.
#include <random>

#include <absl/strings/str_format.h>
#include <gtest/gtest.h>

#include "server/stream/vectors.h"
#include "tests/scenes/water_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"
#include "tests/support/vectors.h"

namespace leeward::testing {
namespace {

using absl::StatusCode;

double DriftOf(Layer& layer) {
  const LayerLedger ledger = layer.Audit();
  return std::abs(ledger.initial + ledger.injected - ledger.drained - ledger.current) /
         std::max(ledger.current, ledger.injected);
}

Vec3d WindAt(WetWorld& world, const Vec3d& at_m) {
  const v1::Vec3 wind = world.Look(at_m).samples(0).wind().velocity_mps();
  return {wind.x(), wind.y(), wind.z()};
}

constexpr char kHouse[] = "{name: house, box: {size_m: [20, 20, 20]}, position_m: [60, 64, 10]}";
constexpr char kAddHouse[] =
    "commands {add_solid {name: 'house' box {size_m {x: 20 y: 20 z: 20}} position_m {x: 60 y: 64 "
    "z: 10}}}";

std::string Town(const std::string& solids) {
  return "terrain: {procedural: {kind: flat, size_m: 128}, solids: [" + solids +
         "]}\nwind: {cell_m: 4, ceiling_m: 64, inflow: {speed_mps: 8, from_deg: 270, sway: 0}}";
}

// Around the house and in its wake, as a share of the second's wind.
double DifferenceOf(WetWorld& a, WetWorld& b) {
  double error = 0, size = 0;
  for (int point = 0; point < 10 * 6 * 4; ++point) {
    const Vec3i step{point % 10, point / 10 % 6, point / 60};
    const Vec3d at_m{34.0 + 10 * step.x, 42.0 + 9 * step.y, 2.0 + 8 * step.z},
        wanted = WindAt(b, at_m);
    error += std::pow(Length(WindAt(a, at_m) - wanted), 2);
    size += Dot(wanted, wanted);
  }
  return std::sqrt(error / size);
}

TEST(EditedWind, BlowsThroughARemovedBuildingAndAroundAnAddedOne) {
  WetWorld emptied, built, empty, town;
  for (WetWorld* world : {&emptied, &town}) ASSERT_OK(world->Load(Town(kHouse)));
  for (WetWorld* world : {&built, &empty}) ASSERT_OK(world->Load(Town("")));
  const Vec3d inside_m{60, 64, 10};
  ASSERT_GT(DifferenceOf(town, empty), 0.2);
  ASSERT_OK(emptied.Apply("commands {remove_solid {name: 'house'}}"));
  ASSERT_OK(built.Apply(kAddHouse));
  for (WetWorld* world : {&emptied, &built, &empty, &town}) ASSERT_OK(world->Run(1));
  RecordProperty("through_mps", absl::StrFormat("%.2f of %.2f", WindAt(emptied, inside_m).x,
                                                WindAt(empty, inside_m).x));
  EXPECT_GT(WindAt(emptied, inside_m).x, 0.5 * WindAt(empty, inside_m).x);
  EXPECT_TRUE(built.Look(inside_m).samples(0).wind().solid());
  for (WetWorld* world : {&emptied, &built, &empty, &town}) ASSERT_OK(world->Run(40));
  RecordProperty("rms", absl::StrFormat("%.4f removed, %.4f added", DifferenceOf(emptied, empty),
                                        DifferenceOf(built, town)));
  EXPECT_LT(DifferenceOf(emptied, empty), 0.05);
  EXPECT_LT(DifferenceOf(built, town), 0.05);
  EXPECT_LT(DriftOf(emptied.layer("wind")), 1e-5);
  EXPECT_LT(DriftOf(built.layer("wind")), 1e-5);
  // The air that the house has displaced.
  EXPECT_NEAR(empty.layer("wind").Audit().current - built.layer("wind").Audit().current, 8000,
              2000);
}

constexpr char kHills[] = R"(
terrain:
  procedural: {kind: hills, seed: 3, size_m: 256, relief_m: 24}
  solids: [{name: s0, box: {size_m: [20, 14, 30]}, position_m: [100, 120, 0], above_ground: true}]
wind:
  cell_m: 16
  ceiling_m: 256
  spin_up: false
  inflow: {speed_mps: 7, from_deg: 250}
  regions: [{position_m: [128, 128], size_m: [64, 64], cell_m: 4}]
river: {cell_m: 4, initial_level_m: 6, edges: closed}
ripples: {cell_m: 1}
)";

std::string RandomEdit(std::mt19937& random) {
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const double x_m = between(8, 248), y_m = between(8, 248), size_m = between(3, 24),
               other = between(0, 90);
  const std::string name = absl::StrFormat("name: 's%d'", random() % 3),
                    place = absl::StrFormat("position_m {x: %f y: %f}", x_m, y_m);
  const char* const roles[] = {"", "", "hollow: true", "porosity: 0.4"};
  switch (random() % 5) {
    case 0:
      return "commands {remove_solid {" + name + "}}";
    case 1:
    case 2:
      return absl::StrFormat(
          "commands {remove_solid {%s}} commands {add_solid {%s %s above_ground: true rotation_deg "
          "{z: %f} box {size_m {x: %f y: 9 z: %f}} %s}}",
          name, name, place, other, size_m, 2 * size_m, roles[random() % 4]);
    default:
      return absl::StrFormat("commands {edit_terrain {%s radius_m: %f %s_m: %f}}", place,
                             size_m + 8, other < 45 ? "raise" : "lower", size_m / 3);
  }
}

// The first world has taken its edits one by one, and the second takes them all at once.
TEST(Edits, GoOnFromACheckpointToTheSameBitsAndKeepTheLedgers) {
  for (const int seed : {1, 2}) {
    std::mt19937 random(seed);
    WetWorld first, second;
    ASSERT_OK(first.Load(kHills));
    for (int edit = 0; edit < 16; ++edit) {
      ASSERT_OK(first.Apply(RandomEdit(random)));
      ASSERT_OK(first.Run(0.15));
    }
    const Snapshot saved = first.Save();
    ASSERT_OK(second.Load(kHills, first.time_s(), &saved));
    EXPECT_THAT(second.simulation().parts().warnings, ::testing::IsEmpty());
    EXPECT_EQ(second.Save().Hash(), saved.Hash());
    ASSERT_OK(first.Run(1));
    ASSERT_OK(second.Run(1));
    EXPECT_EQ(second.Save().Hash(), first.Save().Hash());
    for (const char* layer : {"wind", "river"}) {
      EXPECT_LT(DriftOf(first.layer(layer)), 1e-5) << layer;
      EXPECT_EQ(first.layer(layer).stats().resets, 0) << layer;
    }
  }
}

TEST(Edits, GiveTheCellsOfAWholeBake) {
  const std::string solids =
      "{name: s0, box: {size_m: [20, 14, 30]}, position_m: [100, 120, 0], above_ground: true}";
  std::string described = kHills;
  described.replace(
      described.find(solids), solids.size(),
      "{name: s0, box: {size_m: [20, 14, 30]}, position_m: [150, 140, 0], above_ground: true, "
      "rotation_deg: [0, 0, 30]}, "
      "{name: tower, capsule: {radius_m: 9, length_m: 120}, position_m: [40, 200, 40]}");
  WetWorld first, edited, baked;
  ASSERT_OK(first.Load(kHills));
  ASSERT_OK(first.Run(0.5));
  Snapshot saved = first.Save();
  ASSERT_OK(
      first.Apply("commands {move_solid {name: 's0' position_m {x: 150 y: 140} above_ground: true "
                  "rotation_deg {z: 30}}}"
                  "commands {add_solid {name: 'tower' capsule {radius_m: 9 length_m: 120} "
                  "position_m {x: 40 y: 200 z: 40}}}"));
  // Both start from the same flow.
  ASSERT_OK(baked.Load(described, first.time_s(), &saved));
  saved.terrain = first.Save().terrain;
  ASSERT_OK(edited.Load(kHills, first.time_s(), &saved));
  ASSERT_OK(edited.Run(2));
  ASSERT_OK(baked.Run(2));
  std::mt19937 random(1);
  std::uniform_real_distribution<double> across(0, 256);
  for (int point = 0; point < 2000; ++point) {
    const Vec3d at_m{across(random), across(random), 20 + across(random) / 3};
    ASSERT_EQ(edited.Look(at_m).samples(0).wind().DebugString(),
              baked.Look(at_m).samples(0).wind().DebugString());
  }
}

class EditedWater : public ::testing::Test {
 protected:
  // A sea 8 m deep, and a square of land 1 m under it, behind a dyke.
  void Load(const std::string& layers) {
    const std::string grid = GridOf({256, 256}, 4, [&](double x, double y) {
      const double out_m = std::max(std::abs(x - 128), std::abs(y - 128));
      return out_m < 48 ? -1 : out_m > 56 ? -8 : 1.5;
    });
    ASSERT_OK(
        world.Load(absl::StrFormat("terrain: {file: '%s', sea_level_m: 0}\nocean: {resolution: 64, "
                                   "weather: {speed_mps: 0}}\n%s",
                                   folder_.Write("polder.asc", grid).string(), layers)));
  }
  // As a client has it, which must be as the server does.
  WaterPoint WaterAt(double x_m, double y_m) {
    WaterClient client(world, {x_m, y_m}, 20);
    for (int frame = 0; frame < 2; ++frame) {
      EXPECT_OK(world.Run(0.1));
      EXPECT_OK(client.Receive());
    }
    const WaterPoint water = client.At(x_m, y_m, world.time_s()).water;
    EXPECT_NEAR(water.height_m, world.Sample(x_m, y_m)->water().height_m(), 0.02);
    return water;
  }

  WetWorld world;

 private:
  ScratchFolder folder_;
};

TEST_F(EditedWater, ACraterInADykeFloodsTheLandBehindIt) {
  Load("river: {}");
  ASSERT_OK(world.Run(5));
  ASSERT_EQ(WaterAt(128, 128).kind, WaterKind::kNone);
  ASSERT_OK(
      world.Apply("commands {edit_terrain {position_m {x: 76 y: 128} radius_m: 14 lower_m: 3}}"));
  ASSERT_OK(world.Run(2));
  EXPECT_EQ(WaterAt(160, 128).kind, WaterKind::kNone);
  ASSERT_OK(world.Run(600));
  EXPECT_NEAR(WaterAt(160, 160).depth_m, 1, 0.1);
  RecordProperty("drift", absl::StrFormat("%.2g", DriftOf(world.layer("river"))));
  EXPECT_LT(DriftOf(world.layer("river")), 1e-5);

  // A mended dyke holds the flood in, and that runs off a mound.
  ASSERT_OK(
      world.Apply("commands {edit_terrain {position_m {x: 76 y: 108} to_m {x: 76 y: 148} radius_m: "
                  "8 level_m: 1.5}}"));
  ASSERT_OK(
      world.Apply("commands {edit_terrain {position_m {x: 128 y: 128} radius_m: 20 raise_m: 3}}"));
  ASSERT_OK(world.Run(120));
  EXPECT_LT(WaterAt(128, 128).depth_m, 0.02);
  EXPECT_GT(WaterAt(160, 160).depth_m, 0.85);
  EXPECT_LT(DriftOf(world.layer("river")), 1e-5);
}

TEST_F(EditedWater, TheSeasFloorFollows) {
  Load("ripples: {cell_m: 1}");
  EXPECT_NEAR(WaterAt(30, 128).depth_m, 8, 0.1);
  ASSERT_OK(
      world.Apply("commands {edit_terrain {position_m {x: 30 y: 128} radius_m: 20 raise_m: 5}}"));
  EXPECT_NEAR(WaterAt(30, 128).depth_m, 3, 0.1);
  ASSERT_OK(
      world.Apply("commands {edit_terrain {position_m {x: 30 y: 128} radius_m: 20 level_m: 2}}"));
  EXPECT_EQ(WaterAt(30, 128).kind, WaterKind::kNone);
}

constexpr char kYard[] = R"(
terrain:
  procedural: {kind: flat, size_m: 64}
  spacing_m: 0.5
  solids:
    - {name: wall, box: {size_m: [0.4, 3, 3]}, position_m: [20, 20, 1]}
    - {name: table, box: {size_m: [3, 3, 2]}, position_m: [40, 20, 1]}
volumes:
  - {name: tank, position_m: [20, 20, 0], size_m: [4, 1, 2], cell_m: 0.125, walls: tank, %s,
     emitters: [{kind: liquid, once: true, position_m: [-1.1, 0, 0.4], shape: {box: {size_m: [1.8, 1, 0.8]}}}]}
deformables:
  - {name: flag, position_m: [40, 40, 3], above_ground: true, cloth: {grid: {width_m: 1, height_m: 0.6}}, pins: [{side: left}]}
  - {name: cover, position_m: [39.5, 19.5, 2.1], rotation_deg: [90, 0, 0], cloth: {grid: {width_m: 1, height_m: 1}}}
)";

TEST(EditedVolumes, LiquidRunsThroughARemovedWallAndOffRaisedGround) {
  for (const char* solver : {"liquid: {}", "sph: {}"}) {
    SCOPED_TRACE(solver);
    WetWorld world;
    ASSERT_OK(world.Load(absl::StrFormat(kYard, solver)));
    ASSERT_OK(world.Run(0.5));
    const Vec3d behind_m{21.2, 20, 0.08};
    EXPECT_FALSE(world.Look(behind_m).samples(0).has_volume());
    const uint64_t particles = world.Look().volumes(0).particles();
    ASSERT_OK(world.Apply("commands {remove_solid {name: 'wall'}}"));
    ASSERT_OK(world.Run(1.5));
    EXPECT_TRUE(world.Look(behind_m).samples(0).has_volume());
    EXPECT_EQ(world.Look().volumes(0).particles(), particles);
    ASSERT_OK(world.Apply(
        "commands {edit_terrain {position_m {x: 18 y: 20} radius_m: 1.6 raise_m: 0.8}}"));
    ASSERT_OK(world.Run(1));
    EXPECT_FALSE(world.Look({18.3, 20, 0.3}).samples(0).has_volume());
    EXPECT_LT(DriftOf(world.layer("volumes")), 1e-9);
    EXPECT_EQ(world.layer("volumes").stats().resets, 0);
    ASSERT_OK(
        world.Apply("commands {edit_terrain {position_m {x: 20 y: 20} radius_m: 10 raise_m: 10}}"));
    ASSERT_OK(world.Run(0.1));
    EXPECT_EQ(world.Look().volumes(0).particles(), 0);
    EXPECT_LT(DriftOf(world.layer("volumes")), 1e-9);
  }
}

TEST(EditedCloth, FallsOffARemovedTableAndRisesWithItsGround) {
  WetWorld world;
  ASSERT_OK(world.Load(absl::StrFormat(kYard, "liquid: {}")));
  ASSERT_OK(world.Apply("commands {remove_volume {name: 'tank'}}"));
  ASSERT_OK(world.Run(1));
  EXPECT_NEAR(world.Look().deformables(1).high_m().z(), 2, 0.1);
  const double top_m = world.Look().deformables(0).high_m().z();
  ASSERT_OK(
      world.Apply("commands {remove_solid {name: 'table'}} commands {edit_terrain {position_m {x: "
                  "40 y: 40} radius_m: 8 raise_m: 25}}"));
  ASSERT_OK(world.Run(4));
  EXPECT_LT(world.Look().deformables(1).high_m().z(), 0.3);
  const v1::DeformableReport flag = world.Look().deformables(0);
  EXPECT_NEAR(flag.high_m().z(), top_m + 25, 0.01);
  EXPECT_LT(flag.high_m().z() - flag.low_m().z(), 1.3);

  ASSERT_OK(
      world.Apply("commands {add_solid {name: 'tower' position_m {x: 40 y: 30 z: 20} box {size_m "
                  "{x: 10 y: 30 z: 40}}}}"));
  ASSERT_OK(world.Run(2));
  const v1::SampleResponse lifted = world.Look();
  for (const v1::DeformableReport& each : lifted.deformables()) {
    EXPECT_GT(each.low_m().z(), 39.9);
    EXPECT_LT(Length(VectorOf(each.high_m()) - VectorOf(each.low_m())), 1.6);
  }
}

TEST(EditedShelter, RainFallsWhereARoofWas) {
  const ScratchFolder folder;
  const std::string square = folder.Write("square.obj",
                                          "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 "
                                          "0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n");
  WetWorld world;
  ASSERT_OK(world.Load(
      "terrain: {procedural: {kind: flat, size_m: 64}, solids: [{name: roof, box: {size_m: [4, 4, "
      "0.2]}, position_m: [30, 30, 4]}]}\n"
      "wetness: {surfaces: [{name: floor, resolution: 32, position_m: [30, 30, 2], mesh: " +
      square +
      ", material: {evaporation_mm_per_h: 0, absorption_mm_per_s: 0, capacity_mm: 100}}]}"));
  const auto film_mm = [&] { return world.Look({30, 30, 2}).samples(0).surface().film_mm(); };
  ASSERT_OK(world.Apply("commands {set_rain {mm_per_h: 360}}"));
  ASSERT_OK(world.Run(2));
  EXPECT_EQ(film_mm(), 0);
  ASSERT_OK(world.Apply("commands {move_solid {name: 'roof' position_m {x: 50 y: 30 z: 4}}}"));
  ASSERT_OK(world.Run(5));
  EXPECT_NEAR(film_mm(), 0.5, 0.1);
}

TEST(Edits, ThatAreWrongNameTheCauseAndChangeNothing) {
  WetWorld world;
  ASSERT_OK(world.Load(kHills));
  const std::string before = world.Save().Hash();
  for (const auto& [action, reason] : std::vector<std::pair<std::string, std::string>>{
           {"add_solid {name: 's0' sphere {radius_m: 3} position_m {x: 9 y: 9}}",
            "another solid's"},
           {"add_solid {sphere {radius_m: 3} position_m {x: 9 y: 9}}", "name"},
           {"add_solid {name: 'a' sphere {radius_m: 3} position_m {x: 9000 y: 9}}", "outside"},
           {"add_solid {name: 'a' sphere {radius_m: nan} position_m {x: 9 y: 9}}", "radius_m"},
           {"add_solid {name: 'a' sphere {radius_m: 30} position_m {x: 9 y: 9 z: 250}}",
            "wind.ceiling_m"},
           {"move_solid {name: 'none' position_m {x: 9 y: 9}}", "none"},
           {"edit_terrain {position_m {x: 9 y: 9} radius_m: 20}", "raise_m"},
           {"edit_terrain {position_m {x: 9 y: 9} radius_m: -1 raise_m: 1}", "radius_m"},
           {"edit_terrain {position_m {x: 9 y: 9} radius_m: 20 level_m: inf}", "level_m"},
           {"edit_terrain {position_m {x: 9 y: 9} stamp_m {columns: 2 rows: 2 values: 1 spacing_m "
            "{x: 9 y: 9}}}",
            "stamp_m"},
           {"remove_solid {name: 's0'}} commands {move_emitter {name: 'none'}", "no emitter"}}) {
    EXPECT_THAT(world.Apply("commands {edit_terrain {position_m {x: 99 y: 99} radius_m: 20 "
                            "raise_m: 1}} commands {" +
                            action + "}"),
                FailsWith(reason));
    EXPECT_EQ(world.Save().Hash(), before) << action;
  }
  // The failures have left nothing behind for the next.
  WetWorld fresh;
  ASSERT_OK(fresh.Load(kHills));
  for (WetWorld* each : {&world, &fresh}) {
    ASSERT_OK(
        each->Apply("commands {edit_terrain {position_m {x: 200 y: 30} radius_m: 20 lower_m: 4}}"));
    ASSERT_OK(each->Run(1));
  }
  EXPECT_EQ(world.Save().Hash(), fresh.Save().Hash());
}

TEST(Edits, OverTheMemoryQuotaAreRefusedAndOthersLeaveItFlat) {
  WetWorld world;
  ASSERT_OK(world.Load(kHills));
  MemoryQuota& quota = world.simulation().parts().scene->ground->memory();
  const auto dig = [&](int edit) {
    return world.Apply(
        absl::StrFormat("commands {edit_terrain {position_m {x: %d y: 128} radius_m: 10 %s_m: 3}}",
                        100 + edit / 2 % 5 * 10, edit % 2 == 0 ? "lower" : "raise"));
  };
  const std::string before = world.Save().Hash();
  {
    const std::optional<MemoryLease> all = quota.Take({quota.left().host_bytes - 100'000});
    EXPECT_THAT(dig(0), FailsAs(StatusCode::kResourceExhausted, "--max-memory-mb"));
  }
  EXPECT_EQ(world.Save().Hash(), before);
  for (int edit = 0; edit < 10; ++edit) ASSERT_OK(dig(edit));
  const int64_t used_bytes = quota.used().host_bytes;
  for (int edit = 0; edit < 40; ++edit) ASSERT_OK(dig(edit));
  EXPECT_LT(quota.used().host_bytes, 1.01 * static_cast<double>(used_bytes));
}

}  // namespace
}  // namespace leeward::testing
