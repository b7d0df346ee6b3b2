#include "server/selftest/wind_trial.h"

#include <numeric>

#include "kernels/math/random.h"
#include "kernels/wind/bake.h"
#include "kernels/wind/nested_solver.h"

namespace leeward {
namespace {

double HillAndBlock(double x, double y) {
  const bool block = x >= 48 && x < 60 && y >= 36 && y < 48;
  return block ? 22 : 14 * std::exp(-((x - 28) * (x - 28) + (y - 24) * (y - 24)) / 200);
}

std::vector<Quaternionf> RandomCharts(int64_t cells) {
  std::vector<Quaternionf> charts(cells);
  for (int64_t cell = 0; cell < cells; ++cell) {
    const auto random = [&](int draw) {
      return static_cast<float>(RandomUnit(7, 4 * cell + draw) - 0.5);
    };
    charts[cell] = FromAxisAngle({random(0), random(1), random(2)}, 6.28f * random(3));
  }
  return charts;
}

std::vector<Emitter> EveryEmitter() {
  using enum EmitterKind;
  std::vector<Emitter> all = {
      {kDirectional, Shape::Cone(8, 20), {13, 41, 21}, {0.6f, -0.8f, 0}, 18},
      {kRadial, Shape::Sphere(7), {61, 15, 27}, {}, 6},
      {kVortex, Shape::Capsule(8, 16), {37, 43, 9}, {0, 0, 1}, 12},
      {kWake, Shape::Box({12, 8, 6}), {25, 13, 29}, {}, 0, {-9, 4, 0}},
      {kDrain, Shape::Sphere(6), {65, 35, 31}, {}, 5},
      {kCollider, Shape::Box({2, 12, 10}), {14, 14, 12}, {0.8f, 0.6f, 0}, 0, {3, 0, 0}, {0, 0, 1}},
      {.kind = kActuator, .position_m = {37, 27, 17}, .force_n = {-2000, 3000, 500}},
      {kCollider, Shape::Box({9, 1, 8}), {65, 13, 8}},  // A door, where there is a portal.
      {kBlast, Shape::Sphere(9), {45, 25, 19}, {}, 30},
  };
  for (Emitter& emitter : all) emitter.Aim(emitter.direction);
  return all;
}

float ScaleOf(int channel) {
  if (channel < kTwist) return 10;  // m/s
  if (channel < kIntensity) return 0.1f;
  return channel < kDensity ? 100 : 0.1f;
}

WindSite SiteFor(WindTrial trial) {
  WindSite site{.grid = {.cell_m = 4, .cells = {20, 15, 11}}, .ground = HillAndBlock};
  if (trial == WindTrial::kLevels) {
    site.coarser_levels = 1;
    site.regions = {{{{20, 20, 0}, {36, 28, 20}}, -1}};
    site.aloft = {{.height_m = 40, .veer_rad = 0.3f}};
    site.AddPortal({{{68, 12, 8}, {-1, 0, 0}}, {{68, 28, 8}, {0, 1, 0}}, 6, 6, 0, 5});
  }
  return site;
}

NestedGraph GraphFor(const WindSite& site, WindTrial trial) {
  NestedGraph graph = BakeLevels(site);
  if (trial == WindTrial::kConnections) {
    CellGraph& only = graph.levels.front();
    only = WithExplicitConnections(only, RandomCharts(only.map.stored_cells()));
  }
  return graph;
}

}  // namespace

std::vector<float> RunWindTrial(Device& device, WindTrial trial, int steps) {
  Ambient ambient{{8, 3, 0}, 0.2f, 60};
  const WindSite site = SiteFor(trial);
  NestedSolver solver(device, std::make_shared<const DeviceNest>(device, GraphFor(site, trial)),
                      ambient, {.second_order = trial != WindTrial::kConnections});
  ambient.wind_mps = {7, 4, 0};
  solver.Adapt(ambient);
  std::vector<Emitter> emitters = EveryEmitter();
  const BoundaryPatch patch{{0, 30, 20}, 10, {5, 0, 1}, 1.05f};
  for (int step = 0; step < steps; ++step) {
    ambient.wind_mps.y -= 0.05f;
    solver.BeginStep({ambient, emitters, {&patch, 1}}, 0.016f);
    solver.ShutDoors(site, emitters);
    solver.FinishStep();
    if (step == 2) emitters.pop_back();  // The blast.
  }

  std::vector<float> values;
  for (int level = 0; level < solver.levels(); ++level) {
    std::vector<CellIndex> cells(solver.level(level).map().stored_cells());
    std::iota(cells.begin(), cells.end(), 0);
    // Lanes of another width leave the cells that are not air otherwise.
    std::erase_if(cells, [&](CellIndex cell) { return !solver.level(level).map().IsAir(cell); });
    for (const Flowf& flow : solver.level(level).ReadCells(cells)) {
      flow.ForEachChannel(
          [&](int channel, float value) { values.push_back(value / ScaleOf(channel)); });
    }
  }
  const WindLedger ledger = solver.Audit();
  for (const double amount : {ledger.injected, ledger.drained, ledger.current - ledger.initial}) {
    values.push_back(static_cast<float>(100 * amount / ledger.initial));
  }
  return values;
}

}  // namespace leeward
