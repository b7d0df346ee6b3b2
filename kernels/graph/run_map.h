// Chooses the runs of a graph that a device keeps, and gives them their geometry.
#pragma once

#include <span>
#include <vector>

#include "kernels/graph/cell_graph.h"
#include "kernels/graph/runs.h"

namespace leeward {

class RunMap;

// An earlier form of a whole graph, whose work need not be done again.
struct EarlierRuns {
  const RunMap& runs;
  // For each of the new graph's bricks: its earlier number or -1, and whether it and the bricks
  // beside it are as they were.
  std::vector<int32_t> bricks;
  std::vector<bool> settled;
};

class RunMap {
 public:
  // Bricks after `own_bricks` are another rank's, and only their `copied` cells are read.
  RunMap(const CellGraph& graph, int own_bricks, std::span<const CellIndex> copied);
  // A brick keeps its slots if they are enough, and else takes the first gap that is.
  RunMap(const CellGraph& graph, const EarlierRuns& earlier);

  // Both are whole groups. The own slots come first.
  int64_t slots() const { return slots_; }
  int64_t own_slots() const { return own_slots_; }
  // A brick's slots follow each other. With no earlier map, they are in the order of the bricks.
  int64_t FirstSlot(int brick) const { return int64_t{firsts_[brick]} * kRunCells; }
  int64_t SlotsIn(int brick) const { return int64_t{counts_[brick]} * kRunCells; }
  // A bit for each of its runs that is stored.
  uint32_t MaskOf(int brick) const;
  int64_t bytes() const { return (runs_.size() + firsts_.size() + counts_.size()) * sizeof(Slot); }

  const std::vector<int32_t>& runs() const { return runs_; }
  // To read. kNoCell stays so.
  Slot SlotOf(CellIndex cell) const { return cell < 0 ? cell : leeward::SlotOf(runs_, cell); }
  std::vector<Slot> SlotsOf(std::vector<CellIndex> cells) const;
  // To write: a cell that is left out gets kNoCell.
  std::vector<Slot> KeptSlotsOf(std::vector<CellIndex> cells) const;
  // Of an array with a value for each cell.
  template <class T>
  std::vector<T> BySlot(const std::vector<T>& values, const T& elsewhere = {}) const {
    std::vector<T> kept(slots_, elsewhere);
    for (size_t run = 0; run < values.size() / kRunCells; ++run) {
      if (runs_[run] == kVoidRun) continue;
      std::copy_n(&values[run * kRunCells], kRunCells, &kept[int64_t{runs_[run]} * kRunCells]);
    }
    return kept;
  }

 private:
  // The next brick's runs.
  void Append(int32_t first, uint32_t mask);

  std::vector<int32_t> runs_, firsts_, counts_;
  int64_t slots_ = 0, own_slots_ = 0;
};

// For each stored run.
struct RunGeometry {
  std::vector<RunNeighbors> neighbors;
  std::vector<int32_t> shape_of;
  std::vector<RunShape> shapes;
};

RunGeometry CutRuns(const CellGraph& graph, const RunMap& map);
// Makes an earlier map's geometry that of this one.
void RecutRuns(const CellGraph& graph, const RunMap& map, const EarlierRuns& earlier,
               RunGeometry& runs);

}  // namespace leeward
