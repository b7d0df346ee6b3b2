#include "kernels/river/field.h"

namespace leeward {

std::vector<RiverNode> ReadRiverNodes(RiverSolver& solver, std::span<const Place2> cells,
                                      std::span<const double> beds_m) {
  const RiverBed& bed = solver.bed();
  const std::vector<Flowf> flows = solver.Read(cells);
  std::vector<RiverNode> nodes(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    nodes[i] = {beds_m[i], flows[i]};
    if (bed.IsOpenSea(cells[i], beds_m[i])) {
      const double level_m = bed.sea_level_m.value_or(0) + solver.sea_rise_m();
      nodes[i].flow.density = static_cast<float>(std::max(level_m - beds_m[i], 0.0));
    }
  }
  return nodes;
}

std::vector<RiverPoint> SampleRiver(RiverSolver& solver, std::span<const Vec3d> points_m) {
  const RiverBed& bed = solver.bed();
  std::vector<size_t> inside;
  std::vector<Square> squares;
  std::vector<Place2> cells;
  std::vector<double> beds_m;
  for (size_t i = 0; i < points_m.size(); ++i) {
    const double x = (points_m[i].x - bed.origin_m.x) / bed.cell_m;
    const double y = (points_m[i].y - bed.origin_m.y) / bed.cell_m;
    if (!(x >= 0 && y >= 0 && x <= bed.cells.x && y <= bed.cells.y)) continue;
    const double east = std::max(x - 0.5, 0.0), north = std::max(y - 0.5, 0.0);
    const Place2 first{static_cast<int>(east), static_cast<int>(north)};
    inside.push_back(i);
    squares.push_back({static_cast<float>(east - first.x), static_cast<float>(north - first.y),
                       static_cast<float>(bed.cell_m)});
    for (int corner = 0; corner < 4; ++corner) {
      cells.push_back({std::min(first.x + corner % 2, bed.cells.x - 1),
                       std::min(first.y + corner / 2, bed.cells.y - 1)});
      beds_m.push_back(bed.HeightOf(cells.back()));
    }
  }
  const std::vector<RiverNode> nodes = ReadRiverNodes(solver, cells, beds_m);
  std::vector<RiverPoint> samples(points_m.size());
  for (size_t i = 0; i < inside.size(); ++i) {
    samples[inside[i]] = BlendRiver(
        squares[i], {nodes[4 * i], nodes[4 * i + 1], nodes[4 * i + 2], nodes[4 * i + 3]});
  }
  return samples;
}

}  // namespace leeward
