#include "kernels/graph/run_map.h"

#include <algorithm>
#include <bit>

#include <absl/container/flat_hash_set.h>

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

// A bit for each of a brick's runs that has air, or a cell beyond an open face.
uint32_t NeededRuns(const CellGraph& graph, const std::vector<Brick>& bricks, int brick) {
  uint32_t needed = 0;
  for (int run = 0; run < kBrickRuns; ++run) {
    bool is_needed = HasAir(graph.map, int64_t{brick} * kBrickRuns + run);
    for (int i = 0; i < kRunCells * kFaces && !is_needed; ++i) {
      const int face = i % kFaces, own = run * kRunCells + i / kFaces;
      const CellIndex beyond = CellBeyond(bricks[brick], brick * kBrickCells + own, face);
      is_needed =
          graph.map.IsAir(beyond) && graph.ShapeOf(beyond).area[face ^ 1][beyond % kBrickCells] > 0;
    }
    needed |= is_needed ? 1U << run : 0;
  }
  return needed;
}

class RunCutter {
 public:
  RunCutter(const CellGraph& graph, const RunMap& map, RunGeometry& runs)
      : graph_(graph), map_(map), bricks_(graph.LinkBricks()), runs_(runs), pool_(runs.shapes) {
    for (const Connection& connection : graph.connections)
      linked_.insert({connection.from, connection.to});
    if (runs.shapes.empty()) pool_.Intern({});
    runs.neighbors.resize(map.slots() / kRunCells);
    runs.shape_of.resize(map.slots() / kRunCells);
  }

  const Brick& brick(int number) const { return bricks_[number]; }

  void Cut(int brick) {
    for (CellIndex first = brick * kBrickCells; first < (brick + 1) * kBrickCells;
         first += kRunCells) {
      const int32_t run = map_.runs()[first / kRunCells];
      if (run == kVoidRun) continue;
      for (int face = 0; face < kFaces; ++face) {
        const CellIndex edge = face % 2 == 0 ? first : first + kRunCells - 1;
        runs_.neighbors[run].beyond[face] = map_.runs()[Beyond(edge, face) / kRunCells];
      }
      runs_.shape_of[run] =
          HasAir(graph_.map, first / kRunCells) ? pool_.Intern(ShapeAt(first)) : 0;
    }
  }

 private:
  CellIndex Beyond(CellIndex cell, int face) const {
    return CellBeyond(bricks_[cell / kBrickCells], cell, face);
  }
  // Its faces are among its connections, which carry only means.
  bool IsLinked(CellIndex cell) const { return !linked_.empty() && linked_.contains(cell); }

  // A cell that faces a ghost has no slope, since the other level takes in only its mean.
  bool IsSloped(CellIndex cell, int axis) const {
    const auto is_open = [&](int face) {
      return graph_.ShapeOf(cell).area[face][cell % kBrickCells] >= kLeastSlopedArea &&
             graph_.map.IsAir(Beyond(cell, face));
    };
    return graph_.map.IsAir(cell) && is_open(2 * axis) && is_open(2 * axis + 1);
  }

  RunShape ShapeAt(CellIndex first) const {
    const BrickShape& whole = graph_.ShapeOf(first);
    RunShape shape{};
    for (int lane = 0; lane < kRunCells; ++lane) {
      const CellIndex cell = first + lane, own = cell % kBrickCells;
      const bool linked = IsLinked(cell);
      shape.volume[lane] = whole.volume[own];
      shape.drag[lane] = whole.drag[own];
      shape.flags[lane] = whole.boundary_faces[own] << kOnBoundary | (linked ? 1U << kLinked : 0);
      for (int face = 0; face < kFaces; ++face) {
        shape.area[face][lane] = whole.area[face][own];
        const CellIndex beyond = Beyond(cell, face);
        if (whole.area[face][own] == 0 || linked || IsLinked(beyond)) continue;
        shape.flags[lane] |= (IsSloped(beyond, face / 2) ? 1U << (kSlopedIn + face) : 0) |
                             (IsSloped(cell, face / 2) ? 1U << (kSlopedOut + face) : 0);
      }
    }
    return shape;
  }

  const CellGraph& graph_;
  const RunMap& map_;
  const std::vector<Brick> bricks_;
  absl::flat_hash_set<CellIndex> linked_;
  RunGeometry& runs_;
  ShapePool<RunShape> pool_;
};

int32_t InWholeGroups(int32_t runs) { return (runs + kGroupRuns - 1) / kGroupRuns * kGroupRuns; }

}  // namespace

RunMap::RunMap(const CellGraph& graph, int own_bricks, std::span<const CellIndex> copied) {
  const std::vector<Brick> bricks = graph.LinkBricks();
  std::vector<uint32_t> read(bricks.size());
  for (const CellIndex cell : copied)
    read[cell / kBrickCells] |= 1U << cell % kBrickCells / kRunCells;
  int32_t next = kGroupRuns;
  const auto add = [&](int first_brick, int end_brick) {
    for (int brick = first_brick; brick < end_brick; ++brick) {
      Append(next, NeededRuns(graph, bricks, brick) & (brick < own_bricks ? ~0U : read[brick]));
      next += counts_.back();
    }
    next = InWholeGroups(next);
    return int64_t{next} * kRunCells;
  };
  own_slots_ = add(0, own_bricks);
  slots_ = add(own_bricks, static_cast<int>(bricks.size()));
}

RunMap::RunMap(const CellGraph& graph, const EarlierRuns& earlier) {
  const std::vector<Brick> bricks = graph.LinkBricks();
  std::vector<uint32_t> masks(bricks.size());
  std::vector<int32_t> firsts(bricks.size(), kVoidRun);
  std::vector<std::pair<int32_t, int32_t>> kept = {{0, kGroupRuns}};
  for (int brick = 0; brick < std::ssize(bricks); ++brick) {
    const int was = earlier.bricks[brick];
    masks[brick] =
        earlier.settled[brick] ? earlier.runs.MaskOf(was) : NeededRuns(graph, bricks, brick);
    const int count = std::popcount(masks[brick]);
    if (was < 0 || count == 0 || count > earlier.runs.counts_[was]) continue;
    firsts[brick] = earlier.runs.firsts_[was];
    kept.emplace_back(firsts[brick], firsts[brick] + count);
  }
  std::ranges::sort(kept);
  std::vector<std::pair<int32_t, int32_t>> gaps;
  for (size_t index = 0; index < kept.size(); ++index) {
    const int32_t end = index + 1 < kept.size() ? kept[index + 1].first : INT32_MAX;
    if (kept[index].second < end) gaps.emplace_back(kept[index].second, end);
  }
  for (size_t brick = 0; brick < bricks.size(); ++brick) {
    if (const int count = std::popcount(masks[brick]); firsts[brick] == kVoidRun && count > 0) {
      const auto gap = std::ranges::find_if(
          gaps, [&](const auto& one) { return one.second - one.first >= count; });
      firsts[brick] = std::exchange(gap->first, gap->first + count);
    }
    Append(firsts[brick], masks[brick]);
  }
  own_slots_ = slots_ = int64_t{InWholeGroups(gaps.back().first)} * kRunCells;
}

void RunMap::Append(int32_t first, uint32_t mask) {
  firsts_.push_back(first);
  counts_.push_back(std::popcount(mask));
  for (int run = 0; run < kBrickRuns; ++run)
    runs_.push_back((mask >> run & 1) != 0 ? first++ : kVoidRun);
}

uint32_t RunMap::MaskOf(int brick) const {
  uint32_t mask = 0;
  for (int run = 0; run < kBrickRuns; ++run)
    mask |= runs_[brick * kBrickRuns + run] != kVoidRun ? 1U << run : 0;
  return mask;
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
  RunGeometry runs;
  RunCutter cutter(graph, map, runs);
  for (int brick = 0; brick < std::ssize(graph.shape_of); ++brick) cutter.Cut(brick);
  return runs;
}

// Only a brick that is not settled can have moved, and its neighbours name its runs.
void RecutRuns(const CellGraph& graph, const RunMap& map, const EarlierRuns& earlier,
               RunGeometry& runs) {
  RunCutter cutter(graph, map, runs);
  std::vector<bool> used(runs.shape_of.size());
  for (int brick = 0; brick < std::ssize(graph.shape_of); ++brick) {
    const auto is_settled = [&](int one) -> bool { return earlier.settled[one]; };
    if (!is_settled(brick) || !std::ranges::all_of(cutter.brick(brick).neighbors, is_settled))
      cutter.Cut(brick);
    std::fill_n(used.begin() + map.FirstSlot(brick) / kRunCells, map.SlotsIn(brick) / kRunCells,
                true);
  }
  for (size_t run = 0; run < used.size(); ++run) {
    if (!used[run]) runs.neighbors[run] = {}, runs.shape_of[run] = 0;
  }
  DropUnusedShapes(runs.shape_of, runs.shapes);
}

}  // namespace leeward
