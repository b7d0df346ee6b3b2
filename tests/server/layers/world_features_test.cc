// What a world file says of levels, regions, portals, the air aloft and graphs.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "tests/server/layers/wind_world.h"
#include "tests/support/status.h"
#include "tests/support/vectors.h"

namespace leeward {
namespace {

using testing::FailsWith;
using testing::IsNear;
using testing::WindWorld;

std::string Flat(double size_m, const std::string& wind) {
  return absl::StrFormat(
      "terrain: {procedural: {kind: flat, size_m: %g}, spacing_m: %g}\nwind: {%s}", size_m,
      size_m / 8, wind);
}

v1::LayerInfo InfoOf(const WindWorld& world) {
  v1::LayerInfo info;
  world.layer->Describe(info);
  return info;
}

TEST(Budget, GetsTheSmallestCellsThatKeepWithinIt) {
  const std::string island = "terrain: {procedural: {seed: 7}}\nwind: {spin_up: false, ";
  for (const char* region :
       {"", ", regions: [{position_m: [2000, 2000], size_m: [400, 400], cell_m: 12}]"}) {
    WindWorld world;
    ASSERT_OK(world.Load(absl::StrCat(island, "budget: {cells: 100000}", region, "}")));
    EXPECT_LE(InfoOf(world).cells(), 100'000);
    EXPECT_GT(InfoOf(world).cells(), 60'000);
    EXPECT_GT(InfoOf(world).wind().levels_size(), 1);
    ASSERT_OK(world.Load(absl::StrCat(island, "budget: {memory_mb: 60}", region, "}")));
    EXPECT_LE(world.context.memory->used().host_bytes, 60e6);
    // It is held against whole bricks, at about 600 bytes a cell of air.
    EXPECT_GT(InfoOf(world).cells(), 60e6 / 900);
  }
}

TEST(Regions, GetTheirCellsAndOnlyThereHaveFineTiles) {
  WindWorld world;
  ASSERT_OK(world.Load(Flat(1024,
                            "cell_m: 32, ceiling_m: 1024, spin_up: false, regions: "
                            "[{position_m: [200, 200], size_m: [100, 100], cell_m: 9}]")));
  std::vector<double> sizes_m;
  const v1::LayerInfo info = InfoOf(world);
  for (const auto& level : info.wind().levels()) sizes_m.push_back(level.cell_m());
  EXPECT_THAT(sizes_m, ::testing::ElementsAre(8, 16, 32, 64, 128));
  EXPECT_EQ(info.tiles().ground_level(), 2);
  EXPECT_TRUE(world.layer->tiles().HasTile(0, {3, 3, 0}));
  EXPECT_FALSE(world.layer->tiles().HasTile(0, {12, 12, 0}));
  EXPECT_TRUE(world.layer->tiles().HasTile(2, {3, 3, 3}));
}

TEST(Regions, AnUpdraftHasTheSameSpeedAtThreeCellSizes) {
  std::vector<double> speeds;
  for (const double cell_m : {40, 20, 10}) {
    WindWorld calm;
    ASSERT_OK(calm.Load(
        Flat(480, absl::StrCat("cell_m: ", cell_m, R"(, ceiling_m: 480, inflow: {speed_mps: 0},
        regions: [{position_m: [240, 240, 200], size_m: [160, 160, 240], updraft_mps: 4}])"))));
    calm.Run(60);
    speeds.push_back(calm.VelocityAboveGround({240, 240, 220}).z);
    EXPECT_NEAR(speeds.back(), 4, 0.4) << cell_m;
  }
  RecordProperty("speeds", absl::StrCat(speeds[0], " ", speeds[1], " ", speeds[2]));
  EXPECT_LT(std::ranges::max(speeds) / std::ranges::min(speeds), 1.1);
}

TEST(Regions, ASwirlTurnsAnticlockwiseAtItsSpeed) {
  WindWorld calm;
  ASSERT_OK(calm.Load(Flat(640, R"(cell_m: 20, levels: 1, inflow: {speed_mps: 0},
      regions: [{position_m: [320, 320, 80], size_m: [300, 300, 120], swirl_mps: 6}])")));
  calm.Run(40);
  EXPECT_NEAR(calm.VelocityAboveGround({420, 320, 80}).y, 6 * 100.0 / 150, 0.6);
}

TEST(Regions, AThermalDriftsWithTheWind) {
  WindWorld world;
  ASSERT_OK(world.Load(Flat(2400, R"(cell_m: 60, ceiling_m: 900, levels: 1, spin_up: false,
      inflow: {speed_mps: 3}, regions: [{position_m: [1200, 1200], size_m: [2000, 700],
      thermals: {count: 1, height_m: 600, radius_m: 150, updraft_mps: 4, lifetime_s: 4000}}])")));
  // The centre of the rising air, and its fastest lift as z. Its top is too flat to place it by.
  const auto core = [&] {
    Vec3d sum;
    double fastest = 0;
    for (int x = 200; x <= 2200; x += 20) {
      for (int y = 850; y <= 1550; y += 50) {
        const double lift = world.VelocityAboveGround({1.0 * x, 1.0 * y, 300}).z;
        sum += Vec3d{1.0 * x, 1.0 * y, 1} * std::max(lift - 2, 0.0);
        fastest = std::max(fastest, lift);
      }
    }
    return Vec3d{sum.x / sum.z, sum.y / sum.z, fastest};
  };
  // It starts near the east edge, fades there, and forms again in the west.
  world.Run(220);
  const Vec3d before = core();
  world.Run(60);
  const Vec3d after = core();
  EXPECT_NEAR(after.z, 4, 1);
  // The log law's wind halfway up it.
  EXPECT_NEAR(after.x - before.x, 60 * 3 * std::log(1e4) / std::log(333), 30);
  EXPECT_NEAR(after.y, before.y, 50);
}

TEST(Aloft, AJetAndAVeerCrossTheWorldAndFollowTheWeather) {
  WindWorld world;
  ASSERT_OK(world.Load(Flat(4000, R"(cell_m: 100, ceiling_m: 2400, aloft:
      [{height_m: 900, speed_ratio: 2.5, veer_deg: 40}, {height_m: 1500, speed_ratio: 2.5, veer_deg: 40}])")));
  ASSERT_GT(InfoOf(world).wind().levels_size(), 1);
  // From the west, veered to the north-west.
  const Vec3d jet = Vec3d{std::cos(0.698), -std::sin(0.698), 0} * 25.0;
  EXPECT_THAT(world.VelocityAboveGround({3400, 2000, 1200}), IsNear(jet, 0.05 * 25));
  EXPECT_THAT(world.VelocityAboveGround({3400, 2000, 10}), IsNear(Vec3d{10, 0, 0}, 1));
  ASSERT_OK(world.Apply("commands {set_weather {weather {from_deg: 180}}}"));
  world.Run(8);
  EXPECT_THAT(world.VelocityAboveGround({2000, 2000, 1200}),
              IsNear(Vec3d{-jet.y, jet.x, 0}, 0.1 * 25));
}

TEST(Solids, ACaveUnderTheLowestGroundHasWindAndTakesEmitters) {
  WindWorld world;
  ASSERT_OK(world.Load(R"(
terrain:
  procedural: {kind: flat, size_m: 128}
  spacing_m: 16
  solids: [{box: {size_m: [80, 12, 12]}, position_m: [64, 64, -30], hollow: true}]
wind: {cell_m: 4, spin_up: false})"));
  EXPECT_EQ(world.VelocityAboveGround({64, 64, -30}), Vec3d{});
  EXPECT_FALSE(world.SampleAboveGround({64, 64, -30})->solid());
  EXPECT_TRUE(world.SampleAboveGround({64, 64, -12})->solid());
  ASSERT_OK(world.Apply(R"(commands {create_emitter {name: "fan" kind: EMITTER_KIND_DIRECTIONAL
      position_m {x: 60 y: 62 z: -30} speed_mps: 10 shape {sphere {radius_m: 3}}}})"));
  world.Run(2);
  EXPECT_GT(world.VelocityAboveGround({62, 62, -30}).x, 4);
}

TEST(Features, MistakesAreNamed) {
  const std::string mouth = "{position_m: [50, 50, 9], facing: [1, 0, 0]}";
  for (const auto& [wind, message] : std::vector<std::pair<std::string, std::string>>{
           {"levels: 0", "wind.levels is 0"},
           {"budget: {cells: 9000}", "budget and cell_m are both set"},
           {"regions: [{size_m: [9, 9]}]", "wind.regions[0].position_m is unset"},
           {"regions: [{position_m: [9, 9], cell_m: 2}]", "wind.regions[0].size_m.x is 0"},
           {"regions: [{position_m: [900, 9], size_m: [9, 9]}]", "outside the world"},
           {"regions: [{position_m: [9, 9, -50], size_m: [9, 9, 9], cell_m: 2}]",
            "under the ground"},
           {"regions: [{position_m: [9, 9], size_m: [9, 9], cell_m: 0}]", "regions[0].cell_m is 0"},
           {"regions: [{position_m: [128, 128], size_m: [250, 250], cell_m: 0.06}]",
            "wind.regions make"},
           {"regions: [{position_m: [9, 9], size_m: [9, 9], updraft_mps: 2}]", "size_m has no z"},
           {"regions: [{position_m: [9, 9], size_m: [9, 9], thermals: {count: 999}}]",
            "thermals.count"},
           {"portals: [{from: " + mouth + ", size_m: 4}]", "portals[0].to.position_m is unset"},
           {absl::StrCat("portals: [{from: ", mouth, ", to: ", mouth, "}]"),
            "size_m has 0 numbers"},
           {"portals: [{from: " + mouth + ", to: {position_m: [9, 9, 9]}, size_m: 4}]",
            "to.facing"},
           {"aloft: [{height_m: 300}, {height_m: 200}]", "aloft[1].height_m is 200"},
           {"detail: {cells: 20}", "give 16, 24 or 32"},
           {"detail: {cell_m: 4}, regions: [{position_m: [9, 9], size_m: [9, 9], cell_m: 4}]",
            "already has cells of 4 m"},
           {"emitters: [{kind: detail, position_m: [9, 9, 2]}]", "give it wind.detail"},
           {"emitters: [{kind: radial, cell: 3}]", "no graph"}}) {
    WindWorld world;
    EXPECT_THAT(world.Load(Flat(256, "cell_m: 16, " + wind)), FailsWith(message)) << wind;
    EXPECT_THAT(world.stages, ::testing::IsEmpty());
  }
}

constexpr char kFlat256[] = "terrain: {procedural: {kind: flat, size_m: 256}";

TEST(Walls, NoEmitterActsThroughThemEitherWay) {
  const std::string room = std::string(kFlat256) + R"(, solids: [
      {box: {size_m: [48, 48, 24]}, position_m: [160, 160, 12]},
      {box: {size_m: [47.6, 47.6, 23.6]}, position_m: [160, 160, 12], hollow: true}]}
wind: {cell_m: 8, spin_up: false, inflow: {speed_mps: 0}, )";
  const Vec3d inside{140, 160, 12}, outside{132, 160, 12};
  for (const char* wind :
       {"emitters: [{kind: directional, position_m: [128, 160, 12], speed_mps: 30}]}",
        "emitters: [{kind: radial, position_m: [124, 160, 12], speed_mps: 30}]}",
        "emitters: [{kind: blast, position_m: [124, 160, 12], speed_mps: 30}]}",
        "regions: [{position_m: [160, 160, 20], size_m: [90, 90, 40], updraft_mps: 5}]}"}) {
    WindWorld world;
    ASSERT_OK(world.Load(room + wind));
    world.Run(0.3);
    EXPECT_EQ(Length(world.VelocityAboveGround(inside)), 0) << wind;
    EXPECT_GT(Length(world.VelocityAboveGround(outside)), 0.5) << wind;
  }
  WindWorld world;
  ASSERT_OK(
      world.Load(room + "emitters: [{kind: vortex, position_m: [148, 160, 12], speed_mps: 20}]}"));
  world.Run(0.3);
  EXPECT_GT(Length(world.VelocityAboveGround(inside)), 0.5);
  EXPECT_EQ(Length(world.VelocityAboveGround(outside)), 0);
}

TEST(Portals, CarryAsMuchWhenAMouthRunsThroughTheCellsCentres) {
  const auto intake = [](const std::string& to) {
    WindWorld world;
    EXPECT_OK(world.Load(
        std::string(kFlat256) +
        "}\nwind: {cell_m: 8, spin_up: false, inflow: {speed_mps: 0}, portals: [{size_m: 32, "
        "push_mps: 10, from: {position_m: [64, 64, 16], facing: [-1, 0, 0]}, to: " +
        to + "}]}"));
    world.Run(20);
    return world.VelocityAboveGround({58, 64, 16}).x;
  };
  const double square_mps = intake("{position_m: [160, 160, 16], facing: [1, 0, 0]}");
  for (const char* facing : {"[1, 1, 0]", "[-1, 1, 0]", "[1, 0.84, 0]"}) {
    EXPECT_NEAR(
        intake(std::string("{position_m: [160, 160, 16], facing: ") + facing + "}") / square_mps, 1,
        0.3)
        << facing;
  }
}

TEST(Advice, NamesWhatWouldSilentlyDoNothingOrCostMuch) {
  WindWorld world;
  const auto load = [&](const std::string& solids, const std::string& wind) {
    return world.Load(std::string(kFlat256) + ", solids: [" + solids +
                      "]}\nwind: {spin_up: false, " + wind + "}");
  };
  const std::string house = "{box: {size_m: [40, 40, 60]}, position_m: [84, 64, 0]}";
  const std::string portal =
      "cell_m: 16, portals: [{size_m: 16, to: {position_m: [160, 160, 16], facing: [1, 0, 0]}, "
      "from: ";
  EXPECT_THAT(load(house, portal + "{position_m: [64, 64, 16], facing: [1, 0, 0]}}]"),
              FailsWith("from.position_m is in a solid"));
  EXPECT_THAT(load(house, portal + "{position_m: [2, 64, 16], facing: [-1, 0, 0]}}]"),
              FailsWith("from.facing leads out"));
  ASSERT_OK(load(house, portal + "{position_m: [64, 64, 16], facing: [-1, 0, 0]}}]"));
  EXPECT_THAT(world.warnings, ::testing::IsEmpty());
  ASSERT_OK(load("{name: wall, box: {size_m: [0.2, 200, 3]}, position_m: [100, 128, 1.5]}",
                 "cell_m: 16"));
  EXPECT_THAT(world.warnings, ::testing::ElementsAre(::testing::HasSubstr(
                                  "solids[0] (wall) is smaller than the wind's cells")));
  ASSERT_OK(load("{box: {size_m: [70, 70, 70]}, position_m: [100, 128, 1500]}", "cell_m: 64"));
  EXPECT_THAT(world.warnings,
              ::testing::ElementsAre(::testing::HasSubstr("raises the wind's ceiling")));

  ASSERT_OK(load("{box: {size_m: [200, 200, 300]}, position_m: [128, 128, -140], hollow: true}",
                 "budget: {cells: 10000}"));
  EXPECT_THAT(world.warnings, ::testing::IsEmpty());
  EXPECT_THAT(load("", "budget: {memory_mb: 10}, detail: {cells: 32}"),
              FailsWith("ask for less detail"));
  ASSERT_OK(load("",
                 "budget: {cells: 20000}, regions: [{position_m: [60, 60], size_m: [40, 40], "
                 "cell_m: 2}], portals: [{size_m: 100, "
                 "from: {position_m: [60, 60, 50], facing: [1, 0, 0]}, to: {position_m: [180, 180, "
                 "50], facing: [1, 0, 0]}}]"));
  EXPECT_THAT(world.warnings, ::testing::Contains(::testing::HasSubstr("over wind.budget")));
}

// A corridor that narrows to half, turns a corner, and has a cupboard.
constexpr char kRooms[] = R"(
wind:
  graph:
    cells: [{name: in, outside: true}, {name: wide, volume_m3: 60, wall_m2: 0}, {name: a, volume_m3: 60, wall_m2: 0},
            {name: b, volume_m3: 30, wall_m2: 0}, {name: narrow, volume_m3: 30, wall_m2: 0},
            {name: c, volume_m3: 30, wall_m2: 0}, {name: out, outside: true}, {name: cupboard, volume_m3: 8},
            {name: alone, volume_m3: 8}]
    connections:
      - {from: in, to: wide, area_m2: 8}
      - {from: wide, to: a, area_m2: 8}
      - {from: a, to: b, area_m2: 4}
      - {from: b, to: narrow, area_m2: 4, rotation_deg: [0, 0, 90], direction: [0, 1, 0]}
      - {from: narrow, to: c, area_m2: 4, rotation_deg: [0, 0, -90]}
      - {from: c, to: 6, area_m2: 4}
      - {from: wide, to: cupboard, area_m2: 0.1, direction: [0, 0, 1]}
  inflow: {speed_mps: 4})";

std::vector<v1::WindSample> SampleCells(const WindWorld& world, int count) {
  v1::SampleRequest request;
  v1::SampleResponse response;
  for (int id = 0; id < count; ++id) request.add_cells(id), response.add_samples();
  EXPECT_OK(world.layer->Sample(request, response));
  std::vector<v1::WindSample> samples;
  for (const v1::PointSample& sample : response.samples()) samples.push_back(sample.wind());
  return samples;
}

TEST(Graph, CarriesItsDischargeThroughANarrowingAndATurn) {
  WindWorld world;
  ASSERT_OK(world.Load(kRooms));
  const std::vector<v1::WindSample> cells = SampleCells(world, 9);
  const double wide_mps = cells[1].velocity_mps().x();
  EXPECT_GT(wide_mps, 2);
  EXPECT_NEAR(cells[4].velocity_mps().y() * cells[4].density() / (wide_mps * cells[1].density()), 2,
              0.2);
  EXPECT_NEAR(cells[4].velocity_mps().x(), 0, 1e-3);
  EXPECT_NEAR(cells[7].velocity_mps().z(), 0, 0.05);
  EXPECT_EQ(cells[8].velocity_mps().x(), 0);
  world.Run(20);
  const LayerLedger ledger = world.layer->Audit();
  EXPECT_GT(ledger.injected, 300);
  EXPECT_NEAR(ledger.initial + ledger.injected - ledger.drained, ledger.current,
              1e-4 * ledger.initial);
}

TEST(Graph, AnEmitterFillsItsCellAlone) {
  WindWorld world;
  ASSERT_OK(world.Load(kRooms));
  const double open_mps = SampleCells(world, 9)[1].velocity_mps().x();
  ASSERT_OK(
      world.Apply(R"(commands {create_emitter {name: "door" kind: EMITTER_KIND_COLLIDER cell: 4}}
      commands {create_emitter {name: "leak" kind: EMITTER_KIND_RADIAL cell: 7 speed_mps: 0.01}})"));
  world.Run(10);
  const std::vector<v1::WindSample> cells = SampleCells(world, 9);
  EXPECT_LT(std::abs(cells[1].velocity_mps().x()), 0.05 * open_mps);
  EXPECT_LT(std::abs(cells[5].velocity_mps().x()), 0.05 * open_mps);
  EXPECT_LT(cells[7].velocity_mps().z(), -0.2);
  EXPECT_EQ(cells[8].density(), 1);
  EXPECT_THAT(
      world.Apply(R"(commands {create_emitter {name: "x" kind: EMITTER_KIND_DRAIN cell: 9}})"),
      FailsWith("give an id from 0 to 8"));
  EXPECT_THAT(world.Apply(R"(commands {move_emitter {name: "door" position_m {x: 1}}})"),
              FailsWith("have no places"));
}

TEST(Graph, MistakesAreNamed) {
  for (const auto& [graph, message] : std::vector<std::pair<std::string, std::string>>{
           {"{}", "graph has 0 cells"},
           {"{cells: [{name: a}]}", "cells[0].volume_m3 is 0"},
           {"{cells: [{name: a, volume_m3: 1}, {name: a, volume_m3: 1}]}", "also that of cell 0"},
           {"{cells: [{volume_m3: 1}], connections: [{from: 0, to: b}]}",
            "connections[0].to: there is no"},
           {"{cells: [{volume_m3: 1}], connections: [{from: 0, to: 0}]}", "the same cell"},
           {"{cells: [{volume_m3: 1}, {volume_m3: 1}], connections: [{from: 0, to: 1, area_m2: "
            "900}]}",
            "more volume_m3"},
           {"{cells: [{volume_m3: 1}]}, cell_m: 3", "cell_m is for a terrain"}}) {
    EXPECT_THAT(WindWorld().Load("wind: {graph: " + graph + "}"), FailsWith(message)) << graph;
  }
}

}  // namespace
}  // namespace leeward
