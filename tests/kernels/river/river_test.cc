// The river's bricks, barriers, emitters and devices.
#include <gtest/gtest.h>

#include "kernels/river/field.h"
#include "tests/scenes/river_scenes.h"

namespace leeward::testing {
namespace {

using enum WaterEmitterKind;

double Flat(double, double) { return 0; }

double Volume(RiverSolver& solver, int from_x, int to_x) {
  double sum_m = 0;
  for (int i = 0; const Flowf& cell : AllCells(solver)) {
    const int x = i++ % solver.bed().cells.x;
    sum_m += x >= from_x && x < to_x ? cell.density : 0;
  }
  return sum_m * solver.bed().cell_m * solver.bed().cell_m;
}

class RiverTest : public ::testing::Test {
 protected:
  std::unique_ptr<Device> device = OpenCpuDevice(1);
};

TEST_F(RiverTest, DryBricksTakeNoMemoryAndSleepAgain) {
  RiverSolver solver(*device, {{}, 1, {100'000, 100'000}, {Flat}}, 0.03, 1000);
  const WaterEmitter pour{kPour, {50'015.5, 50'015.5}, {}, 2, {}, 10};
  solver.Step(0.1f, {{&pour, 1}});
  RunFor(solver, 3);
  EXPECT_EQ(solver.sheet().slots().size(), 4);
  EXPECT_LT(device->allocated_bytes(), 2e6);
  EXPECT_NEAR(solver.Audit().current, 10, 1e-5);
  // It has crossed into all four bricks alike.
  const Place2 around[] = {{50'011, 50'015}, {50'019, 50'015}, {50'015, 50'011}, {50'015, 50'019}};
  const std::vector<Flowf> ring = solver.Read(around);
  EXPECT_GT(ring[0].density, 0.01);
  for (const Flowf& cell : ring) EXPECT_NEAR(cell.density, ring[0].density, 1e-5);

  RunFor(solver, 5, {.rain_mps = -0.1}, 0.2f);
  EXPECT_TRUE(solver.sheet().slots().empty());
  EXPECT_NEAR(solver.Audit().drained, 10, 1e-5);
}

TEST_F(RiverTest, WaterStopsAndIsKeptWhenBricksRunOut) {
  RiverSolver solver(*device, {{}, 1, {64, 16}, {Flat}, {}, kClosedEdges}, 0.03, 2);
  const WaterEmitter source{kSource, {4, 8}, {}, 3, {}, 10};
  RunFor(solver, 20, {{&source, 1}}, 0.1f);
  EXPECT_TRUE(solver.crowded());
  EXPECT_NEAR(Volume(solver, 0, 32), 200, 2e-3);
}

TEST_F(RiverTest, AGateHoldsUntilItIsOvertoppedOrOpened) {
  // Aslant, and on a brick's edge.
  RiverSolver solver(*device, {{}, 2, {32, 4}, {Flat}, {}, kClosedEdges, {{{30, -1}, {35, 9}, 5}}},
                     0.03, 16);
  FillTo(solver, [](double x, double) { return x < 20 ? 3 : 0; });
  const double all_m3 = Volume(solver, 0, 32);
  RunFor(solver, 20);
  EXPECT_EQ(Volume(solver, 18, 32), 0);
  solver.SetOpening(0, 0.7);
  RunFor(solver, 100);
  const Place2 behind{5, 2};
  EXPECT_NEAR(solver.Read({&behind, 1})[0].density, 1.5, 0.06);
  solver.SetOpening(0, 1);
  RunFor(solver, 10);
  EXPECT_GT(Volume(solver, 18, 32), 0.3 * all_m3);
  EXPECT_NEAR(Volume(solver, 0, 32), all_m3, 1e-6 * all_m3);
}

TEST_F(RiverTest, RainFallsOnEveryCellAndADeepLakeKeepsADrizzle) {
  RiverSolver solver(*device, {{}, 30, {20, 10}, {Flat}, {}, kClosedEdges}, 0.03, 16);
  FillTo(solver, [](double, double) { return 500; });
  // Each step's rain is a thirtieth of the depth's last bit.
  for (int step = 0; step < 300; ++step) solver.Step(0.1f, {.rain_mps = 1e-5});
  EXPECT_NEAR(AllCells(solver)[57].density, 500.0003, 4e-5);
  EXPECT_NEAR(solver.Audit().injected, 600 * 300 * 3e-4, 1e-3);
}

TEST_F(RiverTest, TheSeaTakesARiverAndKeepsItsLevel) {
  RiverSolver solver(
      *device, {{}, 10, {96, 1}, {[](double x, double) { return 2 - 0.01 * x; }}, 0.0}, 0.03, 16);
  FillTo(solver, [](double, double) { return -100; });
  const WaterEmitter source{kSource, {25, 5}, {}, 0, {}, 2};
  RunFor(solver, 1500, {{&source, 1}});
  const double drained_m3 = solver.Audit().drained - solver.Audit().injected;
  RunFor(solver, 100, {{&source, 1}});
  EXPECT_NEAR(solver.Audit().drained - solver.Audit().injected, drained_m3, 0.01 * 200);
  EXPECT_LE(solver.sheet().slots().size(), 3);
  const Vec3d points_m[] = {{105, 5}, {305, 5}, {805, 5}};
  const std::vector<RiverPoint> points = SampleRiver(solver, points_m);
  EXPECT_NEAR(points[0].flow.density * points[0].flow.velocity.x, 0.2, 0.004);
  EXPECT_NEAR(points[1].water.height_m, 0, 0.06);
  EXPECT_NEAR(points[2].water.height_m, 0, 1e-6);
  EXPECT_NEAR(points[2].water.depth_m, 6.05, 1e-5);
}

TEST_F(RiverTest, LevelGroundDrainsOverOpenEdgesOnlyWhileItsSurfaceFalls) {
  RiverSolver solver(*device, {{}, 10, {15, 15}, {Flat}}, 0.03, 16);
  FillTo(solver, [](double, double) { return 0.1; });
  RunFor(solver, 100);
  EXPECT_EQ(solver.Audit().drained, 0);
  const WaterEmitter source{kSource, {75, 75}, {}, 15, {}, 30};
  RunFor(solver, 1000, {{&source, 1}});
  const double steady_m3 = solver.Audit().current;
  RunFor(solver, 300, {{&source, 1}});
  EXPECT_NEAR(solver.Audit().current, steady_m3, 0.02 * 30 * 300);
}

TEST_F(RiverTest, CurrentsPushAndTheirShearBecomesTwistAndTurbulence) {
  RiverSolver solver(*device, {{}, 1, {32, 32}, {Flat}, {}, kClosedEdges}, 0.01, 16);
  FillTo(solver, [](double, double) { return 2; });
  const WaterEmitter currents[] = {{kCurrent, {16, 13}, {6, 0}, 2, {1, 0}},
                                   {kCurrent, {16, 19}, {6, 0}, 2, {-1, 0}}};
  RunFor(solver, 8, {currents});
  const Place2 cells[] = {{16, 12}, {16, 15}, {16, 16}, {16, 14}, {26, 13}};
  const std::vector<Flowf> flows = solver.Read(cells);
  EXPECT_NEAR(flows[0].velocity.x, 1, 0.1);
  // Half the turn in 0.1 s, at half the curl.
  const double curl = -(flows[2].velocity.x - flows[3].velocity.x) / 2;
  EXPECT_GT(curl, 0.1);
  EXPECT_NEAR(flows[1].twist.z, curl / 2 * 0.1 / 2, 0.3 * curl / 40);
  EXPECT_GT(Evaluate(flows[4].intensity, {1, 0, 0}), 1e-3);
  EXPECT_NEAR(Evaluate(flows[4].intensity, {0, 0, 1}), 0, 1e-6);
}

TEST(River, EveryDeviceAgreesAndThreadsGiveTheSameBits) {
  const auto run = [](const std::unique_ptr<Device>& device) {
    RiverSolver solver(*device, {{}, 30, {150, 70}, {RoughHighland}}, 0.03, 100);
    FillTo(solver, [](double x, double) { return 3070 + 0.002 * x; });
    for (int step = 0; step < 4; ++step) solver.Step(0.1f);
    std::vector<float> values;
    for (const Flowf& cell : AllCells(solver))
      values.insert(values.end(), {cell.density, cell.velocity.x, cell.velocity.y});
    return values;
  };
  const std::vector<float> expected = run(OpenCpuDevice(1));
  EXPECT_EQ(run(OpenCpuDevice(2)), expected);
  std::vector<std::unique_ptr<Device>> devices;
  devices.push_back(OpenStrictDevice());
  for (const Backend lanes : CpuBackends()) devices.push_back(OpenCpuDevice(1, lanes));
  for (const auto& device : devices) {
    const std::vector<float> values = run(device);
    for (size_t i = 0; i < values.size(); ++i)
      ASSERT_NEAR(values[i], expected[i], 1e-4) << device->name();
  }
}

}  // namespace
}  // namespace leeward::testing
