// Wet surfaces, from their descriptions and commands to their checkpoints.
#include <absl/strings/str_replace.h>

#include "tests/scenes/water_world.h"
#include "tests/support/files.h"
#include "tests/support/status.h"
#include "tests/support/vectors.h"

namespace leeward::testing {
namespace {

using absl::StatusCode;

constexpr char kSquare[] =
    "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";
constexpr char kInert[] =
    "material: {evaporation_mm_per_h: 0, absorption_mm_per_s: 0, capacity_mm: 100}";

class WetnessLayer : public ::testing::Test {
 protected:
  // "@" stands for a square of 2 m with 32 texels a side, in the middle of the world.
  std::string Yaml(const std::string& surfaces, const std::string& more = "",
                   const std::string& solids = "") const {
    const std::string square = "resolution: 32, position_m: [30, 30, 2], mesh: " + file.string();
    return "terrain: {procedural: {kind: flat, size_m: 64}, solids: [" + solids + "]}\n" + more +
           "\nwetness: {surfaces: [" +
           absl::StrReplaceAll(surfaces, {{"@", square}, {"INERT", kInert}}) + "]}";
  }
  double FilmAt(const Vec3d& at_m) { return world.Look(at_m).samples(0).surface().film_mm(); }
  absl::Status Splash(const std::string& more = "litres: 0.1 radius_m: 0.2") {
    return world.Apply("commands {splash {position_m {x: 30 y: 30 z: 2} " + more + "}}");
  }

  ScratchFolder folder;
  std::filesystem::path file = folder.Write("square.obj", kSquare);
  WetWorld world;
};

TEST_F(WetnessLayer, NamesEachMistake) {
  const std::string bare = folder.Write("bare.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3");
  const std::string typo =
      folder.Write("typo.obj", absl::StrReplaceAll(kSquare, {{"vt 1 1", "vt 1,0 1,0"}}));
  for (const auto& [surfaces, reason] : std::vector<std::pair<std::string, const char*>>{
           {"", "the count of wetness.surfaces"},
           {"{@}", "surfaces[0]: name is"},
           {"{name: a, @}, {name: a, @}", "surfaces[1]: name \"a\" is another"},
           {"{name: a, position_m: [1, 1, 1]}", "no mesh file"},
           {"{name: a, position_m: [1, 1, 1], mesh: " + bare + "}",
            "bare.obj: 1 of its 1 triangles have no UVs"},
           {"{name: a, position_m: [1, 1, 1], mesh: " + typo + "}", "no UVs"},
           {"{name: a, position_m: [1, 1, 1], resolution: 100}", "power of two"},
           {"{name: a, @, scale: 0}", "scale is 0"},
           {"{name: a, @, material: {geometryTransferFactor: -1}}",
            "material.geometry_transfer_factor is -1"},
           {"{name: a, @, material: {tuned_at: {spacing_m: 1, step_s: 1}}}", "no factor"},
           {"{name: a, @, material: {saturationTransferFactor: 1, tuned_at: {step_s: 1}}}",
            "tuned_at.spacing_m is 0"}}) {
    EXPECT_THAT(world.Load(Yaml(surfaces)), FailsWith(reason));
  }
  world.max_memory_bytes = 100'000;
  EXPECT_THAT(world.Load(Yaml("{name: a, @}")), FailsWith("--max-memory-mb"));
}

TEST_F(WetnessLayer, EachPlayerHasAShareOfATicksSplashes) {
  ASSERT_OK(world.Load(Yaml("{name: a, @, INERT}")));
  const auto splashes = [&](const Sender& sender) {
    int count = 0;
    while (
        world.Apply("commands {splash {position_m {x: 30 y: 30 z: 2} litres: 0.1}}", sender).ok())
      ++count;
    return count;
  };
  // Each an eighth of what is left of 48, rounded up.
  for (const auto& [name, share] : {std::pair("a", 6), {"b", 6}, {"c", 5}, {"d", 4}})
    EXPECT_EQ(splashes({.owner = name, .player = true}), share);
  EXPECT_EQ(splashes({"host"}), 64 - 21);
  ASSERT_OK(world.Run(0.05));
  EXPECT_EQ(splashes({.owner = "a", .player = true}), 6);
}

TEST_F(WetnessLayer, ASplashIsSharedAndCommandsApplyWholeOrNotAtAll) {
  ASSERT_OK(
      world.Load(Yaml("{name: a, @, INERT}, {name: b, @, rotation_deg: [180, 0, 0], INERT}")));
  EXPECT_THAT(Splash("litres: nan"), FailsWith("litres is nan"));
  EXPECT_THAT(Splash("litres: 1}} commands {move_surface {name: 'c'"),
              FailsAs(StatusCode::kNotFound, "a, b"));
  EXPECT_THAT(world.Apply("commands {move_surface {name: 'a' motion {spin_radps {x: 200}}}}"),
              FailsWith("spin_radps"));
  EXPECT_EQ(world.layer("wetness").Audit().current, 0);
  ASSERT_OK(Splash("litres: 0.1 radius_m: 0.001"));
  ASSERT_OK(Splash("litres: 0.2 direction {z: -1}"));
  ASSERT_OK(Splash("litres: 0.01 surface: 'b'"));
  EXPECT_NEAR(world.Look().surfaces(0).litres(), 0.25, 1e-6);
  EXPECT_NEAR(world.Look().surfaces(1).litres(), 0.06, 1e-6);
  for (int count = 3; count < 64; ++count) ASSERT_OK(Splash());
  EXPECT_THAT(Splash(), FailsAs(StatusCode::kResourceExhausted, "64 splashes"));
}

TEST_F(WetnessLayer, ASplashKeepsItsRadiusAmongLongTexels) {
  ASSERT_OK(world.Load(Yaml("{name: a, @, scale: [16, 1, 1], INERT}")));
  ASSERT_OK(
      world.Apply("commands {splash {position_m {x: 30.5 y: 30 z: 2} radius_m: 0.2 litres: 1}}"));
  EXPECT_GT(FilmAt({30.5, 30.1, 2}), 0);
  EXPECT_EQ(FilmAt({30.5, 30.25, 2}), 0);
}

// 20% a tenth of a second on 4 cm texels is 8 cm/s, on an instance of any scale.
TEST_F(WetnessLayer, ATunedProfileRunsDownAScaledInstanceThatTurnsAndTravels) {
  for (const std::string scale : {"1", "[-2, 0.7, 1]"}) {
    ASSERT_OK(world.Load(Yaml("{name: a, @, scale: " + scale +
                              R"(, material: {capacity_mm: 100, evaporation_mm_per_h: 0, soak_mm: 0,
        wind_factor: 0, geometryTransferFactor: 0.2, tuned_at: {spacing_m: 0.04, step_s: 0.1}}})")));
    ASSERT_OK(Splash());
    ASSERT_OK(
        world.Apply("commands {move_surface {name: 'a' motion {turn_deg {y: 90} velocity_mps {y: "
                    "2} lifetime_s: 3}}}"));
    ASSERT_OK(world.Run(4));
    EXPECT_NEAR(world.Look().surfaces(0).position_m().y(), 36, 1e-9);
    double sum = 0, moment_m = 0;
    for (int step = -40; step < 128; ++step) {
      const double fall_m = (step + 0.5) / 128, film_mm = FilmAt({30, 36.01, 2 - fall_m});
      sum += film_mm;
      moment_m += film_mm * fall_m;
    }
    EXPECT_NEAR(moment_m / sum, 0.32, 0.02 * 0.32) << scale;
  }
}

TEST_F(WetnessLayer, RainWetsWhatFacesItAndIsNotSheltered) {
  ASSERT_OK(
      world.Load(Yaml("{name: up, @, INERT}, {name: down, @, rotation_deg: [180, 0, 0], INERT}", "",
                      "{box: {size_m: [4, 4, 0.2]}, position_m: [32, 30, 4]}")));
  ASSERT_OK(world.Apply("commands {set_rain {mm_per_h: 360}}"));
  ASSERT_OK(world.Run(5));
  // The first sweep for shelter takes a few ticks.
  EXPECT_NEAR(FilmAt({29.5, 30, 2}), 0.5, 0.02);
  EXPECT_EQ(FilmAt({30.7, 30, 2}), 0);
  EXPECT_NEAR(world.Look().surfaces(0).litres(), 1, 0.04);
  EXPECT_EQ(world.Look().surfaces(1).awake_texels(), 0);
}

TEST_F(WetnessLayer, DrizzleSoonWetsAllWaterSurfacesButNotPaintOrATunnel) {
  std::string surfaces =
      "{name: paint, @, material: {preset: paint}}, {name: deep, position_m: [30, 30, -9], "
      "resolution: 16, mesh: " +
      file.string() + "}";
  for (int index = 0; index < 46; ++index)
    surfaces += ", {name: n" + std::to_string(index) + ", @}";
  ASSERT_OK(world.Load(
      Yaml(surfaces, "", "{box: {size_m: [9, 9, 4]}, position_m: [30, 30, -8], hollow: true}")));
  ASSERT_OK(world.Apply("commands {set_rain {mm_per_h: 3.6}}"));
  ASSERT_OK(world.Run(0.25));
  EXPECT_EQ(world.Look().surfaces(0).litres() + world.Look().surfaces(1).litres(), 0);
  EXPECT_EQ(world.Look().surfaces(47).awake_texels(), 1024);
  EXPECT_GT(world.Look().surfaces(47).litres(), 0.6 * 4 * 0.25e-3);
}

TEST_F(WetnessLayer, RainThatADescriptionStopsAndStartsAgainWetsAgain) {
  Snapshot saved;
  for (const std::string rate : {"100", "0", "100"}) {
    const std::string yaml = absl::StrReplaceAll(
        Yaml("{name: a, @, material: {evaporation_mm_per_h: 0, absorption_mm_per_s: 1}}"),
        {{"wetness: {", "wetness: {rain_mm_per_h: " + rate + ", "}});
    ASSERT_OK(world.Load(yaml, 1e9, saved.layers.empty() ? nullptr : &saved));
    ASSERT_OK(world.Run(1.5));
    saved = world.Save();
  }
  EXPECT_NEAR(world.layer("wetness").Audit().injected, 4 * 3 / 36.0, 0.01);
}

TEST_F(WetnessLayer, TheWorldsWindDrivesRainAtAWall) {
  ASSERT_OK(world.Load(
      Yaml("{name: west, @, rotation_deg: [0, -90, 0], INERT}, {name: east, @, rotation_deg: [0, "
           "90, 0], INERT}",
           "wind: {cell_m: 16, ceiling_m: 64, spin_up: false, inflow: {speed_mps: 10}}")));
  ASSERT_OK(world.Apply("commands {set_rain {mm_per_h: 360}}"));
  ASSERT_OK(world.Run(1));
  const double wind_mps = world.Look({30, 30, 4}).samples(0).wind().velocity_mps().x();
  EXPECT_NEAR(world.layer("wetness").Audit().injected, 0.4 * wind_mps / 7,
              0.1 * 0.4 * wind_mps / 7);
  EXPECT_EQ(world.Look().surfaces(1).litres(), 0);
  EXPECT_NEAR(world.Look().surfaces(0).drips(0).position_m(0), -1, 0.05);
}

TEST_F(WetnessLayer, GoesOnFromACheckpointWithTheSameBits) {
  const std::string yaml = Yaml("{name: a, @, rotation_deg: [20, 0, 0]}");
  ASSERT_OK(world.Load(yaml));
  ASSERT_OK(
      world.Apply("commands {set_rain {mm_per_h: 100}} commands {move_surface {name: 'a' motion "
                  "{spin_radps {y: 0.4}}}}"));
  ASSERT_OK(Splash());
  ASSERT_OK(world.Run(0.5));
  Snapshot saved = world.Save();
  ASSERT_OK(world.Run(1));
  const std::string hash = world.Save().Hash();
  ASSERT_OK(world.Load(yaml, saved.header.time_s(), &saved));
  ASSERT_OK(world.Run(1));
  EXPECT_EQ(world.Save().Hash(), hash);

  ASSERT_OK(world.Load(Yaml("{name: a, @, scale: 2}"), saved.header.time_s(), &saved));
  EXPECT_EQ(world.layer("wetness").Audit().current, 0);
  std::ranges::fill(saved.layers[0].data, std::byte{0xff});
  EXPECT_THAT(world.Load(yaml, saved.header.time_s(), &saved),
              FailsAs(StatusCode::kDataLoss, "surfaces"));
}

TEST_F(WetnessLayer, ReadsACheckpointOfFormatOne) {
  const Snapshot saved =
      ReadSnapshot(SourcePath("tests/server/layers/state_format_1/wetness.checkpoint")).value();
  ASSERT_OK(
      world.Load(Yaml("{name: a, @, rotation_deg: [20, 0, 0]}"), saved.header.time_s(), &saved));
  const LayerLedger ledger = world.layer("wetness").Audit();
  EXPECT_GT(ledger.current, 0.05);
  EXPECT_NEAR(ledger.current, ledger.injected - ledger.drained, 1e-6);
  EXPECT_GT(FilmAt({30, 30, 2}), 0.9);
}

TEST_F(WetnessLayer, ASurfaceRidesOnABodyAndStaysWhenThatGoes) {
  const auto place = [&] { return VectorOf(world.Look().surfaces(0).position_m()); };
  EXPECT_THAT(world.Load(Yaml("{name: a, @, body: van}")), FailsAs(StatusCode::kNotFound, "van"));
  const std::string yaml = Yaml("{name: a, @, body: van}",
                                "bodies: [{name: van, position_m: [1, 2, 3], velocity_mps: [2, 0, "
                                "0], parts: [{shape: {sphere: {radius_m: 1}}}]}]");
  ASSERT_OK(world.Load(yaml));
  ASSERT_OK(world.Run(1));
  EXPECT_THAT(place(), IsNear(Vec3d{33, 32, 5}, 1e-3));

  constexpr char kSeat[] =
      "commands {move_surface {name: 'a' motion {body: 'arm' position_m {x: 4}}}}";
  constexpr char kArm[] =
      "commands {set_body {name: 'arm' position_m {x: 20 y: 20 z: 9} spin_radps {z: 1} parts "
      "{shape {sphere {radius_m: 1}}}}}";
  EXPECT_THAT(world.Apply(kSeat), FailsAs(StatusCode::kNotFound, "arm"));
  ASSERT_OK(world.Apply(std::string(kArm) + kSeat));
  ASSERT_OK(world.Run(0.5));
  const Snapshot saved = world.Save();
  ASSERT_OK(world.Run(0.5));
  const std::string hash = world.Save().Hash();
  ASSERT_OK(world.Load(yaml, saved.header.time_s(), &saved));
  ASSERT_OK(world.Run(0.5));
  EXPECT_EQ(world.Save().Hash(), hash);
  const Vec3d turned_m{20 + 4 * std::cos(1.0), 20 + 4 * std::sin(1.0), 9};
  EXPECT_THAT(place(), IsNear(turned_m, 1e-3));

  ASSERT_OK(world.Apply("commands {remove_body {name: 'arm'}}"));
  ASSERT_OK(world.Run(0.5));
  EXPECT_THAT(place(), IsNear(turned_m, 1e-3));
  ASSERT_OK(world.Apply(kArm));
  ASSERT_OK(world.Run(2));
  EXPECT_NEAR(place().x, 20 + 4 * std::cos(2.0), 1e-3);
}

}  // namespace
}  // namespace leeward::testing
