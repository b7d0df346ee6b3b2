// What crosses a change of level, and how sharply a gust travels.
#include "kernels/wind/sizing.h"
#include "kernels/wind/weather.h"
#include "tests/scenes/nested_tunnel.h"
#include "tests/scenes/wind_tunnel.h"
#include "tests/support/vectors.h"

namespace leeward {
namespace {

using testing::FrictionlessSite;
using testing::IsNear;
using testing::NestedTunnel;

double Hills(double x, double y) {
  return 40 + 25 * std::sin(x / 70) * std::cos(y / 55) + 12 * std::sin((x + y) / 31);
}

// Four levels, whose seams meet the ground, the boundary and each other's corners. No side is a
// whole number of the coarsest cells.
WindSite HillySite(int open_sides = Grid().open_sides) {
  return {.grid = {.cell_m = 10, .cells = {37, 29, 35}, .open_sides = open_sides},
          .ground = Hills,
          .coarser_levels = 2,
          .regions = {{{{150, 100, 0}, {230, 290, 0}}, -1, true}}};
}

TEST(Levels, FillEachPlaceOnceAndDifferByOneAcrossAFace) {
  const NestedGraph graph = BakeLevels(HillySite());
  ASSERT_EQ(graph.levels.size(), 4);
  const auto level_at = [&](const Vec3i& fine) {
    int found = -1;
    for (int level = 0; level < 4; ++level) {
      if (graph.levels[level].map.CellAt(fine / (1 << level)) == kNoCell) continue;
      EXPECT_EQ(std::exchange(found, level), -1);
    }
    return found;
  };
  const Grid& finest = graph.levels[0].map.grid();
  for (int i = 0; i < 73 * 57 * 69; ++i) {
    const Vec3i place{i % 73, i / 73 % 57, i / (73 * 57)};
    const Vec3d at = finest.CentreOf(place);
    const double height_m = at.z - Hills(at.x, at.y);
    if (height_m < 3) continue;
    const int level = level_at(place);
    ASSERT_GE(level, 0);
    ASSERT_TRUE(height_m > 30 || level <= 1);
    for (const int face : {1, 3, 5}) {
      const int beside = level_at(place + FaceStep(face));
      ASSERT_TRUE(beside < 0 || std::abs(beside - level) <= 1);
    }
  }
}

TEST(Levels, ReachHigherOverSteepGround) {
  const auto slope = [](double x, double) { return std::max(x - 320, 0.0) * 0.8; };
  const LevelPlan plan({.cell_m = 10, .cells = {64, 16, 64}}, 1, slope, {});
  const auto depth = [&](int x) {
    return plan.ColumnAt(0, x, 8).within.high - slope(10.0 * x, 0) / 10;
  };
  EXPECT_EQ(depth(10), kGroundDepth);
  EXPECT_GE(depth(50), kGroundDepth + 2);
}

TEST(Levels, AreEstimatedWithinATenthOverAndAThirdUnder) {
  for (const double relief : {0.0, 1.0, 3.0}) {
    WindSite site{.grid = {.cell_m = 20, .cells = {150, 130, 70}},
                  .ground = [=](double x, double y) { return relief * Hills(x / 3, y / 3); },
                  .regions = {{{{900, 900, 0}, {1300, 1200, 0}}, -2, true}}};
    site.coarser_levels = UsefulCoarserLevels(site);
    double cells = 0;
    for (const CellGraph& level : BakeLevels(site).levels) cells += level.map.air_cells();
    EXPECT_LT(cells / EstimateWind(site).cells, 1.1) << relief;
    EXPECT_GT(cells / EstimateWind(site).cells, 0.67) << relief;
  }
}

TEST(Seams, UniformWindCrossesWithinOnePercent) {
  WindSite site = FrictionlessSite({.cell_m = 8, .cells = {18, 14, 14}, .open_sides = 0b111111},
                                   [](double, double) { return -1e3; });
  site.regions = {{{{64, 48, 48}, {88, 62, 62}}, -2}};
  const Vec3f wind{9, 3, 2};
  NestedTunnel air(site, {wind, 0.15f, 50});
  ASSERT_EQ(air.solver.levels(), 3);
  // From rest, so that the wind has to blow in.
  air.Fill([](const Vec3d&) { return Flowf{.density = 1}; });
  air.Run(40);
  float worst = 0;
  air.ForEachCell([&](const Vec3d&, double, const Flowf& flow) {
    worst = std::max(worst, Length(flow.velocity - wind) / Length(wind));
  });
  RecordProperty("worst", std::to_string(worst));
  EXPECT_LT(worst, 0.01);
  EXPECT_LT(air.LedgerError(), 1e-4);
}

TEST(Seams, TheLogProfileHoldsThroughFiveLevels) {
  const WindSite site{.grid = {.cell_m = 25, .cells = {128, 4, 48}, .open_sides = 0b100011},
                      .ground = [](double, double) { return 0.0; },
                      .coarser_levels = 2,
                      .regions = {{{{2500, 0, 0}, {2600, 100, 0}}, -2, true}}};
  NestedTunnel plain(site, Weather({site.ProfileAloft()}, {}).At(0));
  plain.Run(250);
  for (const double x : {2000, 2550, 2900}) {
    for (const double height_m : {2, 10, 40, 100, 200, 400, 900}) {
      const double law = 10 * site.Profile(static_cast<float>(height_m));
      // As on one level.
      EXPECT_THAT(plain.Sample({x, 50, height_m}, true).velocity,
                  IsNear(Vec3d{law, 0, 0}, 0.05 * law))
          << x << " " << height_m;
    }
  }
}

TEST(Seams, AGustTravelsTheSameDistanceThroughThem) {
  WindSite site =
      FrictionlessSite({.cell_m = 4, .cells = {100, 2, 2}, .open_sides = testing::kOpenEnds});
  site.regions = {{{{140, 0, 0}, {200, 8, 8}}, -2}};
  for (const bool second_order : {false, true}) {
    NestedTunnel tube(site, {{10, 0, 0}, 0, 50}, {testing::LastingGusts(second_order)});
    tube.Fill([](const Vec3d& at) {
      return Flowf{
          {10, 0, 0}, {}, {{static_cast<float>(20 * std::exp(-std::pow((at.x - 70) / 12, 2)))}}, 1};
    });
    const auto weigh = [&] {
      double amount = 0, moment = 0;
      tube.ForEachCell([&](const Vec3d& at, double volume, const Flowf& flow) {
        amount += volume * flow.intensity.c[0];
        moment += volume * flow.intensity.c[0] * at.x;
      });
      return std::pair(amount, moment / amount);
    };
    const double amount = weigh().first;
    tube.Run(20);
    RecordProperty(second_order ? "second" : "first", std::to_string(weigh().second - 70));
    EXPECT_NEAR(weigh().second - 70, 200, 0.02 * 200);
    EXPECT_NEAR(weigh().first / amount, 1, 0.02);
  }
}

TEST(Seams, AClosedWorldKeepsIts4dVolume) {
  WindSite site = HillySite(testing::kClosed);
  NestedTunnel box(site, {});
  testing::Dice dice(1);
  box.Fill([&](const Vec3d&) { return Flowf{dice.Vector(10), {}, {}, dice.Between(0.9f, 1.1f)}; });
  // Summed here, and not by the solver's own ledger.
  const auto volume = [&] {
    double sum = 0;
    box.ForEachCell(
        [&](const Vec3d&, double cell, const Flowf& flow) { sum += cell * flow.density; });
    // Less what fine cells have had from coarse ones, and those have yet to give up.
    for (int level = 0; level < box.solver.levels(); ++level) {
      std::vector<float> owed(box.solver.owed_size(level));
      box.solver.SavedOwed(level).Read(owed);
      for (const float cells : owed)
        sum -= cells * std::pow(box.solver.level(level).map().grid().cell_m, 3);
    }
    return sum;
  };
  const double before = volume();
  box.Run(30);
  EXPECT_NEAR(volume() / before, 1, 1e-6);
  EXPECT_LT(box.FastestIn(site.grid.bounds()), 10);
}

TEST(Seams, TheLedgerClosesAtAnyMomentOfAStorm) {
  for (const bool second_order : {false, true}) {
    const WindSite site = HillySite();
    NestedTunnel world(site,
                       Weather({site.ProfileAloft()}, {.speed_mps = 30, .from_deg = 240}).At(0),
                       {{.second_order = second_order}});
    world.emitters = {{.kind = EmitterKind::kRadial,
                       .shape = Shape::Sphere(40),
                       .position_m = {150, 150, 110},
                       .speed_mps = 30}};
    for (int blast = 0; blast < 12; ++blast) {
      world.emitters.push_back({.kind = EmitterKind::kBlast,
                                .shape = Shape::Sphere(35),
                                .position_m = {130 + 10.0 * blast, 160, 60 + 15.0 * blast},
                                .speed_mps = 300});
      world.Run(0.37);
      ASSERT_TRUE(world.solver.sound());
      ASSERT_LT(world.LedgerError(), 1e-5);
    }
  }
}

TEST(Seams, EachLevelStepsAtItsOwnRate) {
  const WindSite site = HillySite();
  NestedTunnel world(site, Weather({site.ProfileAloft()}, {}).At(0));
  world.Run(1);
  for (int level = 1; level < 4; ++level) {
    EXPECT_NEAR(world.solver.level(level).step_s() / world.solver.level(1).step_s(),
                1 << (level - 1), 1e-3);
  }
}

TEST(Seams, ABlastReachesALevelWhoseStepIsUnderWay) {
  NestedTunnel calm(HillySite(), {});
  calm.solver.Step({});
  ASSERT_GT(calm.solver.pace(3).left_s, 0);
  calm.emitters = {{.kind = EmitterKind::kBlast,
                    .shape = Shape::Sphere(50),
                    .position_m = {180, 140, 280},
                    .speed_mps = 20}};
  calm.Run(0.6);
  EXPECT_GT(calm.FastestIn({{0, 0, 260}, {370, 290, 350}}), 5);
}

// A Gaussian of 1/e half-width 6 cells, after 100 cells: its peak, and its least value.
std::pair<float, float> CarryGust(int axis, float way, int channel, bool second_order) {
  Grid grid{.cells = {1, 1, 1}, .open_sides = 3 << 2 * axis};
  grid.cells[axis] = 168;
  Vec3f wind;
  wind[axis] = 10 * way;
  NestedTunnel tube(FrictionlessSite(grid, [](double, double) { return -1.0; }), {wind, 0, 50},
                    {testing::LastingGusts(second_order)});
  tube.Fill([&](const Vec3d& at) {
    Flowf flow{.velocity = wind, .density = 1};
    flow[channel] = static_cast<float>(std::exp(-std::pow((at[axis] - 84.5 + 50 * way) / 6, 2)));
    return flow;
  });
  float peak = 0, least = 0;
  for (int second = 0; second < 10; ++second) {
    tube.Run(1);
    peak = 0;
    tube.ForEachCell([&](const Vec3d&, double, const Flowf& flow) {
      peak = std::max(peak, flow[channel]);
      least = std::min(least, flow[channel]);
    });
    EXPECT_LE(peak, 1);
  }
  return {peak, least};
}

TEST(SecondOrder, AGustKeepsFourFifthsOfItsPeakOverAHundredCells) {
  for (int axis = 0; axis < 3; ++axis) {
    for (const float way : {1.0f, -1.0f}) {
      const auto [peak, least] = CarryGust(axis, way, kIntensity + 4, true);
      RecordProperty("peak", std::to_string(peak));
      EXPECT_GT(peak, 0.8) << axis << " " << way;
      EXPECT_GE(least, -1e-6);
    }
  }
  EXPECT_LT(CarryGust(0, 1, kIntensity + 4, false).first, 0.65);
  EXPECT_GT(CarryGust(0, 1, kIntensity, true).first, 0.8);
}

TEST(SecondOrder, AnEddyKeepsMoreOfItsSpeedAndGainsNoEnergy) {
  const auto carry = [](bool second_order) {
    NestedTunnel air(FrictionlessSite({.cells = {160, 56, 1}, .open_sides = 0b1111}),
                     {{10, 0, 0}, 0, 50}, {testing::LastingGusts(second_order)});
    air.Fill([](const Vec3d& at) {
      const Vec3f from = Cast<float>(Vec3d{at.x - 28, at.y - 28, 0} / 7.0);
      return Flowf{
          Vec3f{10, 0, 0} + Vec3f{-from.y, from.x} * (3 * std::exp(-Dot(from, from))), {}, {}, 1};
    });
    const auto energies = [&] {
      double swirl = 0, gusts = 0;
      air.ForEachCell([&](const Vec3d&, double, const Flowf& flow) {
        swirl += std::pow(Length(flow.velocity - Vec3f{10, 0, 0}), 2);
        gusts += 3 * kShConstant * flow.intensity.c[0];
      });
      return std::pair(swirl, gusts);
    };
    const double before = energies().first;
    air.Run(10);
    EXPECT_LT(energies().first + energies().second, 1.05 * before);
    return energies().first / before;
  };
  const double first = carry(false), second = carry(true);
  RecordProperty("kept", std::to_string(first) + " " + std::to_string(second));
  EXPECT_GT(second, 1.5 * first);
}

}  // namespace
}  // namespace leeward
