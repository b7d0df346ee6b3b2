// A collider that rests in a doorway shuts it.
#include <cmath>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/scenes/nested_tunnel.h"
#include "tests/scenes/wind_tunnel.h"

namespace leeward {
namespace {

using testing::NestedTunnel;

constexpr Ambient kDraught{{3, 0, 0}, 0, 40};
constexpr float kWidthM = 3, kHeightM = 4;

// A wall across a duct of 1 m cells, with a doorway at its foot.
struct Doorway {
  double wall_m = 0.2, door_m = 0.05;  // Thicknesses.
  double x_m = 12, y_m = 4;
  float turn_rad = 0;

  Vec3f across() const { return {-std::sin(turn_rad), std::cos(turn_rad), 0}; }
  WindSite Site() const {
    WindSite site = testing::FrictionlessSite(
        {.cell_m = 1, .cells = {24, 8, 8}, .open_sides = testing::kOpenEnds});
    const Vec3d side = Cast<double>(across());
    Solid wall = Solid::Box({}, {wall_m, 40, 40});
    Solid hole = Solid::Box({}, {wall_m, kWidthM, kHeightM}).Hollow();
    wall.placement =
        hole.placement = {{side.y, -side.x, 0}, side, {0, 0, 1}, {x_m, y_m, kHeightM / 2}};
    site.solids = Solids({wall, hole});
    return site;
  }
  // From `first` to `last`, in shares of the doorway's width.
  Emitter Leaf(float first = 0, float last = 1) const {
    const Vec3f shift_m = across() * (kWidthM * (first + last - 1) / 2);
    return {.kind = EmitterKind::kCollider,
            .shape = Shape::Box({static_cast<float>(door_m), kWidthM * (last - first), kHeightM}),
            .position_m = Vec3d{x_m, y_m, kHeightM / 2} + Cast<double>(shift_m),
            .rotation = FromAxisAngle({0, 0, 1}, turn_rad)};
  }
};

// The mean speed along the duct's far end. A door's slam has died away by then.
double DraughtWith(NestedTunnel& duct, std::vector<Emitter> doors) {
  duct.emitters = std::move(doors);
  duct.Run(2.5);
  double flow = 0, volume = 0;
  duct.ForEachCell([&](const Vec3d& at, double volume_m3, const Flowf& cell) {
    if (at.x < 18 || at.x > 22) return;
    flow += cell.velocity.x * volume_m3;
    volume += volume_m3;
  });
  EXPECT_LT(duct.LedgerError(), 1e-5);
  return flow / volume;
}

void ExpectShut(const WindSite& site, std::vector<Emitter> doors, bool second_order = true) {
  NestedTunnel duct(site, kDraught, {{.second_order = second_order}});
  const double shut_mps = DraughtWith(duct, std::move(doors));
  const double open_mps = DraughtWith(duct, {});
  EXPECT_GT(open_mps, 1);
  EXPECT_LT(std::fabs(shut_mps / open_mps), 0.01);
}

TEST(Doors, OneShutsAThinOrThickWallAtAnyAngleAndOffset) {
  for (const Doorway& way : {Doorway{},
                             {.x_m = 12.5, .y_m = 4.3},
                             {.wall_m = 0.01, .door_m = 0.01, .x_m = 12.27, .turn_rad = 0.3f},
                             {.wall_m = 2.5, .x_m = 11.6, .turn_rad = -0.5f},
                             {.wall_m = 4, .door_m = 4, .y_m = 3.8},
                             {.door_m = 0.3, .x_m = 11.9, .turn_rad = 0.7854f}}) {
    SCOPED_TRACE(way.x_m);
    ExpectShut(way.Site(), {way.Leaf()});
  }
}

TEST(Doors, OneShutsOnASeamAndAcrossOne) {
  for (const double x_m : {11.8, 12.1, 12.4}) {
    SCOPED_TRACE(x_m);
    const Doorway way{.x_m = x_m, .turn_rad = x_m > 12.2 ? 0.4f : 0};
    WindSite site = way.Site();
    site.regions = {{{{10, 0, 0}, {11.9, 3.9, 2}}, -1}};
    ExpectShut(site, {way.Leaf()}, x_m < 12);
  }
}

TEST(Doors, TwoLeavesShutTogetherAndOneLeavesADraught) {
  const Doorway way{.y_m = 4.4, .turn_rad = 0.2f};
  NestedTunnel duct(way.Site(), kDraught);
  const double open_mps = DraughtWith(duct, {});
  const double ajar = DraughtWith(duct, {way.Leaf(0, 0.5)}) / open_mps;
  // Half the area, less what the leaf's soft edge drags.
  EXPECT_NEAR(ajar, 0.4, 0.1);
  EXPECT_NEAR(DraughtWith(duct, {way.Leaf(0, 0.497), way.Leaf(0.503, 1)}) / open_mps, 0, 0.01);
}

TEST(Doors, OneBesideAPortalsMouthKeepsTheLedger) {
  const Doorway way;
  WindSite site = way.Site();
  site.AddPortal({{{10.9, 4, 1}, {1, 0, 0}}, {{4, 4, 6}, {-1, 0, 0}}, 1, 1});
  ExpectShut(site, {way.Leaf()});
}

// So a checkpoint need not know what the doors were when a coarse level's step began.
TEST(Doors, OneThatShutsWithinAStepActsOnAllOfIt) {
  const Doorway way;
  const std::vector<Emitter> door = {way.Leaf()};
  const auto cells_after = [&](double share_before) {
    NestedTunnel duct(way.Site(), kDraught);
    duct.Run(0.1);
    duct.solver.BeginStep({kDraught});
    duct.solver.ContinueStep(share_before);
    duct.solver.ShutDoors(duct.site, door);
    duct.solver.FinishStep();
    std::vector<float> densities;
    duct.ForEachCell(
        [&](const Vec3d&, double, const Flowf& cell) { densities.push_back(cell.density); });
    return densities;
  };
  EXPECT_EQ(cells_after(0), cells_after(1));
}

TEST(Doors, ATremorOrAPersonCutsNothingAndAFloodOfDoorsTakesTurns) {
  const Doorway way;
  NestedTunnel duct(way.Site(), kDraught);
  Doors doors(duct.solver.maps());
  std::vector<Emitter> all = {way.Leaf()};
  EXPECT_TRUE(doors.Update(duct.site, all, 0));
  all[0].position_m.z += 1e-4;
  all[0].velocity_mps.z = 0.003f;
  all.push_back({EmitterKind::kCollider, Shape::Capsule(0.3f, 1.2f), {12, 6, 0.3}});
  EXPECT_FALSE(doors.Update(duct.site, all, 0));

  all = {{EmitterKind::kCollider, Shape::Box({20, 8, 8}), {12, 4, 4}}};
  int moves = 0;
  while (moves < 50 && doors.Update(duct.site, all, 0))
    all[0].position_m.x = 12 + 0.2 * (++moves % 2);
  EXPECT_GT(moves, 5);
  EXPECT_LT(moves, 50);
  EXPECT_TRUE(doors.Update(duct.site, all, 1));
}

}  // namespace
}  // namespace leeward
