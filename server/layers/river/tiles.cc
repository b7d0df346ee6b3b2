#include "server/layers/river/tiles.h"

#include "kernels/river/field.h"

namespace leeward {
namespace {

// A coarse node takes the lowest of a few cells around it, since that is where a river would be.
std::pair<Place2, double> CellFor(const RiverBed& bed, int level, const Place2& node) {
  const int probes = std::min(1 << level, 4), stride = (1 << level) / probes;
  std::pair<Place2, double> lowest{{}, INFINITY};
  for (int i = 0; i < probes * probes; ++i) {
    const Place2 cell{std::clamp(node.x + (i % probes - probes / 2) * stride, 0, bed.cells.x - 1),
                      std::clamp(node.y + (i / probes - probes / 2) * stride, 0, bed.cells.y - 1)};
    if (const double bed_m = bed.HeightOf(cell); bed_m < lowest.second) lowest = {cell, bed_m};
  }
  return lowest;
}

void Write(const RiverNode& from, int node, SurfaceTile& tile) {
  // The depth makes up for the bed's rounding, so that a lake stays level.
  const double step_m = kRiverFormat[kRiverBed].step,
               bed_m = step_m * std::round(from.bed_m / step_m);
  const bool wet = from.flow.density > step_m / 2;
  const Flowf flow = wet ? from.flow : Flowf{};
  const Symmetric3<float> covariance = QuadraticForm(flow.intensity);
  const float values[] = {
      static_cast<float>(bed_m),
      wet ? static_cast<float>(std::max(from.bed_m - bed_m + flow.density, step_m)) : 0,
      flow.velocity.x,
      flow.velocity.y,
      flow.twist.z,
      covariance.xx,
      covariance.yy,
      covariance.xy};
  for (size_t channel = 0; channel < tile.size(); ++channel) tile[channel][node] = values[channel];
}

}  // namespace

SurfaceTiles MakeRiverTiles(const RiverBed& bed, double reach_m, RiverSolver& solver,
                            const int64_t& revision) {
  const SurfaceGrid grid{bed.CentreOf({}),
                         {(bed.cells.x - 1) * bed.cell_m, (bed.cells.y - 1) * bed.cell_m},
                         bed.cell_m,
                         1,
                         reach_m};
  struct Batch : WaitingTiles {
    std::vector<double> beds_m;
  };
  const auto batch = std::make_shared<Batch>();
  const auto make_filler = [&, batch](int level, const Vec3i& place) -> SurfaceTiles::Filler {
    std::vector<Place2> cells(kSurfaceNodes);
    std::vector<double> beds_m(kSurfaceNodes);
    bool at_sea = false;
    for (int node = 0; node < kSurfaceNodes; ++node) {
      std::tie(cells[node], beds_m[node]) =
          CellFor(bed, level, SurfaceGrid::NodeOf(level, place, node));
      at_sea |= bed.IsOpenSea(cells[node], beds_m[node]);
    }
    return [&solver, &revision, batch, cells, beds_m, at_sea, rise_m = 0.0,
            watch = BrickWatch(cells)](SurfaceTile& tile) mutable {
      const bool risen =
          at_sea && std::exchange(rise_m, solver.sea_rise_m()) != solver.sea_rise_m();
      if (!watch.HasNews([&](const Place2& brick) { return solver.IsAwake(brick); }, revision) &&
          !risen)
        return false;
      batch->Add(tile, cells);
      batch->beds_m.insert(batch->beds_m.end(), beds_m.begin(), beds_m.end());
      return true;
    };
  };
  const auto finish = [&solver, batch] {
    const Batch all = std::exchange(*batch, {});
    if (all.tiles.empty()) return;
    const std::vector<RiverNode> nodes = ReadRiverNodes(solver, all.cells, all.beds_m);
    for (size_t node = 0; node < nodes.size(); ++node)
      Write(nodes[node], static_cast<int>(node % kSurfaceNodes), *all.tiles[node / kSurfaceNodes]);
  };
  return {grid.WithAllLevels(), kRiverFormat, make_filler, finish};
}

}  // namespace leeward
