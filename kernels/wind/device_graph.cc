#include "kernels/wind/device_graph.h"

#include <numeric>

#include "kernels/wind/state_kernels.h"

namespace leeward {
namespace {

std::vector<float> ChartPlanes(const CellGraph& graph) {
  std::vector<float> planes(4 * graph.charts.size());
  for (int64_t cell = 0; cell < std::ssize(graph.charts); ++cell) {
    planes[PlaneOffset(cell, 4, 0)] = graph.charts[cell].w;
    for (int axis = 0; axis < 3; ++axis) {
      planes[PlaneOffset(cell, 4, 1 + axis)] = graph.charts[cell].v[axis];
    }
  }
  return planes;
}

// A cell that faces a ghost has no slope, since the other level takes in only its mean.
std::vector<float> SlopedPlanes(const CellGraph& graph) {
  const std::vector<Brick> bricks = graph.LinkBricks();
  std::vector<float> planes(3 * graph.map.stored_cells());
  for (CellIndex cell = 0; cell < graph.map.stored_cells(); ++cell) {
    const auto is_open = [&](int face) {
      return graph.ShapeOf(cell).area[face][cell % kBrickCells] > 0 &&
             graph.map.IsAir(CellBeyond(bricks[cell / kBrickCells], cell, face));
    };
    for (int axis = 0; axis < 3; ++axis) {
      planes[PlaneOffset(cell, 3, axis)] = is_open(2 * axis) && is_open(2 * axis + 1) ? 1 : 0;
    }
  }
  return planes;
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

DeviceGraph::DeviceGraph(Device& device, const CellGraph& graph, bool second_order,
                         std::shared_ptr<const LevelPart> of_rank)
    : map(graph.map),
      part(std::move(of_rank)),
      own_cells(part ? int64_t{part->own_bricks} * kBrickCells : map.stored_cells()),
      passages(part ? Passages() : Passages(graph)),
      bricks(device, graph.LinkBricks()),
      shapes(device, graph.shapes),
      mixing(device, graph.mixing),
      exposure(device, graph.exposure),
      veer(device, graph.veer),
      sloped(device, second_order ? SlopedPlanes(graph) : std::vector<float>()),
      charts(device, ChartPlanes(graph)),
      boundary(device),
      boundary_fields(device),
      linked(device),
      linked_fields(device),
      first_row(device),
      link_sources(device),
      link_fields(device) {
  for (const int32_t shape : std::span(graph.shape_of).first(own_cells / kBrickCells)) {
    const auto& volumes = graph.shapes[shape].volume;
    volume = std::accumulate(std::begin(volumes), std::end(volumes), volume);
  }

  std::vector<CellIndex> cells = BoundaryCells(graph, 0, own_cells);
  own_boundary = std::ssize(cells);
  if (part)
    std::ranges::copy(BoundaryCells(graph, own_cells, map.stored_cells()),
                      std::back_inserter(cells));
  boundary.Assign(cells);
  boundary_fields.Assign(BoundaryFields(graph, cells));

  const LinkTable links = MakeLinkTable(graph, own_cells);
  linked.Assign(links.cells);
  linked_fields.Assign(links.cell_fields);
  first_row.Assign(links.first_row);
  link_sources.Assign(links.sources);
  link_fields.Assign(links.link_fields);
}

}  // namespace leeward
