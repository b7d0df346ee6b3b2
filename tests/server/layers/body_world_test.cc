// What bodies, rotors and blasts do to the wind and the water, with default settings.
#include <absl/strings/str_format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "server/stream/vectors.h"
#include "tests/scenes/water_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

constexpr char kPond[] =
    "terrain: {procedural: {kind: flat, size_m: 128}}\nriver: {cell_m: 2, edges: closed, "
    "initial_level_m: 5}\nripples: {}\n";

// 200 m long and 64 wide, falling by 1 in 100 toward the east.
std::string Channel(const ScratchFolder& folder) {
  std::string grid = "ncols 100\nnrows 32\nxllcorner 0\nyllcorner 0\ncellsize 2\n";
  for (int cell = 0; cell < 3200; ++cell)
    absl::StrAppendFormat(&grid, "%g ",
                          8 - 0.02 * (cell % 100) + (std::abs(2 * (cell / 100) - 31) > 10 ? 6 : 0));
  return absl::StrFormat(
      "terrain: {file: '%s'}\nriver: {spin_up_s: 200, sources: [{position_m: [10, 32], "
      "discharge_m3ps: 120, radius_m: 8}]}\nripples: {}\n",
      folder.Write("channel.asc", grid).string());
}

// The highest ripple within 12 m.
double RipplesAround(WetWorld& world, const Vec2d& at_m) {
  std::vector<Vec3d> points_m;
  for (int y = -12; y <= 12; ++y) {
    for (int x = -12; x <= 12; ++x) points_m.push_back({at_m.x + x, at_m.y + y});
  }
  std::vector<WaterPoint> waters(points_m.size(), {.kind = WaterKind::kSea, .depth_m = 99});
  world.layer("ripples").AddWater(points_m, kRippleWaves, 0, waters);
  double highest_m = 0;
  for (const WaterPoint& water : waters) highest_m = std::max(highest_m, std::abs(water.height_m));
  return highest_m;
}

Vec3d WindAt(WetWorld& world, const Vec3d& at_m) {
  return VectorOf(world.Look(at_m).samples(0).wind().velocity_mps());
}

Vec3d ForceOf(const v1::Load& load) {
  return load.force_n().empty() ? Vec3d{}
                                : Vec3d{load.force_n(0), load.force_n(1), load.force_n(2)};
}

TEST(Wakes, FollowTheSpeedThroughTheWater) {
  const ScratchFolder folder;
  WetWorld world;
  const auto wake_m = [&](const std::string& yaml, double from_m, double speed_mps) {
    EXPECT_OK(world.Load(yaml));
    EXPECT_OK(world.Apply(absl::StrFormat(
        "commands {set_water_emitter {name: 'h' kind: WATER_EMITTER_KIND_HULL position_m {x: %g y: "
        "32} radius_m: 1.2 depth_m: 0.4 velocity_mps {x: %g}}}",
        from_m, speed_mps)));
    EXPECT_OK(world.Run(6));
    return RipplesAround(world, {from_m + 6 * speed_mps, 32});
  };
  const double moored_m = wake_m(Channel(folder), 100, 0);
  const double current_mps = world.Sample(100, 32)->river().velocity_mps().x();
  ASSERT_GT(current_mps, 3.2);
  // The two are one flow, seen from two frames, but for the drift's own diffusion.
  EXPECT_NEAR(moored_m / wake_m(kPond, 100, -current_mps), 1, 0.25);
  EXPECT_LT(wake_m(Channel(folder), 90, current_mps), 0.05 * moored_m);
}

TEST(Bodies, MakeAWakeUnlessTheyFlyOrIgnoreTheRipples) {
  WetWorld world;
  const auto wake_m = [&](double z_m, const char* more) {
    EXPECT_OK(world.Load(kPond));
    EXPECT_OK(world.Apply(absl::StrFormat(
        "commands {set_body {name: 'b' position_m {x: 30 y: 64 z: %g} velocity_mps {x: 6} parts "
        "{shape {box {size_m {x: 6 y: 2 z: 1}}} drag {x: 0.1 y: 1 z: 1}} %s}}",
        z_m, more)));
    EXPECT_OK(world.Run(5));
    return RipplesAround(world, {55, 64});
  };
  const double light_m = wake_m(5.3, "");
  EXPECT_GT(light_m, 0.03);
  EXPECT_NEAR(wake_m(5.1, "") / light_m, 2, 0.1);
  const v1::BodyReport report = world.Look().bodies(0);
  EXPECT_NEAR(report.submerged_m3(), 4.8, 0.1);
  // Its own wake does not add to its drag, ρ Cd A v² / 2.
  EXPECT_NEAR(ForceOf(report.load().water()).x / (-500 * 0.1 * 0.8 * 36), 1, 0.05);
  EXPECT_EQ(wake_m(6, ""), 0);
  EXPECT_EQ(wake_m(5.1, "ignores: 'ripples'"), 0);
}

TEST(Wakes, ANewOneHasRoomInACrowdedSea) {
  WetWorld world;
  ASSERT_OK(
      world.Load("terrain: {procedural: {kind: flat, size_m: 64}, sea_level_m: 9}\nocean: "
                 "{resolution: 64}\nripples: {max_cells: 12000}"));
  const auto launch = [&](int y_m) {
    return world.Apply(
        absl::StrFormat("commands {set_water_emitter {name: '%d' kind: WATER_EMITTER_KIND_HULL "
                        "position_m {y: %d} radius_m: 2 depth_m: 0.3 velocity_mps {x: 6}}}",
                        y_m, y_m));
  };
  for (const int y_m : {0, 200, 400}) ASSERT_OK(launch(y_m));
  ASSERT_OK(world.Run(20));
  ASSERT_OK(launch(600));
  ASSERT_OK(world.Run(5));
  for (const int y_m : {0, 200, 400}) EXPECT_GT(RipplesAround(world, {145, 1.0 * y_m}), 0.1) << y_m;
  EXPECT_GT(RipplesAround(world, {25, 600}), 0.1);
}

// A boat's wake along 30 m of its way, and then a splash's ring, beside so many players' fleets.
std::vector<double> WavesBeside(int players) {
  WetWorld world;
  EXPECT_OK(
      world.Load("terrain: {procedural: {kind: flat, size_m: 64}, sea_level_m: 9}\nocean: "
                 "{resolution: 64}\nripples: {max_cells: 100000}"));
  for (int hull = 0; hull < 64 * players; ++hull) {
    EXPECT_OK(world.Apply(
        absl::StrFormat("commands {set_water_emitter {name: '%d' kind: WATER_EMITTER_KIND_HULL "
                        "position_m {x: 20000 y: %d} radius_m: 4 depth_m: 4 velocity_mps {x: 20}}}",
                        hull, -200 * hull),
        {.owner = std::to_string(hull / 64), .player = true}));
  }
  EXPECT_OK(world.Run(4));
  EXPECT_OK(
      world.Apply("commands {set_body {name: 'b' position_m {y: 200 z: 9.1} velocity_mps {x: 6} "
                  "parts {shape {box {size_m {x: 6 y: 2 z: 2}}}}}}",
                  {.owner = "ann", .player = true}));
  EXPECT_OK(world.Run(6));
  EXPECT_OK(
      world.Apply("commands {set_water_emitter {kind: WATER_EMITTER_KIND_SPLASH position_m {y: "
                  "600} radius_m: 2 depth_m: 1}}",
                  {.owner = "bob", .player = true}));
  EXPECT_OK(world.Run(2));
  const LayerStats stats = world.layer("ripples").stats();
  EXPECT_EQ(stats.crowded, players > 0);
  EXPECT_LE(stats.awake_cells, 100'000);
  return {RipplesAround(world, {42, 200}), RipplesAround(world, {27, 215}),
          RipplesAround(world, {0, 600})};
}

TEST(Wakes, FleetsFarOutAtSeaTakeNoOtherOwners) {
  const std::vector<double> alone_m = WavesBeside(0), beside_m = WavesBeside(4);
  for (size_t wave = 0; wave < alone_m.size(); ++wave) {
    EXPECT_GT(alone_m[wave], 0.01) << wave;
    // A hull in a crowded sea gets its bricks up to three steps later.
    EXPECT_NEAR(beside_m[wave] / alone_m[wave], 1, 0.05) << wave;
  }
}

TEST(Wakes, APlayersFleetTakesAQuarterOfTheCellsAndAnAuthoritysMore) {
  const std::string yaml =
      "terrain: {procedural: {kind: flat, size_m: 64}, sea_level_m: 9}\nocean: {resolution: "
      "64}\nripples: {}";
  for (const bool player : {true, false}) {
    WetWorld world, resumed;
    ASSERT_OK(world.Load(yaml));
    for (int hull = 0; hull < 64; ++hull) {
      ASSERT_OK(world.Apply(
          absl::StrFormat("commands {set_water_emitter {name: '%d' kind: WATER_EMITTER_KIND_HULL "
                          "position_m {x: 900 y: %d} radius_m: 4 depth_m: 4 velocity_mps {x: 30}}}",
                          hull, -200 * hull),
          {.owner = "ann", .player = player}));
    }
    ASSERT_OK(world.Run(3));
    const int64_t cells = world.layer("ripples").stats().awake_cells;
    EXPECT_TRUE(player ? cells < 300'000 : cells > 400'000) << cells;
    if (!player) continue;
    const Snapshot saved = world.Save();
    ASSERT_OK(resumed.Load(yaml, world.time_s(), &saved));
    ASSERT_OK(world.Run(0.5));
    ASSERT_OK(resumed.Run(0.5));
    EXPECT_EQ(world.Save().Hash(), resumed.Save().Hash());
  }
}

TEST(Bodies, AGateOfTwoLeavesHoldsALakeAndBearsItsThrust) {
  const std::string lake =
      "terrain: {procedural: {kind: flat, size_m: 32}}\n"
      "river: {cell_m: 1, edges: closed, gates: [{name: weir, from_m: [16, 0], to_m: [16, 32], "
      "crest_m: 9}], lakes: [{position_m: [5, 5], level_m: 2}]}";
  WetWorld world;
  ASSERT_OK(world.Load(lake));
  const auto leaf = [](int y_m) {
    return absl::StrFormat("parts {position_m {y: %d} shape {box {size_m {x: 0.1 y: 20 z: 3}}}}",
                           y_m);
  };
  ASSERT_OK(world.Apply("commands {set_body {name: 'gate' position_m {x: 16.2 y: 16 z: 1.5} " +
                        leaf(-6) + leaf(6) + "}} commands {set_gate {name: 'weir' opening: 1}}"));
  ASSERT_OK(world.Run(5));
  EXPECT_EQ(world.Sample(20, 16)->river().depth_m(), 0);
  EXPECT_NEAR(ForceOf(world.Look().bodies(0).load().total()).x / (1000 * 9.81 * 32 * 2 * 2 / 2), 1,
              0.05);
  ASSERT_OK(world.Apply("commands {set_body {name: 'gate' position_m {x: 16.2 y: 16 z: 5}}}"));
  ASSERT_OK(world.Run(2));
  EXPECT_GT(world.Sample(20, 16)->river().depth_m(), 0.3);
}

TEST(Bodies, AMooredBargeSlowsTheRiverBehindIt) {
  const ScratchFolder folder;
  WetWorld world;
  ASSERT_OK(world.Load(Channel(folder)));
  const v1::PointSample free = *world.Sample(110, 32);
  ASSERT_OK(
      world.Apply(absl::StrFormat("commands {set_body {name: 'b' position_m {x: 100 y: 32 z: %g} "
                                  "parts {shape {box {size_m {x: 8 y: 4 z: 1}}}}}}",
                                  world.Sample(100, 32)->water().height_m())));
  ASSERT_OK(world.Run(10));
  EXPECT_LT(world.Sample(110, 32)->river().velocity_mps().x(),
            0.9 * free.river().velocity_mps().x());
}

TEST(Bodies, ASailFeelsAnothersShadowAndNotItsOwn) {
  const auto boat = [](const char* name, double x_m, const char* more) {
    return absl::StrFormat(
        "commands {set_body {name: '%s' position_m {x: %g y: 32 z: 1} parts {shape {box {size_m "
        "{x: 2 y: 6 z: 2}}}} "
        "parts {position_m {z: 5} orientation {w: 1 z: 1} foil {area_m2: 15 span_m: 6}} %s}}",
        name, x_m, more);
  };
  const auto pull_n = [](const std::string& boats) {
    WetWorld world;
    EXPECT_OK(
        world.Load("terrain: {procedural: {kind: flat, size_m: 64}}\nwind: {cell_m: 2, ceiling_m: "
                   "32, inflow: {speed_mps: 8, gustiness: 0}}"));
    EXPECT_OK(world.Apply(boats));
    EXPECT_OK(world.Run(8));
    return ForceOf(world.Look().bodies(0).load().air()).x;
  };
  const double free_n = pull_n(boat("a", 40, "ignores: 'wind'"));
  EXPECT_GT(free_n, 400);
  // A boat's speed goes as the root of the pull.
  EXPECT_NEAR(std::sqrt(pull_n(boat("a", 40, "")) / free_n), 1, 0.05);
  EXPECT_LT(pull_n(boat("a", 40, "") + boat("b", 25, "")) / free_n, 0.85);
}

// A corridor, 2 m wide and 2.5 high, through a block that the wind meets from the west.
constexpr char kCorridor[] = R"(
terrain:
  procedural: {kind: flat, size_m: 32}
  solids:
    - {box: {size_m: [12, 4, 4]}, position_m: [16, 16, 2]}
    - {box: {size_m: [14, 2, 2.5]}, position_m: [16, 16, 1.25], hollow: true}
wind: {cell_m: 1, ceiling_m: 12, inflow: {speed_mps: 6, from_deg: 270, gustiness: 0}}
)";

TEST(Bodies, AShutDoorBearsThePressureAcrossItHoweverItIsMade) {
  const auto leaf = [](double y_m, double width_m) {
    return absl::StrFormat("parts {position_m {y: %g} shape {box {size_m {x: 0.05 y: %g z: 2.5}}}}",
                           y_m, width_m);
  };
  const auto door = [](const char* name, double x_m, const std::string& more) {
    return absl::StrFormat("commands {set_body {name: '%s' position_m {x: %g y: 16 z: 1.25} %s}}",
                           name, x_m, more);
  };
  WetWorld world;
  for (const std::string& doors :
       {door("a", 14.3, leaf(0, 2)), door("a", 14.3, leaf(-0.3, 1.4) + leaf(0.3, 1.4)),
        door("a", 14.3, leaf(-0.5, 1)) + door("b", 14.3, leaf(0.5, 1)),
        door("a", 14.3, leaf(0, 2.6) + "orientation {w: 0.05 z: 1}")}) {
    SCOPED_TRACE(doors);
    ASSERT_OK(world.Load(kCorridor));
    ASSERT_OK(world.Apply(doors));
    ASSERT_OK(world.Run(8));
    // The signal speed is its least, 40 m/s.
    const auto pressure_pa = [&](double x_m) {
      return 1.225 * 40 * 40 * (world.Look({x_m, 16, 1.25}).samples(0).wind().density() - 1);
    };
    const double thrust_n = (pressure_pa(12) - pressure_pa(17)) * 2 * 2.5;
    Vec3d force_n;
    const v1::SampleResponse seen = world.Look();
    for (const v1::BodyReport& body : seen.bodies()) force_n += ForceOf(body.load().air());
    EXPECT_NEAR(force_n.x / thrust_n, 1, 0.05);
    // A building's front and back differ by about the dynamic pressure at its top.
    const double top_mps = WindAt(world, {2, 16, 4}).x;
    EXPECT_NEAR(force_n.x / (1.225 / 2 * top_mps * top_mps * 5), 1.2, 0.6);
  }
}

TEST(Bodies, OneThatFillsNoOpeningHasOnlyItsDrag) {
  // In the open, on the roof, and against the side wall.
  for (const Vec3d& at_m : {Vec3d{16, 6, 1}, {16, 16, 5}, {16, 13, 1}}) {
    const auto force_n = [&](const char* more) {
      WetWorld world;
      EXPECT_OK(world.Load(kCorridor));
      EXPECT_OK(world.Apply(absl::StrFormat(
          "commands {set_body {name: 'a' position_m {x: %g y: %g z: %g} parts {shape {box {size_m "
          "{x: 0.05 y: 2 z: 2}}} %s}}}",
          at_m.x, at_m.y, at_m.z, more)));
      EXPECT_OK(world.Run(1));
      return ForceOf(world.Look().bodies(0).load().air()).x;
    };
    EXPECT_NE(force_n(""), 0);
    EXPECT_EQ(force_n("drag {}"), 0) << "it bears no pressure besides";
  }
}

TEST(Bodies, ThoseThatACrowdedVolumeLeavesOutHaveAPartialLoad) {
  WetWorld world;
  ASSERT_OK(
      world.Load("terrain: {procedural: {kind: flat, size_m: 64}}\n"
                 "volumes: [{name: tank, position_m: [30, 30, 0], size_m: [8, 8, 4], cell_m: 1, "
                 "liquid: {}}]"));
  const Sender host{"host", 1024};
  for (int index = 0; index < 260; ++index) {
    ASSERT_OK(
        world.Apply(absl::StrFormat("commands {set_body {name: '%03d' position_m {x: 30 y: 30 "
                                    "z: 2} parts {shape {sphere {radius_m: 0.5}}}}}",
                                    index),
                    host));
  }
  const auto partial = [&] {
    EXPECT_OK(world.Run(0.2));
    return std::ranges::count_if(world.Look().bodies(),
                                 [](const v1::BodyReport& body) { return body.load().partial(); });
  };
  EXPECT_EQ(partial(), 4);
  ASSERT_OK(world.Apply("commands {remove_body {name: '000'}}", host));
  EXPECT_EQ(partial(), 3);
}

TEST(Rotors, BlowAsMomentumTheorySaysAndRuffleTheWater) {
  WetWorld world;
  ASSERT_OK(
      world.Load("terrain: {procedural: {kind: flat, size_m: 64}, sea_level_m: 9}\nocean: "
                 "{resolution: 64}\nripples: {}\n"
                 "wind: {cell_m: 2, ceiling_m: 56, spin_up: false, inflow: {speed_mps: 0}}"));
  ASSERT_OK(
      world.Apply("commands {set_body {name: 'h' position_m {x: 32 y: 32 z: 29} parts {rotor "
                  "{radius_m: 5 thrust_n: 20000}}}}"));
  ASSERT_OK(world.Run(5));
  // At the disc it is sqrt(T / (2 ρ A)), which is 10.2 m/s, and far below it up to twice that.
  EXPECT_THAT(-WindAt(world, {32, 32, 23}).z,
              ::testing::AllOf(::testing::Gt(10), ::testing::Lt(20.4)));
  EXPECT_NEAR(ForceOf(world.Look().bodies(0).load().air()).z, 20000, 1);
  // Its downwash presses as hard as 2.6 cm of water.
  EXPECT_THAT(RipplesAround(world, {32, 32}),
              ::testing::AllOf(::testing::Gt(0.01), ::testing::Lt(0.15)));
}

TEST(Blasts, MoveTheAirTheRipplesAndTheRiver) {
  WetWorld world;
  ASSERT_OK(
      world.Load(std::string(kPond) + "wind: {cell_m: 8, spin_up: false, inflow: {speed_mps: 0}}"));
  ASSERT_OK(
      world.Apply("commands {create_emitter {kind: EMITTER_KIND_BLAST position_m {x: 64 y: 64 z: "
                  "7} shape {sphere {radius_m: 12}} speed_mps: 40}}"));
  double peak_mps = 0;
  for (int tick = 0; tick < 6; ++tick) {
    ASSERT_OK(world.Run(0.05));
    peak_mps = std::max<double>(peak_mps, WindAt(world, {84, 64, 10}).x);
  }
  EXPECT_GT(peak_mps, 1.5);
  EXPECT_GT(RipplesAround(world, {64, 64}), 0.1);
  EXPECT_GT(world.Sample(72, 64)->river().velocity_mps().x(), 0.05);
  EXPECT_LT(world.Sample(56, 64)->river().velocity_mps().x(), -0.05);
  // It leaves no wind behind.
  ASSERT_OK(world.Run(3));
  EXPECT_LT(std::abs(WindAt(world, {84, 64, 10}).x), 0.3);
}

TEST(Bodies, AStillCompoundBodyHasASteadyBuoyancyInSphWhichThenSleeps) {
  WetWorld world;
  ASSERT_OK(world.Load(
      "terrain: {procedural: {kind: flat, size_m: 64}}\n"
      "volumes: [{name: tank, position_m: [32, 32, 0], size_m: [1.2, 1.2, 1.4], cell_m: 0.1, "
      "walls: "
      "tank, sph: {}, emitters: [{kind: liquid, once: true, position_m: [0, 0, 0.4], shape: {box: "
      "{size_m: [2, 2, 0.8]}}}]}]"));
  ASSERT_OK(world.Run(0.3));
  // A cross of 0.072 m³, with four inner corners.
  ASSERT_OK(world.Apply(
      "commands {set_body {name: 'cross' position_m {x: 32 y: 32 z: 0.4} parts {shape {box {size_m "
      "{x: 0.6 y: 0.3 z: 0.3}}}} parts {position_m {x: 0.1} shape {box {size_m {x: 0.3 y: 0.5 z: "
      "0.3}}}}}}"));
  ASSERT_OK(world.Run(2.5));
  const Vec3d lift_n{0, 0, 9810 * 0.072};
  for (int frame = 0; frame < 30; ++frame) {
    ASSERT_OK(world.Run(0.1));
    EXPECT_LT(Length(ForceOf(world.Look().bodies(0).load().liquid()) - lift_n), 0.05 * lift_n.z);
  }
  EXPECT_TRUE(world.Look().volumes(0).state().asleep());
}

TEST(Bodies, ACompoundBodyHasOneLoadFromATankAlsoWhileThatSleeps) {
  const std::string tank =
      "terrain: {procedural: {kind: flat, size_m: 64}}\n"
      "volumes: [{name: tank, position_m: [30, 30, 0], size_m: [2.4, 2.4, 2], cell_m: 0.1, walls: "
      "tank, liquid: {},"
      " emitters: [{kind: liquid, once: true, position_m: [0, 0, 0.7], shape: {box: {size_m: [3, "
      "3, 1.4]}}}]}]\n"
      "bodies: [{name: cross, position_m: [30, 30, 0.7], parts: [{shape: {box: {size_m: [1.2, 0.4, "
      "0.4]}}},"
      " {position_m: [0.2, 0, 0], shape: {box: {size_m: [0.4, 1.2, 0.4]}}}]}]";
  WetWorld world;
  ASSERT_OK(world.Load(tank));
  for (int second = 0; second < 30 && !world.Look().volumes(0).state().asleep(); ++second)
    ASSERT_OK(world.Run(1));
  ASSERT_TRUE(world.Look().volumes(0).state().asleep());
  const Snapshot saved = world.Save();
  ASSERT_OK(world.Load(tank, world.time_s(), &saved));
  ASSERT_OK(world.Run(0.1));
  const v1::BodyLoad load = world.Look().bodies(0).load();
  EXPECT_NEAR(ForceOf(load.total()).z / (9810 * 0.32), 1, 0.05);
  EXPECT_EQ(ForceOf(load.total()).z, ForceOf(load.liquid()).z);
  // The second arm adds 0.128 m³, 0.2 m from the origin.
  EXPECT_NEAR(load.total().torque_nm(1) / (-9810 * 0.128 * 0.2), 1, 0.1);
}

}  // namespace
}  // namespace leeward::testing
