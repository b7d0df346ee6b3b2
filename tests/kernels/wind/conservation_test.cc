// What the step conserves, and what it does not depend on.
#include <algorithm>

#include "tests/scenes/wind_tunnel.h"
#include "tests/support/vectors.h"

namespace leeward {
namespace {

using testing::Dice;
using testing::IsNear;
using testing::WindTunnel;

double Hill(double x, double y) {
  return 11 * std::exp(-((x - 30) * (x - 30) + (y - 22) * (y - 22)) / 150);
}

Flowf RandomFlow(Dice& dice) {
  Symmetric3<float> gusts;
  const Vec3f gust = dice.Vector(2);
  gusts.AddOuter(gust, gust);
  return {dice.Vector(10), dice.Vector(0.05f), ShFromForms(gusts), dice.Between(0.8f, 1.2f)};
}

// For unit mass. The trace of the gusts' covariance is their mean square speed.
double Energy(const Flowf& flow) {
  const Symmetric3<float> c = QuadraticForm(flow.intensity);
  return (Dot(flow.velocity, flow.velocity) + c.xx + c.yy + c.zz) / 2.0;
}

TEST(Conservation, ClosedBoxKeepsIts4dVolume) {
  WindTunnel box(
      {.grid = {.cell_m = 4, .cells = {14, 11, 7}, .open_sides = testing::kClosed}, .ground = Hill},
      {});
  Dice dice(1);
  box.solver.Fill({}, [&](CellIndex) { return RandomFlow(dice); });
  // Summed here, and not by the solver's own ledger.
  const auto volume = [&] {
    const std::vector<Flowf> flows = box.AllCells();
    double sum = 0;
    for (CellIndex cell = 0; cell < std::ssize(flows); ++cell) {
      sum += double{box.graph.ShapeOf(cell).volume[cell % kBrickCells]} * flows[cell].density;
    }
    return sum * 64;
  };
  const double before = volume();
  box.Steps(10'000);
  EXPECT_NEAR(volume() / before, 1, 1e-5);
  EXPECT_NEAR(box.solver.Audit().current / volume(), 1, 1e-7);
}

TEST(Conservation, OpenWorldsLedgerCloses) {
  WindTunnel world({.grid = {.cell_m = 4, .cells = {18, 13, 9}}, .ground = Hill},
                   {{9, 3, 0}, 0.15f, 70});
  world.emitters = {{.kind = EmitterKind::kRadial,
                     .shape = Shape::Sphere(6),
                     .position_m = {20, 30, 20},
                     .speed_mps = 8},
                    {.kind = EmitterKind::kDrain,
                     .shape = Shape::Sphere(6),
                     .position_m = {52, 20, 12},
                     .speed_mps = 3}};
  world.patches = {{{0, 24, 16}, 8, {6, 0, 0}, 1.1f}};
  world.Steps(3000);
  const WindLedger ledger = world.solver.Audit();
  EXPECT_GT(ledger.injected, 3 * ledger.initial);
  EXPECT_LT(world.LedgerError(), 1e-4);
}

// A row of cells whose ends are joined, so that it has no walls along it.
CellGraph Ring(int axis) {
  Grid grid{.cells = {1, 1, 1}, .open_sides = testing::kClosed};
  grid.cells[axis] = 24;
  CellGraph graph = BakeGraph(testing::FrictionlessSite(grid, [](double, double) { return -1.0; }));
  Vec3i last;
  last[axis] = 23;
  graph.connections.push_back({.from = graph.map.CellAt(last),
                               .to = graph.map.CellAt({}),
                               .normal = Cast<float>(FaceStep(2 * axis + 1))});
  return graph;
}

struct Sums {
  double mass = 0, energy = 0;
  Vec3d momentum;
};

Sums SumOver(WindTunnel& ring) {
  const std::vector<Flowf> flows = ring.AllCells();
  Sums sums;
  for (CellIndex cell = 0; cell < std::ssize(flows); ++cell) {
    const double mass = ring.graph.VolumeOf(cell) * flows[cell].density;
    sums.mass += mass;
    sums.momentum += Cast<double>(flows[cell].velocity) * mass;
    sums.energy += mass * Energy(flows[cell]);
  }
  return sums;
}

TEST(Conservation, StepsAndMergesKeepMomentum) {
  Dice dice(2);
  for (int axis = 0; axis < 3; ++axis) {
    WindTunnel ring(Ring(axis), {});
    ring.solver.Fill({}, [&](CellIndex) { return RandomFlow(dice); });
    const Sums before = SumOver(ring);
    ring.Steps(200);
    EXPECT_THAT(SumOver(ring).momentum, IsNear(before.momentum, 1e-5 * 10 * before.mass));
  }
}

// The air is even along the ring, so that pressure does no work.
TEST(Conservation, OneMergeTurnsWhatItsBlendDestroysIntoGusts) {
  Dice dice(2);
  WindParams params = testing::LastingGusts(false);
  params.closure.per_gust = params.closure.least = 0;
  for (int trial = 0; trial < 30; ++trial) {
    const int axis = trial % 3;
    const Vec3f twist = dice.Vector(0.4f);
    const float along_mps = dice.Between(-10, 10);
    params.twist_relax_s = INFINITY;
    WindTunnel ring(Ring(axis), {}, OpenCpuDevice(1), params);
    ring.solver.Fill({}, [&](CellIndex) {
      Flowf flow = RandomFlow(dice);
      flow.velocity[axis] = along_mps;
      return Flowf{flow.velocity, twist, flow.intensity, 1.1f};
    });
    const Sums before = SumOver(ring);
    ring.Steps(2);
    EXPECT_NEAR(SumOver(ring).mass / before.mass, 1, 1e-6);
    EXPECT_NEAR(SumOver(ring).energy / before.energy, 1, 1e-5);
    ring.Steps(2);
    EXPECT_THAT(ring.CellAt({0.5, 0.5, 0.5}).twist, IsNear(twist, 1e-6));
  }
}

constexpr float kWindMps = 10;

CellGraph HillGraph() {
  return BakeGraph({.grid = {.cell_m = 4, .cells = {19, 13, 10}}, .ground = Hill});
}

// A turning wind with a vortex, a fan and a source in it.
std::vector<Flowf> Blow(const CellGraph& graph, std::unique_ptr<Device> device, int steps,
                        const WindParams& params = {}) {
  WindTunnel tunnel(graph, {{kWindMps, 0, 0}, 0.2f, 70}, std::move(device), params);
  tunnel.emitters = {{.kind = EmitterKind::kVortex,
                      .shape = Shape::Sphere(9),
                      .position_m = {50, 26, 17},
                      .direction = {0, 0.6f, 0.8f},
                      .speed_mps = 15},
                     {.shape = Shape::Sphere(6),
                      .position_m = {17, 35, 21},
                      .direction = {0, -1, 0},
                      .speed_mps = 12},
                     {.kind = EmitterKind::kRadial,
                      .shape = Shape::Sphere(5),
                      .position_m = {33, 13, 27},
                      .speed_mps = 4}};
  for (int step = 0; step < steps; ++step) {
    tunnel.ambient.wind_mps.y += 0.01f;
    tunnel.Steps(1);
  }
  EXPECT_LT(tunnel.LedgerError(), 1e-5);
  return tunnel.AllCells();
}

// The largest difference of any projected vector.
float Difference(const std::vector<Flowf>& a, const std::vector<Flowf>& b) {
  Dice dice(3);
  float worst = 0;
  for (size_t cell = 0; cell < a.size(); ++cell) {
    const Vec3f d = dice.Direction();
    for (const float difference : {Length(a[cell].velocity - b[cell].velocity),
                                   Length(FlowToward(a[cell], d) - FlowToward(b[cell], d))}) {
      worst = std::isnan(difference) ? INFINITY : std::max(worst, difference);
    }
  }
  return worst;
}

// Explicit connections have no cell beyond the neighbour to take a slope from.
constexpr WindParams kFirstOrder{.second_order = false};

TEST(Invariance, ExplicitConnectionsAgreeWithBricks) {
  EXPECT_LT(
      Difference(Blow(HillGraph(), OpenCpuDevice(1), 200, kFirstOrder),
                 Blow(WithExplicitConnections(HillGraph()), OpenCpuDevice(1), 200, kFirstOrder)),
      1e-4 * kWindMps);
}

TEST(Invariance, RandomChartsChangeNothing) {
  CellGraph graph = HillGraph();
  Dice dice(4);
  std::vector<Quaternionf> charts(graph.map.stored_cells());
  for (Quaternionf& chart : charts) chart = dice.Rotation();
  EXPECT_LT(
      Difference(Blow(graph, OpenCpuDevice(1), 200, kFirstOrder),
                 Blow(WithExplicitConnections(graph, charts), OpenCpuDevice(1), 200, kFirstOrder)),
      1e-3 * kWindMps);
}

TEST(Invariance, OneThreadAndTwoGiveTheSameBits) {
  const std::vector<Flowf> one = Blow(HillGraph(), OpenCpuDevice(1), 100);
  const std::vector<Flowf> two = Blow(HillGraph(), OpenCpuDevice(2), 100);
  EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(one)), std::as_bytes(std::span(two))));
}

TEST(Invariance, StrictDeviceAgreesWithEveryLaneWidth) {
  const std::vector<Flowf> strict = Blow(HillGraph(), OpenStrictDevice(), 60);
  for (const Backend lanes : CpuBackends()) {
    EXPECT_LT(Difference(strict, Blow(HillGraph(), OpenCpuDevice(1, lanes), 60)), 1e-4 * kWindMps);
  }
}

TEST(Invariance, AStepInPartsGivesTheSameBits) {
  const Ambient ambient{{kWindMps, 2, 0}, 0.2f, 70};
  WindTunnel whole(HillGraph(), ambient), parts(HillGraph(), ambient);
  for (int step = 0; step < 20; ++step) {
    whole.Steps(1);
    parts.solver.BeginStep({ambient});
    for (const double share : {0.1, 0.1, 0.55, 0.9}) parts.solver.ContinueStep(share);
    parts.solver.FinishStep();
  }
  EXPECT_EQ(Difference(whole.AllCells(), parts.AllCells()), 0);
}

TEST(Connections, AnOffsetAcceleratesStillAirAtAnyCellSize) {
  for (const double cell_m : {2.0, 8.0}) {
    CellGraph graph = WithExplicitConnections(BakeGraph(testing::FrictionlessSite(
        {.cell_m = cell_m, .cells = {8, 8, 24}, .open_sides = testing::kClosed})));
    for (Connection& connection : graph.connections) {
      connection.transition = DualQuaternionf::From(Quaternionf::Identity(), {0, 0, 3});
    }
    WindTunnel shaft(std::move(graph), {});
    // Too soon for the lid's pressure to reach the middle.
    shaft.Run(0.1);
    EXPECT_THAT(shaft.CellAt(Vec3d{4, 4, 12} * cell_m).velocity, IsNear(Vec3f{0, 0, 0.3f}, 1e-3));
  }
}

TEST(Connections, ATurningDuctTurnsTheFlow) {
  // Two sealed rooms, and a duct from the first one's east wall to the second one's south wall.
  CellGraph graph = BakeGraph(
      testing::FrictionlessSite({.cell_m = 2, .cells = {17, 8, 4}, .open_sides = testing::kClosed},
                                [](double x, double) { return x > 16 && x < 18 ? 99.0 : 0.0; }));
  const auto turn = DualQuaternionf::From(FromAxisAngle({0, 0, 1}, 1.5707963f), {});
  graph.connections.push_back(
      {graph.map.CellAt({7, 4, 2}), graph.map.CellAt({13, 0, 2}), turn, 1, {0, 1, 0}});
  WindTunnel rooms(std::move(graph), {});
  rooms.emitters = {{.kind = EmitterKind::kRadial,
                     .shape = Shape::Sphere(2),
                     .position_m = {5, 8, 4},
                     .speed_mps = 1},
                    {.kind = EmitterKind::kDrain,
                     .shape = Shape::Sphere(2),
                     .position_m = {27, 13, 4},
                     .speed_mps = 1}};
  rooms.Run(5);
  const Vec3f in = rooms.CellAt({15, 9, 5}).velocity, out = rooms.CellAt({27, 1, 5}).velocity;
  EXPECT_GT(in.x, 2);
  EXPECT_GT(out.y, 2);
  EXPECT_LT(std::fabs(out.x), 0.2 * out.y);
  EXPECT_LT(rooms.LedgerError(), 1e-5);
}

}  // namespace
}  // namespace leeward
