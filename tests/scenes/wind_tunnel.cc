#include "tests/scenes/wind_tunnel.h"

#include <numeric>

namespace leeward::testing {

WindSite FrictionlessSite(const Grid& grid, HeightField ground) {
  return {.grid = grid, .ground = std::move(ground), .inflow_roughness_m = 0};
}

WindTunnel::WindTunnel(const WindSite& site, const Ambient& ambient, const WindParams& params)
    : WindTunnel(BakeGraph(site), ambient, OpenCpuDevice(1), params, site) {}

WindTunnel::WindTunnel(CellGraph cells, const Ambient& ambient, std::unique_ptr<Device> on,
                       const WindParams& params, const WindSite& site)
    : ambient(ambient),
      device(std::move(on)),
      graph(std::move(cells)),
      solver(*device, graph, ambient, params),
      finder({&solver.map()}, site.airspace(), site.surface),
      field(*device, finder, [this](BlendPlan&) { return std::vector{solver.source()}; }) {}

void WindTunnel::Run(double seconds, float longest_step_s) {
  while (seconds > 1e-6 && solver.sound()) {
    seconds -= solver.Step({ambient, emitters, patches},
                           std::min(longest_step_s, static_cast<float>(seconds)));
  }
}

void WindTunnel::Steps(int count) {
  for (int step = 0; step < count; ++step) solver.Step({ambient, emitters, patches});
}

Vec3d WindTunnel::CentreOf(CellIndex cell) const {
  return graph.map.grid().CentreOf(graph.map.PlaceOf(cell));
}

Flowf WindTunnel::CellAt(const Vec3d& point_m) {
  const Grid& grid = graph.map.grid();
  const CellIndex cell = graph.map.CellAt(Cast<int>((point_m - grid.origin_m) / grid.cell_m));
  LW_ASSERT(cell != kNoCell);
  return solver.ReadCells({&cell, 1})[0];
}

Flowf WindTunnel::Sample(const Vec3d& point_m, bool above_ground) {
  return field.Sample({&point_m, 1}, above_ground)[0].flow;
}

std::vector<Flowf> WindTunnel::AllCells() {
  std::vector<CellIndex> cells(graph.map.stored_cells());
  std::iota(cells.begin(), cells.end(), 0);
  return solver.ReadCells(cells);
}

double WindTunnel::LedgerError() {
  const WindLedger ledger = solver.Audit();
  return std::fabs(ledger.initial + ledger.injected - ledger.drained - ledger.current) /
         ledger.initial;
}

}  // namespace leeward::testing
