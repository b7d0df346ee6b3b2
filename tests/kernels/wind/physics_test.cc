// The wind against the laws of flow.
#include <algorithm>

#include "kernels/wind/spin_up.h"
#include "tests/scenes/nested_tunnel.h"
#include "tests/scenes/wind_tunnel.h"
#include "tests/support/status.h"
#include "tests/support/vectors.h"

namespace leeward {
namespace {

using testing::FrictionlessSite;
using testing::IsNear;
using testing::kClosed;
using testing::kOpenEnds;
using testing::WindTunnel;

constexpr double kWall = 1e4;

TEST(Physics, ATwoToOneNarrowingDoublesTheSpeed) {
  // The floor of a duct rises smoothly to half its height, and falls again.
  const auto floor = [](double x, double) {
    const double rise = std::clamp((90 - std::fabs(x - 160)) / 60, 0.0, 1.0);
    return 16 * rise * rise * (3 - 2 * rise);
  };
  for (const int cells_up : {8, 16}) {
    const double cell_m = 32.0 / cells_up;
    WindTunnel duct(
        FrictionlessSite(
            {.cell_m = cell_m, .cells = {10 * cells_up, 1, cells_up}, .open_sides = kOpenEnds},
            floor),
        {{5, 0, 0}, 0, 50});
    duct.Run(80);
    const auto mean = [&](double x, double from_z) {
      double speed = 0;
      const int count = static_cast<int>((32 - from_z) / cell_m);
      for (int i = 0; i < count; ++i)
        speed += duct.CellAt({x, 0, from_z + i * cell_m}).velocity.x / count;
      return speed;
    };
    EXPECT_GT(mean(30, 0), 4.5);
    EXPECT_NEAR(mean(160, 16) / mean(30, 0), 2, 0.1);
    // Bernoulli, with the pressure c² ρ: ln(ρ_in / ρ_throat) = (u_throat² - u_in²) / 2c². The
    // first-order step loses a little more.
    const Flowf in = duct.CellAt({30, 0, 24}), throat = duct.CellAt({160, 0, 24});
    const double gain = Dot(throat.velocity, throat.velocity) - Dot(in.velocity, in.velocity);
    EXPECT_NEAR(std::log(in.density / throat.density) / (gain / (2 * 50 * 50)), 1, 0.15);
  }
}

TEST(Physics, NoFlowCrossesAWallHoweverThin) {
  for (const double thickness_m : {4.0, 0.6}) {
    const auto wall = [&](double x, double) {
      return x > 32.4 && x < 32.4 + thickness_m ? kWall : 0;
    };
    WindTunnel rooms(
        {.grid = {.cell_m = 4, .cells = {16, 8, 8}, .open_sides = kClosed}, .ground = wall}, {});
    rooms.emitters = {{.shape = Shape::Sphere(6), .position_m = {14, 16, 16}, .speed_mps = 25}};
    rooms.Run(5);
    EXPECT_GT(rooms.CellAt({18, 16, 16}).velocity.x, 10);
    const std::vector<Flowf> flows = rooms.AllCells();
    for (CellIndex cell = 0; cell < std::ssize(flows); ++cell) {
      if (rooms.CentreOf(cell).x < 36) continue;
      ASSERT_EQ(flows[cell].velocity, Vec3f{});
      ASSERT_EQ(flows[cell].density, 1);
    }
  }
}

TEST(Physics, ABlockHasReversedFlowBehindIt) {
  const auto block = [](double x, double y) {
    return x > 32 && x < 48 && y > 24 && y < 48 ? 16.0 : 0.0;
  };
  WindTunnel street({.grid = {.cell_m = 2, .cells = {56, 36, 20}}, .ground = block},
                    {{8, 0, 0}, 0.1f, 45});
  street.Run(12);
  EXPECT_LT(street.CellAt({55, 36, 5}).velocity.x, -0.5);
  EXPECT_GT(street.CellAt({55, 8, 5}).velocity.x, 6);
}

class LogProfileOver : public ::testing::TestWithParam<std::tuple<float, double>> {};

TEST_P(LogProfileOver, HoldsOverTenKilometres) {
  const auto [roughness_m, ground_m] = GetParam();
  const WindSite site{.grid = {.cell_m = 50, .cells = {208, 1, 16}, .open_sides = 0b100011},
                      .ground = [ground_m](double, double) { return ground_m; },
                      .surface = {.roughness_m = roughness_m},
                      .inflow_roughness_m = roughness_m};
  WindTunnel plain(site, Weather({site.ProfileAloft()}, {}).At(0));
  plain.Run(1200);
  for (const double height_m : {2, 10, 30, 60, 200, 500}) {
    const double law = 10 * std::log(height_m / roughness_m) / std::log(10 / roughness_m);
    EXPECT_THAT(plain.Sample({10'000, 25, height_m}, true).velocity,
                IsNear(Vec3d{law, 0, 0}, 0.05 * law))
        << height_m << " m";
  }
}

// Grass and sea, with the ground on a cell's face, within a cell, and just under a face.
INSTANTIATE_TEST_SUITE_P(Physics, LogProfileOver,
                         ::testing::Values(std::tuple(0.03f, 0), std::tuple(0.0002f, 0),
                                           std::tuple(0.03f, 21), std::tuple(0.03f, 48)));

TEST(Physics, GroundDragBuildsABoundaryLayer) {
  // Sea air reaches a forest, and slows near the ground but not aloft.
  const WindSite site{.grid = {.cell_m = 20, .cells = {104, 1, 24}, .open_sides = 0b100011},
                      .ground = [](double, double) { return 0.0; },
                      .surface = {.roughness_m = 0.5f},
                      .inflow_roughness_m = 0.0002f};
  WindTunnel coast(site, Weather({site.ProfileAloft()}, {}).At(0));
  coast.Run(300);
  // Elliott's (1958) internal boundary layer: a new log profile that meets the old one at its top.
  // The formula is a fit, and a cell is a ninth of the layer's depth, so allow 15%.
  const double depth_m = 0.5 * (0.75 - 0.03 * std::log(0.5 / 0.0002)) * std::pow(1800 / 0.5, 0.8);
  const double expected_mps = 10 * site.Profile(depth_m) / LogProfile(depth_m, 0.5f);
  EXPECT_NEAR(coast.CellAt({1800, 0, 10}).velocity.x / expected_mps, 1, 0.15);
  EXPECT_NEAR(coast.CellAt({1800, 0, 410}).velocity.x / (10 * site.Profile(410)), 1, 0.05);
}

TEST(Physics, AGustCoversTheSameDistanceAtAnyCellSizeAndStep) {
  for (const double cell_m : {4, 2, 1}) {
    for (const float courant : {0.25f, 0.1f}) {
      const Grid grid{.cell_m = cell_m,
                      .cells = {static_cast<int>(400 / cell_m), 1, 1},
                      .open_sides = kOpenEnds};
      WindParams params = testing::LastingGusts();
      params.courant = courant;
      WindTunnel tube(FrictionlessSite(grid), {{10, 0, 0}, 0, 50}, params);
      tube.solver.Fill(tube.ambient, [&](CellIndex cell) {
        const double x = (tube.CentreOf(cell).x - 70) / 12;
        return Flowf{{10, 0, 0}, {}, {{static_cast<float>(20 * std::exp(-x * x))}}, 1};
      });
      tube.Run(20);
      const std::vector<Flowf> flows = tube.AllCells();
      double amount = 0, moment = 0;
      for (CellIndex cell = 0; cell < std::ssize(flows); ++cell) {
        amount += flows[cell].intensity.c[0];
        moment += flows[cell].intensity.c[0] * tube.CentreOf(cell).x;
      }
      EXPECT_NEAR(moment / amount - 70, 200, 0.02 * 200) << cell_m << " m, " << courant;
    }
  }
}

TEST(Physics, OpposedFansLeaveNoMeanFlowAndTwoLobes) {
  WindTunnel hall(FrictionlessSite({.cell_m = 2, .cells = {31, 23, 23}, .open_sides = 0b111111}),
                  {});
  hall.emitters = {{.shape = Shape::Sphere(5),
                    .position_m = {17, 23, 23},
                    .direction = {1, 0, 0},
                    .speed_mps = 10},
                   {.shape = Shape::Sphere(5),
                    .position_m = {45, 23, 23},
                    .direction = {-1, 0, 0},
                    .speed_mps = 10}};
  hall.Run(8);
  const Flowf middle = hall.CellAt({31, 23, 23});
  EXPECT_LT(Length(middle.velocity), 0.05);
  const float east = Evaluate(middle.intensity, {1, 0, 0}),
              west = Evaluate(middle.intensity, {-1, 0, 0});
  EXPECT_GT(east, 4);
  EXPECT_NEAR(west / east, 1, 0.01);
  for (const Vec3f across : {Vec3f{0, 1, 0}, Vec3f{0, 0, 1}}) {
    EXPECT_GT(east, 10 * Evaluate(middle.intensity, across));
  }
}

TEST(Physics, TwistIsTheSwirlsTurnInATenthOfASecond) {
  WindTunnel tank(FrictionlessSite({.cell_m = 1, .cells = {41, 41, 1}, .open_sides = kClosed}), {});
  tank.emitters = {{.kind = EmitterKind::kVortex,
                    .shape = Shape::Sphere(12),
                    .position_m = {20.5, 20.5, 0.5},
                    .direction = {0, 0, 1},
                    .speed_mps = 6}};
  tank.Run(15);
  // A rigid turn, of 6 m/s at 12 m.
  const Flowf flow = tank.CellAt({26.5, 20.5, 0.5});
  EXPECT_THAT(flow.velocity, IsNear(Vec3f{0, 3, 0}, 0.2));
  EXPECT_NEAR(2 * std::asin(flow.twist.z), 0.5 * kTwistSeconds, 0.005);
}

TEST(Physics, WeatherMovesOpenAirAtOnceAndLeavesASealedRoomStill) {
  for (const int sides : {Grid().open_sides, kClosed}) {
    WindTunnel world(FrictionlessSite({.cell_m = 50, .cells = {24, 24, 6}, .open_sides = sides}),
                     {});
    world.ambient.wind_mps = {0, 7, 0};
    world.Steps(2);
    EXPECT_THAT(world.CellAt({600, 600, 100}).velocity,
                IsNear(Vec3f{0, sides == kClosed ? 0.0f : 7.0f, 0}, 1e-3));
  }
}

TEST(Physics, SpinUpEndsNearTheSteadyFlow) {
  const WindSite site{.grid = {.cell_m = 40, .cells = {64, 24, 16}},
                      .ground = [](double x, double y) {
                        return 130 * std::exp(-(std::pow(x - 900, 2) + std::pow(y - 480, 2)) / 6e4);
                      }};
  const Ambient ambient = Weather({site.ProfileAloft()}, {}).At(0);
  testing::NestedTunnel hill(site, ambient);
  const auto speeds = [&] {
    std::vector<Vec3f> all;
    for (int x = 300; x < 2400; x += 100)
      all.push_back(hill.Sample({1.0 * x, 480, 30}, true).velocity);
    return all;
  };
  const std::vector<Vec3f> plain = speeds();
  ASSERT_OK(SpinUp(*hill.device, site, ambient, [](double) { return true; }, hill.solver));
  const std::vector<Vec3f> spun = speeds();
  hill.Run(200);
  const std::vector<Vec3f> steady = speeds();
  float spun_error = 0, plain_error = 0;
  for (size_t i = 0; i < steady.size(); ++i) {
    spun_error += Length(spun[i] - steady[i]);
    plain_error += Length(plain[i] - steady[i]);
  }
  EXPECT_LT(spun_error, 0.2 * plain_error);
}

}  // namespace
}  // namespace leeward
