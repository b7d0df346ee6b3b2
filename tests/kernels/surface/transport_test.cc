// The film's travel, spread and ledger.
#include <numeric>

#include "server/assets/placed_mesh.h"
#include "tests/scenes/surface_scenes.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace leeward::surface {
namespace {

using testing::DataPath;
using testing::Film;
using testing::SeamedSquare;

class Transport : public ::testing::Test {
 protected:
  DropResult Drop(const DropTrial& trial) { return RunDrop(*device, trial).value(); }

  std::unique_ptr<Device> device = OpenCpuDevice(1);
};

TEST_F(Transport, HalfTheSpacingPassesTwiceTheShare) {
  const double speed_mps = Tuning{0.01, 0.1}.SpeedOf(0.2);
  EXPECT_DOUBLE_EQ(speed_mps, 0.02);
  for (const auto& [resolution, share] : {std::pair(32, 0.2), {64, 0.4}}) {
    const double spacing_m = 0.32 / resolution;
    EXPECT_DOUBLE_EQ((Tuning{spacing_m, 0.1}.ShareOfSpeed(speed_mps)), share);
    Film wall(*device, Square(0.32, 90), resolution, {.speed_mps = speed_mps, .capacity_mm = 9});
    wall.solver.Add({wall.cells()[200].centre_m, 1e-3f}, 1);
    wall.solver.Step(0.1, {});
    const std::vector<float> film = wall.solver.Read(kFilm);
    EXPECT_NEAR(film[200], 1 - share, 1e-5);
    EXPECT_NEAR(film[201], share, 1e-5);
  }
}

TEST_F(Transport, ATunedSaturationShareHoldsOnItsOwnTexelsAndQuadruplesOnHalfTheSpacing) {
  for (const auto& [resolution, share] : {std::pair(32, 0.04), {64, 0.16}}) {
    Film floor(*device, Square(0.32, 0), resolution,
               {.diffusion_m2ps = Tuning{0.01, 0.1}.DiffusionOf(0.04), .capacity_mm = 9});
    floor.solver.Add({floor.cells()[200].centre_m, 1e-3f}, 1);
    floor.solver.Step(0.1, {});
    EXPECT_NEAR(floor.solver.Read(kFilm)[201], share, 1e-5);
  }
}

// 0.1 m/s times the sine of 30 degrees, for 4 s.
TEST_F(Transport, TheCentreTravelsAlikeWhateverTheTexels) {
  double worst = 0;
  for (const int resolution : {128, 256, 512}) {
    for (const DropTrial& given : std::vector<DropTrial>{{},
                                                         {.steps = 1},
                                                         {.layout = {.turn_deg = 30}},
                                                         {.layout = {.stretch = 3}},
                                                         {.layout = {30, 3}},
                                                         {.side_m = 3}}) {
      DropTrial trial = given;
      trial.resolution = resolution;
      const DropResult result = Drop(trial);
      EXPECT_NEAR(result.travel_m, 0.2, 0.004)
          << resolution << " " << trial.layout.turn_deg << " " << trial.layout.stretch;
      EXPECT_EQ(result.limited_share, 0);
      worst = std::max(worst, std::abs(result.travel_m / 0.2 - 1));
    }
  }
  RecordProperty("worst", std::to_string(worst));
}

TEST_F(Transport, TheFixedShareRuleHalvesItsSpeedAtTwiceTheResolution) {
  for (const auto& [resolution, travel_m] : {std::pair(128, 0.2), {256, 0.1}})
    EXPECT_NEAR(Drop({.rule = DropTrial::Rule::kFixedShare, .resolution = resolution}).travel_m,
                travel_m, 1e-3);
}

// Each axis's variance grows by 2 D t.
TEST_F(Transport, ADropOnALevelSpreadsAsDiffusionSays) {
  constexpr double kGrowthM2 = 2 * 2e-4 * 4;
  double worst = 0;
  for (const int resolution : {128, 256, 512}) {
    for (const UvLayout& layout : {UvLayout{}, {.turn_deg = 30}, {.stretch = 3}, {30, 3}}) {
      DropTrial trial{.resolution = resolution, .slope_deg = 0, .layout = layout};
      trial.material.diffusion_m2ps = 2e-4;
      const DropResult result = Drop(trial);
      const auto [x, y] = result.spread_m2;
      EXPECT_NEAR((x + y) / 2, kGrowthM2, 0.05 * kGrowthM2) << resolution;
      EXPECT_NEAR(x / y, 1, 0.05) << resolution << " " << layout.turn_deg << " " << layout.stretch;
      EXPECT_LT(result.travel_m, 1e-3);
      worst = std::max({worst, std::abs(x / kGrowthM2 - 1), std::abs(y / kGrowthM2 - 1)});
    }
  }
  RecordProperty("worst", std::to_string(worst));
}

// A shear too great for one diagonal keeps only the mean rate.
TEST_F(Transport, ADropSpreadsRoundOnShearedTexels) {
  for (const double shear : {0.6, -0.6, 2.0}) {
    Triangles mesh = Square(1.28, 0);
    for (auto& uvs : mesh.uvs) {
      for (Vec2d& uv : uvs) uv.x += shear * uv.y;
    }
    DropTrial trial{.slope_deg = 0};
    trial.material.diffusion_m2ps = 2e-4;
    const auto [x, y] = RunDrop(*device, trial, mesh)->spread_m2;
    EXPECT_NEAR((x + y) / 2, 1.6e-3, 0.05 * 1.6e-3) << shear;
    if (shear < 1) {
      EXPECT_NEAR(x / y, 1, 0.05) << shear;
    }
  }
}

TEST_F(Transport, TheLimiterOnlySlowsAndIsCounted) {
  const DropResult result = Drop({.steps = 4, .most_substeps = 2});
  EXPECT_EQ(result.substeps, 8);
  EXPECT_GT(result.limited_share, 0.01);
  EXPECT_LT(result.travel_m, 0.1);
  EXPECT_NEAR(result.litres, result.first_litres, 1e-5 * result.first_litres);
}

TEST_F(Transport, ADropCrossesASeamOnTime) {
  for (const int resolution : {128, 256, 512}) {
    const DropResult result =
        RunDrop(*device, {.resolution = resolution, .seconds = 8}, SeamedSquare(30)).value();
    EXPECT_NEAR(result.travel_m, 0.4, 0.008) << resolution;
    EXPECT_NEAR(result.litres, result.first_litres, 1e-5 * result.first_litres);
  }
}

TEST_F(Transport, ADropRunsDownATwoSidedWallOrPastABranchInAnyOrderOfTriangles) {
  Triangles two_sided = SeamedSquare(90), branched = two_sided;
  for (size_t front = 0; front < 4; ++front) {
    const auto [a, b, c] = branched.corners[front];
    const auto [u, v, w] = branched.uvs[front];
    two_sided.corners.insert(two_sided.corners.begin() + static_cast<ptrdiff_t>(2 * front + 1),
                             {a, c, b});
    two_sided.uvs.insert(two_sided.uvs.begin() + static_cast<ptrdiff_t>(2 * front + 1), {u, w, v});
  }
  // A fin behind the seam, listed first.
  branched.vertices.push_back({-0.5, 0, 0});
  branched.corners.insert(branched.corners.begin(), {2, 1, 8});
  branched.uvs.insert(branched.uvs.begin(), {Vec2d{0, 0}, {0.5, 0}, {0, 0.5}});
  for (const Triangles& mesh : {two_sided, branched}) {
    const DropResult result = RunDrop(*device, {.slope_deg = 90}, mesh).value();
    EXPECT_NEAR(result.travel_m, 0.4, 0.008);
    EXPECT_NEAR(result.litres, result.first_litres, 1e-5 * result.first_litres);
    EXPECT_LT(RunDrop(*device, {.slope_deg = 90, .seconds = 14}, mesh)->litres,
              1e-3 * result.litres);
  }
}

// In steady rain on a slope, the film is rain x distance from the top / speed: any gap or pile-up
// shows as a departure from that line. Upwinding puts it ahead by up to a texel.
TEST_F(Transport, ASheetCrossesASeamWithNoGapOrPileUp) {
  Film slope(*device, SeamedSquare(30), 256,
             {.diffusion_m2ps = 2e-5, .speed_mps = 0.2, .capacity_mm = 9});
  slope.Uncover();
  slope.Run(16, {.rain_mm_per_s = 0.1f});
  const std::vector<float> film = slope.solver.Read(kFilm);
  double worst = 0;
  for (size_t index = 0; index < film.size(); ++index) {
    const double run_m = 0.64 + slope.cells()[index].centre_m.x / std::sqrt(0.75);
    if (run_m > 0.3 && run_m < 1.2)
      worst = std::max(worst, std::abs(film[index] / (0.1 * std::sqrt(0.75) * run_m / 0.1) - 1));
  }
  EXPECT_LT(worst, 0.03);
  RecordProperty("worst", std::to_string(worst));
  // It all drips off the low edge.
  const std::vector<float> drips = slope.solver.Read(kDrip);
  const double rain_lps = 0.1 * std::sqrt(0.75) * 1.28 * 1.28;
  EXPECT_NEAR(std::reduce(drips.begin(), drips.end()), rain_lps, 0.01 * rain_lps);
  EXPECT_GT(slope.cells()[std::ranges::max_element(drips) - drips.begin()].centre_m.x, 0.54);
}

TEST_F(Transport, RealMeshesKeepTheirTotalAndStayPositive) {
  if (!DataPath("meshes")) GTEST_SKIP() << "LEEWARD_TEST_DATA is unset";
  for (const auto& [file, scale] : {std::pair("spot_triangulated.obj", 1.0), {"Fox.glb", 0.01}}) {
    const Triangles mesh =
        ReadScaledMesh(*DataPath("meshes") / file, {scale}, v1::Solid::UP_Y, 1 << 30).value();
    double area_m2 = 0;
    for (const auto& [a, b, c] : mesh.corners)
      area_m2 +=
          Length(Cross(mesh.vertices[b] - mesh.vertices[a], mesh.vertices[c] - mesh.vertices[a])) /
          2;
    for (const int resolution : {32, 256}) {
      Film film(*device, mesh, resolution,
                {.diffusion_m2ps = 2e-5, .speed_mps = 0.1, .capacity_mm = 1e6}, 16);
      EXPECT_NEAR(film.texels.graph().area_m2, area_m2, 1e-5 * area_m2);
      film.Splash(
          std::ranges::max(film.cells(), {}, [](const auto& cell) { return cell.centre_m.z; })
              .centre_m,
          0.6f, 0.5);
      const std::vector<float> first = film.solver.Read(kFilm);
      double worst = 0;
      for (int second = 0; second < 20; ++second) {
        film.Run(1,
                 {.down = Normalized(Vec3f{std::sin(0.3f * static_cast<float>(second)), 0, -1})});
        worst = std::max(worst, std::abs(film.solver.Litres() / 0.5 - 1));
        EXPECT_GE(std::ranges::min(film.solver.Read(kFilm)), 0);
      }
      EXPECT_LT(worst, 1e-5) << file;
      EXPECT_LT(film.solver.Read(kFilm)[std::ranges::max_element(first) - first.begin()],
                std::ranges::max(first) / 2);
      RecordProperty(
          file + std::to_string(resolution),
          absl::StrFormat("drift %.2g, limited %.2g, substeps %d, overlap %.2f", worst,
                          1.0 * film.solver.memo().limited / film.solver.updates(),
                          film.solver.last_substeps(), film.texels.graph().overlap_share));
    }
  }
}

TEST_F(Transport, RainSoakingDryingAndOverflowFollowTheirRatesAndTheLedger) {
  Film floor(*device, Square(1, 0), 32,
             {.capacity_mm = 1,
              .absorption_mm_per_s = 0.05,
              .soak_mm = 0.2,
              .evaporation_mm_per_s = 0.01});
  const auto expect = [&](double film_mm, double soaked_mm) {
    EXPECT_NEAR(floor.solver.Read(kFilm)[500], film_mm, 1e-4);
    EXPECT_NEAR(floor.solver.Read(kSoaked)[500], soaked_mm, 1e-4);
    EXPECT_NEAR(floor.solver.memo().injected_l - floor.solver.memo().drained_l,
                floor.solver.Litres(), 1e-5);
  };
  floor.Uncover();
  floor.Run(2, {.rain_mm_per_s = 0.2f});
  expect(0.28, 0.1);
  floor.Run(8, {.rain_mm_per_s = 0.2f});
  expect(1, 0.2);
  EXPECT_NEAR(floor.solver.memo().injected_l, 2, 1e-4);
  // From below, rain wets nothing. 6 m/s of wind dries three times as fast.
  floor.Run(10, {.wind_mps = {6, 0, 0}, .rain_mps = {0, 0, 7}, .rain_mm_per_s = 0.2f});
  expect(0.7, 0.2);
  floor.Run(91);
  expect(0, 0);
  EXPECT_TRUE(floor.solver.asleep());
}

TEST_F(Transport, WindPushesAFilmAndOnlyTilesNearItAreStepped) {
  Film floor(*device, Square(2, 0), 512,
             {.diffusion_m2ps = 2e-5, .capacity_mm = 9, .wind_factor = 0.005});
  floor.Run(1);
  EXPECT_EQ(floor.solver.updates(), 0);
  floor.Splash({}, 0.05f, 0.005);
  floor.Run(4, {.wind_mps = {0, 10, 3}});
  const std::vector<float> film = floor.solver.Read(kFilm);
  EXPECT_NEAR(floor.cells()[std::ranges::max_element(film) - film.begin()].centre_m.y, 0.2, 0.005);
  EXPECT_LT(floor.solver.memo().awake.size(), floor.texels.graph().tiles.size() / 15);
  EXPECT_NEAR(floor.solver.Litres(), 0.005, 5e-8);
}

TEST(FilmOnThreads, HasTheSameBitsAtAnyCount) {
  const auto run = [](int threads) {
    const auto device = OpenCpuDevice(threads);
    Film slope(*device, SeamedSquare(30), 256, {2e-5, 0.2, 1, 0.02, 0.1, 0.001});
    slope.Uncover();
    slope.Run(1, {.rain_mm_per_s = 0.3f});
    return std::pair(slope.solver.Read(kFilm), slope.solver.memo().drained_l);
  };
  EXPECT_EQ(run(1), run(2));
}

}  // namespace
}  // namespace leeward::surface
