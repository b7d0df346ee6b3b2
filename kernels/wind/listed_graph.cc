#include "kernels/wind/listed_graph.h"

#include <algorithm>
#include <numeric>

#include "kernels/math/morton.h"
#include "kernels/wind/brick_bake.h"

namespace leeward {

std::vector<double> ListedGraph::StepLengths() const {
  std::vector<double> areas_m2(cells.size()), lengths_m(cells.size());
  for (const Link& link : links) {
    areas_m2[link.from] += link.area_m2;
    areas_m2[link.to] += link.area_m2;
  }
  for (size_t id = 0; id < cells.size(); ++id) {
    // The merge needs half a cell's volume, and a sixth of the open area's.
    lengths_m[id] =
        std::min(std::cbrt(2 * cells[id].volume_m3), kFaces * cells[id].volume_m3 / areas_m2[id]);
  }
  return lengths_m;
}

Grid ListedGraph::Storage() const {
  const int bricks = static_cast<int>((cells.size() + kBrickCells - 1) / kBrickCells);
  return {.cell_m = std::ranges::min(StepLengths()),
          .cells = Vec3i{bricks, 1, 1} * kBrickSide,
          .open_sides = 0};
}

CellGraph BakeListedGraph(const ListedGraph& listed) {
  const Grid grid = listed.Storage();
  const double face_m2 = grid.cell_m * grid.cell_m;
  const int bricks = grid.bricks().x;
  CellGraph graph;
  graph.shapes.resize(bricks);
  graph.shape_of.resize(bricks);
  std::iota(graph.shape_of.begin(), graph.shape_of.end(), 0);
  graph.mixing.resize(int64_t{bricks} * kBrickCells);
  graph.exposure.resize(graph.mixing.size());
  for (int id = 0; id < std::ssize(listed.cells); ++id) {
    const ListedGraph::Cell& cell = listed.cells[id];
    BrickShape& shape = graph.shapes[id / kBrickCells];
    shape.volume[id % kBrickCells] =
        std::max(static_cast<float>(cell.volume_m3 / (face_m2 * grid.cell_m)), 0.5f);
    shape.drag[id % kBrickCells] =
        DragCoefficient(static_cast<float>(std::cbrt(cell.volume_m3) / 2), listed.roughness_m) *
        static_cast<float>(cell.wall_m2 / face_m2);
    if (!cell.outside) continue;
    graph.outside.push_back(id);
    graph.exposure[id] = 1;
  }
  std::vector<uint64_t> keys(bricks);
  for (int brick = 0; brick < bricks; ++brick) keys[brick] = MortonCode({brick, 0, 0});
  graph.MapCells(grid, std::move(keys));

  std::vector<float> pushes_mps;
  for (const ListedGraph::Link& link : listed.links) {
    graph.connections.push_back(
        {.from = link.from,
         .to = link.to,
         .transition = DualQuaternionf::From(link.rotation, {}),
         .area = static_cast<float>(link.area_m2 / face_m2),
         .normal = link.direction,
         .on_boundary = listed.cells[link.from].outside || listed.cells[link.to].outside});
    pushes_mps.push_back(link.push_mps);
  }
  AddPushes(graph, pushes_mps);
  return graph;
}

}  // namespace leeward
