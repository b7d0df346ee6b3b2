// The wind among solids, hollows and portals.
#include <numbers>

#include "kernels/wind/spin_up.h"
#include "kernels/wind/weather.h"
#include "tests/scenes/nested_tunnel.h"
#include "tests/scenes/wind_tunnel.h"
#include "tests/support/status.h"
#include "tests/support/vectors.h"

namespace leeward {
namespace {

using testing::FrictionlessSite;
using testing::IsNear;
using testing::NestedTunnel;

constexpr Ambient kBreeze{{10, 0, 0}, 0.15f, 60};

WindSite Plain(std::vector<Solid> solids, const Vec3i& cells = {28, 20, 14}) {
  return {.grid = {.cell_m = 4, .cells = cells},
          .ground = [](double, double) { return 0.0; },
          .solids = Solids(std::move(solids))};
}

// Four walls and a roof of no thickness, 28 m wide and 14 m high. The walls cross at the corners.
Solid OpenBottomedHut(const Vec3d& foot, double turn) {
  Triangles mesh;
  const auto add = [&](const Vec3f& centre, const Vec3f& u, const Vec3f& v) {
    const auto first = static_cast<uint32_t>(mesh.vertices.size());
    for (const Vec3f& at : {centre - u - v, centre + u - v, centre + u + v, centre - u + v}) {
      mesh.vertices.push_back(Cast<double>(at));
    }
    mesh.corners.push_back({first, first + 1, first + 2});
    mesh.corners.push_back({first, first + 3, first + 2});
  };
  for (const float side : {-14.0f, 14.0f}) {
    add({side, 0, 7}, {0, 15, 0}, {0, 0, 7});
    add({0, side, 7}, {15, 0, 0}, {0, 0, 7});
  }
  add({0, 0, 13.9f}, {15, 0, 0}, {0, 15, 0});
  Solid hut = Solid::Mesh(std::make_shared<TriangleMesh>(std::move(mesh)));
  hut.placement = {
      {std::cos(turn), std::sin(turn), 0}, {-std::sin(turn), std::cos(turn), 0}, {0, 0, 1}, foot};
  return hut;
}

void ExpectStillInside(const WindSite& site, const Bounds& inside) {
  NestedTunnel world(site, kBreeze);
  world.Run(2);
  for (int step = 0; step < 20; ++step) {
    world.ambient.wind_mps += Vec3f{-0.2f, 0.7f, 0};
    world.Run(0.1);
  }
  EXPECT_EQ(world.FastestIn(inside), 0);
  EXPECT_EQ(world.Sample(inside.Centre()).velocity, Vec3f{});
  EXPECT_EQ(world.Sample(inside.Centre()).intensity.c[0], 0);
  EXPECT_GT(world.Sample(inside.Centre() + Vec3d{0, 0, 25}).velocity.y, 10);
  EXPECT_LT(world.LedgerError(), 1e-5);
}

TEST(SealedRoom, StaysStillBehindWallsATenthOfACellThick) {
  // Its walls lie on faces, on centres, and in between.
  for (const double shift : {0.0, 2.0, 0.7}) {
    const Vec3d centre{56 + shift, 40 + shift, 8 + shift};
    ExpectStillInside(Plain({Solid::Box(centre, {24.4, 24.4, 16.4}),
                             Solid::Box(centre, {23.6, 23.6, 15.6}).Hollow()}),
                      {centre - Vec3d{9, 9, 5}, centre + Vec3d{9, 9, 5}});
  }
}

TEST(SealedRoom, StaysStillInAnOpenCrossingMeshAtAnyAngle) {
  for (const double turn : {0.0, 0.3, std::numbers::pi / 4}) {
    // The ground is above the lowest cells' centres, and the walls only just touch it.
    WindSite site = Plain({OpenBottomedHut({56, 40, 3}, turn)});
    site.ground = [](double, double) { return 3.0; };
    ExpectStillInside(site, {{49, 33, 0}, {63, 47, 14}});
  }
}

TEST(SealedRoom, StaysStillWhereLevelsChangeInsideIt) {
  WindSite site = Plain({OpenBottomedHut({56, 40, 0}, 0.3)});
  site.regions = {{{{38, 22, 0}, {54, 38, 12}}, -2}};
  ExpectStillInside(site, {{49, 33, 0}, {63, 47, 11}});
}

TEST(SealedRoom, IsStillAfterTheSpinUpAndReadsSoUpToItsWall) {
  const WindSite site = Plain({OpenBottomedHut({130, 42, 0}, 0)}, {64, 20, 12});
  NestedTunnel world(site, kBreeze);
  ASSERT_OK(SpinUp(*world.device, site, kBreeze, [](double) { return true; }, world.solver));
  EXPECT_EQ(world.FastestIn({{117, 29, 0}, {143, 55, 11}}), 0);
  EXPECT_EQ(world.Sample({130, 55.8, 6}).velocity, Vec3f{});
  EXPECT_GT(Length(world.Sample({130, 56.2, 6}).velocity), 1);
}

TEST(Solids, ASmallClosedMeshDoesNotStillTheCellAroundIt) {
  Solid shed = OpenBottomedHut({54, 42, 0}, 0);
  shed.placement = {{0.05, 0, 0}, {0, 0.05, 0}, {0, 0, 0.18}, {54, 42, 0}};
  NestedTunnel world(Plain({shed}), kBreeze);
  world.Run(3);
  EXPECT_GT(world.Sample({54, 43.5, 2}).velocity.x, 3);
}

TEST(Solids, ABoxCastsAWakeAndIsSolid) {
  NestedTunnel world(Plain({Solid::Box({40, 40, 10}, {16, 32, 20})}), kBreeze);
  world.Run(15);
  EXPECT_LT(world.Sample({56, 40, 5}).velocity.x, 0);
  const Vec3d inside{40, 40, 10};
  EXPECT_TRUE(world.field.Sample({&inside, 1}, false)[0].solid);
}

TEST(Solids, WindBlowsUnderABridge) {
  NestedTunnel world(Plain({Solid::Box({56, 40, 18}, {8, 200, 1})}), kBreeze);
  world.Run(10);
  // The deck fills one of the five cells up to its top, so the air under it is up to a quarter
  // faster.
  EXPECT_GT(world.Sample({56, 40, 10}).velocity.x, 10);
  EXPECT_LT(world.Sample({56, 40, 10}).velocity.x, 12.5);
  EXPECT_GT(world.Sample({56, 40, 10}).intensity.c[0], 1);
}

TEST(Tunnel, WindEntersItAndLeavesAtTheFarEnd) {
  // A ridge across the wind, and a bore through it from one foot to the other.
  WindSite site = Plain({}, {40, 10, 22});
  site.ground = [](double x, double) { return Clamp(2 * (35 - std::fabs(x - 80)), 0.0, 30.0); };
  NestedTunnel whole(site, kBreeze);
  site.solids = Solids({Solid::Box({80, 20, 5}, {80, 10, 10}).Hollow()});
  NestedTunnel bored(site, kBreeze);
  whole.Run(30);
  bored.Run(30);
  const auto discharge = [&](double x) {
    double sum = 0;
    bored.ForEachCell([&](const Vec3d& at, double, const Flowf& flow) {
      if (std::fabs(at.x - x) < 1 && at.z < 14) sum += flow.velocity.x * flow.density;
    });
    return sum;
  };
  EXPECT_GT(bored.Sample({80, 20, 5}).velocity.x, 5);
  // Cells' means give a discharge only roughly, this near the mouths.
  EXPECT_NEAR(discharge(90) / discharge(70), 1, 0.05);
  EXPECT_GT(bored.Sample({120, 20, 5}).velocity.x, 4);
  EXPECT_LT(whole.Sample({120, 20, 5}).velocity.x, 1);
  const Vec3d rock{80, 20, 20};
  EXPECT_TRUE(bored.field.Sample({&rock, 1}, false)[0].solid);
  EXPECT_TRUE(bored.finder.HasTile(0, {2, 0, 0}));
  EXPECT_LT(bored.LedgerError(), 1e-4);
}

// The pressure that a duct's flow loses across something, over its dynamic pressure.
double LossAcross(const Solid& solid, double cell_m) {
  WindSite site = FrictionlessSite({.cell_m = cell_m,
                                    .cells = {static_cast<int>(96 / cell_m), 2, 2},
                                    .open_sides = testing::kOpenEnds});
  site.solids = Solids({solid});
  NestedTunnel duct(site, {{5, 0, 0}, 0, 60});
  duct.Run(30);
  const double z = 1.5 * cell_m;
  const Flowf before = duct.Sample({20, cell_m, z}), after = duct.Sample({76, cell_m, z});
  const Flowf cell = duct.solver.level(0).ReadCells({{5}})[0];
  return 60 * 60 * std::log(before.density / after.density) / (std::pow(cell.velocity.x, 2) / 2);
}

TEST(Porous, AFenceAndAForestTakeTheirPressureAtAnyCellSize) {
  for (const double cell_m : {1.0, 4.0}) {
    EXPECT_NEAR(
        LossAcross(Solid::Box({49.3, 0, 0}, {0.1, 99, 99}).Porous(0.5), cell_m) / ScreenLoss(0.5),
        1, 0.1);
    // Twice the drag a metre, times the depth.
    EXPECT_NEAR(LossAcross(Solid::Box({48, 0, 0}, {24, 99, 99}).Dragging(0.05), cell_m), 2.4, 0.24);
  }
}

TEST(Colliders, ADoorShutsADuctAndATruckTakesTheAirAlong) {
  const WindSite site =
      FrictionlessSite({.cell_m = 2, .cells = {40, 4, 4}, .open_sides = testing::kOpenEnds});
  const auto speed_with_door = [&](const Vec3f& direction) {
    NestedTunnel duct(site, {{3, 0, 0}, 0, 40});
    duct.emitters = {
        Emitter{EmitterKind::kCollider, Shape::Box({0.1f, 12, 12}), {40.6, 4, 4}}.Aimed(direction)};
    duct.Run(10);
    return duct.Sample({60, 1, 6}).velocity.x;
  };
  // The duct's ends push as hard as a piston would, and some of that seeps through any force.
  EXPECT_LT(speed_with_door({1, 0, 0}), 0.6 * speed_with_door({0, 1, 0}));

  NestedTunnel road(Plain({}), {});
  road.emitters = {{.kind = EmitterKind::kCollider,
                    .shape = Shape::Box({16, 12, 12}),
                    .position_m = {56, 40, 20},
                    .velocity_mps = {8, 0, 0}}};
  road.Run(2);
  EXPECT_THAT(road.Sample({56, 40, 20}).velocity, IsNear(Vec3f{8, 0, 0}, 0.5));
}

// Two ducts that share nothing but a portal: one runs east to it, and the other on from it.
WindSite BentDuct(const Mouth& exit, double length_m = 0, float push_mps = 0) {
  WindSite site = FrictionlessSite({.cell_m = 2, .cells = {40, 40, 40}, .open_sides = 0b111111},
                                   [](double, double) { return -9.0; });
  Solid onward = Solid::Box({}, {80, 8, 8}).Hollow();
  onward.placement = {exit.facing, exit.side(), exit.up, exit.centre_m + exit.facing * 40.0};
  site.solids = Solids({Solid::Box({40, 40, 40}, {99, 99, 99}),
                        Solid::Box({10, 12, 12}, {28, 8, 8}).Hollow(), onward});
  site.AddPortal({{{24, 12, 12}, {-1, 0, 0}}, exit, 8, 8, length_m, push_mps});
  return site;
}

TEST(Portal, ThatTurnsARightAngleTurnsTheVelocityAndTheLobe) {
  // Each exit, and where the first duct's north has been turned to.
  for (const auto& [exit, north] : {std::pair<Mouth, Vec3f>{{{60, 50, 20}, {0, 1, 0}}, {-1, 0, 0}},
                                    {{{60, 50, 50}, {0, 0, 1}, {0, 1, 0}}, {1, 0, 0}}}) {
    NestedTunnel ducts(BentDuct(exit), {}, {testing::LastingGusts()});
    ducts.emitters = {{.shape = Shape::Box({4, 9, 9}), .position_m = {6, 12, 12}, .speed_mps = 8}};
    ducts.Run(6);
    // Gusts with a lobe along the first duct, and a lean to its north.
    std::map<std::array<double, 3>, Flowf> flows;
    ducts.ForEachCell(
        [&](const Vec3d& at, double, const Flowf& flow) { flows[{at.x, at.y, at.z}] = flow; });
    ducts.Fill([&](const Vec3d& at) {
      Flowf flow = flows[{at.x, at.y, at.z}];
      flow.intensity = at.x < 30 ? ShFromForms<float>({16, 3, 3}, {0, 2, 0}) : Shf{};
      return flow;
    });
    ducts.Run(1.5);
    const Vec3f way = Cast<float>(exit.facing);
    const Flowf in = ducts.Sample({20, 12, 12}),
                out = ducts.Sample(exit.centre_m + exit.facing * 2.0);
    EXPECT_GT(in.velocity.x, 2);
    EXPECT_THAT(out.velocity, IsNear(way * in.velocity.x, 0.02 * in.velocity.x));
    EXPECT_GT(Evaluate(out.intensity, way), 8);
    EXPECT_NEAR(Evaluate(out.intensity, way) / Evaluate(out.intensity, Cross(way, north)), 16.0 / 3,
                0.2);
    EXPECT_THAT(Normalized(LinearForm(out.intensity)), IsNear(north, 0.01));
    EXPECT_LT(ducts.LedgerError(), 1e-5);
  }
}

TEST(Portal, AtAnyAngleCarriesAllTheAir) {
  const Mouth exit{{50, 44, 31}, {0.6, 0.8, 0}};
  NestedTunnel ducts(BentDuct(exit), {});
  ducts.emitters = {{.shape = Shape::Box({4, 9, 9}), .position_m = {6, 12, 12}, .speed_mps = 8}};
  ducts.Run(8);
  const float in_mps = ducts.Sample({16, 12, 12}).velocity.x;
  EXPECT_GT(in_mps, 2);
  // A duct that runs across the cells has rough walls, so its middle is the faster.
  const Vec3f out = ducts.Sample(exit.centre_m + exit.facing * 14.0).velocity;
  EXPECT_NEAR(Length(out) / in_mps, 1.2, 0.3);
  EXPECT_THAT(Normalized(out), IsNear(Cast<float>(exit.facing), 0.1));
}

TEST(Portal, ADuctsFanBalancesItsFriction) {
  // A ring: the duct's two ends are the portal's mouths. Its loss, f L / D, is 4.
  for (const double cell_m : {1.0, 4.0}) {
    const int across = static_cast<int>(8 / cell_m);
    WindSite site = FrictionlessSite(
        {.cell_m = cell_m, .cells = {5 * across, across, across}, .open_sides = 0});
    site.AddPortal({{{32, 4, 4}, {-1, 0, 0}}, {{8, 4, 4}, {1, 0, 0}}, 8, 8, 4 * 8 / 0.03, 10});
    NestedTunnel ring(site, {});
    ring.Run(15);
    EXPECT_NEAR(ring.FastestIn({{16, 0, 0}, {24, 8, 8}}), 10 / std::sqrt(4.0), 0.25) << cell_m;
  }
}

TEST(Portal, BringsItsFinerEndsLevelToTheOther) {
  WindSite site = Plain({}, {40, 24, 40});
  site.coarser_levels = 2;
  site.regions = {{{{30, 30, 0}, {60, 60, 20}}, -1}};
  site.AddPortal({{{50, 45, 8}, {-1, 0, 0}}, {{100, 50, 110}, {0, 1, 0}}, 8, 8});
  NestedTunnel world(site, kBreeze);
  float area = 0;
  for (const Connection& connection : world.graph.levels[0].connections) area += connection.area;
  EXPECT_NEAR(area * 2 * 2, 8 * 8, 1e-3);
  world.Run(3);
  EXPECT_GT(world.Sample({100, 51, 110}).velocity.y, 2);
  EXPECT_LT(world.LedgerError(), 1e-5);
}

}  // namespace
}  // namespace leeward
