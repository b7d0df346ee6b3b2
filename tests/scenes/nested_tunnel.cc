#include "tests/scenes/nested_tunnel.h"

#include <numeric>

namespace leeward::testing {

NestedTunnel::NestedTunnel(WindSite place, const Ambient& ambient, const TunnelOptions& options)
    : site(std::move(place)),
      ambient(ambient),
      device(options.open_device()),
      graph(BakeLevels(site)),
      solver(*device, std::make_shared<const DeviceNest>(*device, graph), ambient, options.params),
      finder(solver.maps(), site.airspace(), site.surface,
             {.ground_level = solver.levels() - 1 - site.coarser_levels}),
      field(*device, finder, [this](BlendPlan& plan) { return solver.Fetch(plan); }) {}

void NestedTunnel::Run(double seconds) {
  while (seconds > 1e-6 && solver.sound()) {
    const float dt_s =
        solver.BeginStep({ambient, emitters, {}, time_s}, static_cast<float>(seconds));
    seconds -= dt_s;
    time_s += dt_s;
    solver.ShutDoors(site, emitters);
    solver.FinishStep();
    std::erase_if(emitters, [](const Emitter& one) { return one.kind == EmitterKind::kBlast; });
  }
}

void NestedTunnel::Fill(const std::function<Flowf(const Vec3d&)>& flow_at) {
  solver.SetLevels([&](int, WindSolver& level) {
    const CellMap& map = level.map();
    level.Fill(ambient,
               [&](CellIndex cell) { return flow_at(map.grid().CentreOf(map.PlaceOf(cell))); });
  });
}

void NestedTunnel::ForEachCell(
    const std::function<void(const Vec3d&, double, const Flowf&)>& use) const {
  for (int level = 0; level < solver.levels(); ++level) {
    const CellGraph& cells = graph.levels[level];
    const Grid& grid = cells.map.grid();
    std::vector<CellIndex> all(cells.map.stored_cells());
    std::iota(all.begin(), all.end(), 0);
    const std::vector<Flowf> flows = solver.level(level).ReadCells(all);
    for (const CellIndex cell : all) {
      if (!cells.map.IsAir(cell)) continue;
      use(grid.CentreOf(cells.map.PlaceOf(cell)), cells.VolumeOf(cell) * std::pow(grid.cell_m, 3),
          flows[cell]);
    }
  }
}

float NestedTunnel::FastestIn(const Bounds& box) const {
  float fastest = NAN;
  ForEachCell([&](const Vec3d& at, double, const Flowf& flow) {
    if (box.Overlaps({at, at}) && !(Length(flow.velocity) <= fastest))
      fastest = Length(flow.velocity);
  });
  return fastest;
}

Flowf NestedTunnel::Sample(const Vec3d& point_m, bool above_ground) {
  return field.Sample({&point_m, 1}, above_ground)[0].flow;
}

double NestedTunnel::LedgerError() {
  const WindLedger ledger = solver.Audit();
  return std::fabs(ledger.initial + ledger.injected - ledger.drained - ledger.current) /
         ledger.initial;
}

}  // namespace leeward::testing
