#include "kernels/graph/run_map.h"

#include <algorithm>

#include "kernels/graph/shape_pool.h"

namespace leeward {
namespace {

constexpr int kBrickRuns = kBrickCells / kRunCells, kGroupRuns = kItemGroup / kRunCells;
// Through a narrower face, a neighbour says little of how the flow changes across a cell.
constexpr float kLeastSlopedArea = 0.25f;

bool HasAir(const CellMap& map, int64_t run) {
  const uint64_t slab = map.air()[run / kBrickRuns][run * kRunCells / kSlabCells % kBrickSide];
  return (slab >> run * kRunCells % kSlabCells) % (1 << kRunCells) != 0;
}

// Those with air, and those with a cell beyond an open face.
std::vector<bool> NeededRuns(const CellGraph& graph) {
  const std::vector<Brick> bricks = graph.LinkBricks();
  std::vector<bool> needed(bricks.size() * kBrickRuns);
  for (int64_t run = 0; run < std::ssize(needed); ++run) {
    if (!HasAir(graph.map, run)) continue;
    needed[run] = true;
    const Brick& brick = bricks[run / kBrickRuns];
    for (auto cell = static_cast<CellIndex>(run * kRunCells); cell < (run + 1) * kRunCells;
         ++cell) {
      for (int face = 0; face < kFaces; ++face) {
        if (graph.shapes[brick.shape].area[face][cell % kBrickCells] > 0)
          needed[CellBeyond(brick, cell, face) / kRunCells] = true;
      }
    }
  }
  return needed;
}

// For each cell, a bit an axis. A cell that faces a ghost has no slope, since the other level takes
// in only its mean.
std::vector<uint8_t> SlopedAxes(const CellGraph& graph, const std::vector<Brick>& bricks) {
  std::vector<uint8_t> axes(graph.map.stored_cells());
  for (CellIndex cell = 0; cell < std::ssize(axes); ++cell) {
    if (!graph.map.IsAir(cell)) continue;
    const Brick& brick = bricks[cell / kBrickCells];
    const auto is_open = [&](int face) {
      return graph.shapes[brick.shape].area[face][cell % kBrickCells] >= kLeastSlopedArea &&
             graph.map.IsAir(CellBeyond(brick, cell, face));
    };
    for (int axis = 0; axis < 3; ++axis) {
      if (is_open(2 * axis) && is_open(2 * axis + 1)) axes[cell] |= 1 << axis;
    }
  }
  return axes;
}

}  // namespace

RunMap::RunMap(const CellGraph& graph, int own_bricks, std::span<const CellIndex> copied) {
  const std::vector<bool> needed = NeededRuns(graph);
  std::vector<bool> read(needed.size());
  for (const CellIndex cell : copied) read[cell / kRunCells] = true;
  runs_.assign(needed.size(), kVoidRun);
  int32_t next = kGroupRuns;
  const auto add = [&](int first_brick, int end_brick) {
    for (int brick = first_brick; brick < end_brick; ++brick) {
      firsts_.push_back(next);
      for (int run = brick * kBrickRuns; run < (brick + 1) * kBrickRuns; ++run) {
        if (needed[run] && (brick < own_bricks || read[run])) runs_[run] = next++;
      }
      counts_.push_back(next - firsts_.back());
    }
    next = (next + kGroupRuns - 1) / kGroupRuns * kGroupRuns;
    return int64_t{next} * kRunCells;
  };
  own_slots_ = add(0, own_bricks);
  slots_ = add(own_bricks, static_cast<int>(graph.shape_of.size()));
}

std::vector<Slot> RunMap::SlotsOf(std::vector<CellIndex> cells) const {
  for (CellIndex& cell : cells) cell = SlotOf(cell);
  return cells;
}

std::vector<Slot> RunMap::KeptSlotsOf(std::vector<CellIndex> cells) const {
  for (CellIndex& cell : cells)
    cell = cell < 0 || runs_[cell / kRunCells] == kVoidRun ? kNoCell : SlotOf(cell);
  return cells;
}

RunGeometry CutRuns(const CellGraph& graph, const RunMap& map) {
  const std::vector<Brick> bricks = graph.LinkBricks();
  const std::vector<uint8_t> sloped = SlopedAxes(graph, bricks);
  // Their faces are among their connections, which carry only means.
  std::vector<bool> linked(sloped.size());
  for (const Connection& connection : graph.connections)
    linked[connection.from] = linked[connection.to] = true;

  const int64_t count = map.slots() / kRunCells;
  RunGeometry runs{std::vector<RunNeighbors>(count), std::vector<int32_t>(count)};
  ShapePool pool(runs.shapes);
  pool.Intern({});
  for (CellIndex first = 0; first < std::ssize(sloped); first += kRunCells) {
    const int32_t run = map.runs()[first / kRunCells];
    if (run == kVoidRun) continue;
    const Brick& brick = bricks[first / kBrickCells];
    const BrickShape& whole = graph.shapes[brick.shape];
    for (int face = 0; face < kFaces; ++face) {
      const CellIndex edge = face % 2 == 0 ? first : first + kRunCells - 1;
      runs.neighbors[run].beyond[face] = map.runs()[CellBeyond(brick, edge, face) / kRunCells];
    }
    if (!HasAir(graph.map, first / kRunCells)) continue;
    RunShape shape{};
    for (int lane = 0; lane < kRunCells; ++lane) {
      const CellIndex cell = first + lane, own = cell % kBrickCells;
      shape.volume[lane] = whole.volume[own];
      shape.drag[lane] = whole.drag[own];
      shape.flags[lane] =
          whole.boundary_faces[own] << kOnBoundary | (linked[cell] ? 1U << kLinked : 0);
      for (int face = 0; face < kFaces; ++face) {
        shape.area[face][lane] = whole.area[face][own];
        const CellIndex beyond = CellBeyond(brick, cell, face);
        if (whole.area[face][own] == 0 || linked[cell] || linked[beyond]) continue;
        shape.flags[lane] |= (sloped[beyond] >> face / 2 & 1U) << (kSlopedIn + face) |
                             (sloped[cell] >> face / 2 & 1U) << (kSlopedOut + face);
      }
    }
    runs.shape_of[run] = pool.Intern(shape);
  }
  return runs;
}

}  // namespace leeward
