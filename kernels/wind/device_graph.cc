#include "kernels/wind/device_graph.h"

#include <numeric>

#include "kernels/wind/state_kernels.h"

namespace leeward {
namespace {

std::vector<float> ChartPlanes(const std::vector<Quaternionf>& charts) {
  std::vector<float> planes(4 * charts.size());
  for (int64_t slot = 0; slot < std::ssize(charts); ++slot) {
    planes[PlaneOffset(slot, 4, 0)] = charts[slot].w;
    for (int axis = 0; axis < 3; ++axis)
      planes[PlaneOffset(slot, 4, 1 + axis)] = charts[slot].v[axis];
  }
  return planes;
}

std::vector<CellIndex> CopiedCells(const LevelPart* part) {
  std::vector<CellIndex> cells;
  if (part == nullptr) return cells;
  for (const HaloPlan::Peer& peer : part->merged.peers)
    cells.insert(cells.end(), peer.received.begin(), peer.received.end());
  return cells;
}

// Whole slabs go first, so that lanes find their cells adjacent.
std::vector<CellIndex> BoundaryCells(const CellGraph& graph, int64_t begin, int64_t end) {
  std::vector<CellIndex> whole, rest, slab;
  for (auto first = static_cast<CellIndex>(begin); first < end; first += kSlabCells) {
    const BrickShape& shape = graph.ShapeOf(first);
    slab.clear();
    for (CellIndex cell = first; cell < first + kSlabCells; ++cell) {
      if (shape.boundary_faces[cell % kBrickCells] != 0 &&
          graph.map.grid().OnOpenBoundary(graph.map.PlaceOf(cell))) {
        slab.push_back(cell);
      }
    }
    std::vector<CellIndex>& list = slab.size() == kSlabCells ? whole : rest;
    list.insert(list.end(), slab.begin(), slab.end());
  }
  whole.insert(whole.end(), rest.begin(), rest.end());
  if (begin == 0) whole.insert(whole.end(), graph.outside.begin(), graph.outside.end());
  whole.resize(WholeGroups(std::ssize(whole)), kNoCell);
  return whole;
}

std::vector<float> BoundaryFields(const CellGraph& graph, const std::vector<CellIndex>& cells) {
  std::vector<float> fields(cells.size() * kBoundaryFields);
  for (int64_t entry = 0; entry < std::ssize(cells); ++entry) {
    const CellIndex cell = cells[entry];
    if (cell == kNoCell) continue;
    const auto field = [&](int index) -> float& {
      return fields[GroupOffset(entry, kBoundaryFields, index)];
    };
    field(kBoundaryVolume) = graph.VolumeOf(cell);
    field(kBoundaryExposure) = graph.exposure[cell];
    field(kBoundaryVeer) = graph.veer.empty() ? 0 : graph.veer[cell];
    const Vec3f place = Cast<float>(graph.map.PlaceOf(cell));
    for (int axis = 0; axis < 3; ++axis) field(kBoundaryPlace + axis) = place[axis];
  }
  return fields;
}

}  // namespace

DeviceGraph::DeviceGraph(Device& on, const CellGraph& graph,
                         std::shared_ptr<const LevelPart> of_rank)
    : device(on),
      map(graph.map),
      part(std::move(of_rank)),
      own_bricks(part ? part->own_bricks : static_cast<int>(graph.shape_of.size())),
      run_map(graph, own_bricks, CopiedCells(part.get())),
      passages(part ? Passages() : Passages(graph)) {
  Upload(graph, CutRuns(graph, run_map));
}

DeviceGraph::DeviceGraph(Device& on, const CellGraph& graph, RunMap its_runs,
                         const RunGeometry& geometry, Passages its_passages)
    : device(on),
      map(graph.map),
      own_bricks(static_cast<int>(graph.shape_of.size())),
      run_map(std::move(its_runs)),
      passages(std::move(its_passages)) {
  Upload(graph, geometry);
}

void DeviceGraph::Upload(const CellGraph& graph, const RunGeometry& geometry) {
  runs.Assign(run_map.runs());
  mixing.Assign(run_map.BySlot(graph.mixing));
  exposure.Assign(run_map.BySlot(graph.exposure));
  if (!graph.veer.empty()) veer.Assign(run_map.BySlot(graph.veer));
  if (!graph.charts.empty())
    charts.Assign(ChartPlanes(run_map.BySlot(graph.charts, Quaternionf::Identity())));
  neighbors.Assign(geometry.neighbors);
  shape_of.Assign(geometry.shape_of);
  shapes.Assign(geometry.shapes);
  for (const int32_t shape : std::span(graph.shape_of).first(own_bricks)) {
    const auto& volumes = graph.shapes[shape].volume;
    volume = std::accumulate(std::begin(volumes), std::end(volumes), volume);
  }

  const int64_t own_cells = int64_t{own_bricks} * kBrickCells;
  std::vector<CellIndex> cells = BoundaryCells(graph, 0, own_cells);
  own_boundary = std::ssize(cells);
  if (part)
    std::ranges::copy(BoundaryCells(graph, own_cells, map.stored_cells()),
                      std::back_inserter(cells));
  boundary.Assign(run_map.KeptSlotsOf(cells));
  boundary_fields.Assign(BoundaryFields(graph, cells));

  const LinkTable links = MakeLinkTable(graph, own_cells);
  linked.Assign(run_map.SlotsOf(links.cells));
  linked_fields.Assign(links.cell_fields);
  first_row.Assign(links.first_row);
  link_sources.Assign(run_map.SlotsOf(links.sources));
  link_fields.Assign(links.link_fields);
}

}  // namespace leeward
