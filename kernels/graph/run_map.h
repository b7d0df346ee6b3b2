// Chooses the runs of a graph that a device keeps, and gives them their geometry.
#pragma once

#include <span>
#include <vector>

#include "kernels/graph/cell_graph.h"
#include "kernels/graph/runs.h"

namespace leeward {

class RunMap {
 public:
  // Bricks after `own_bricks` are another rank's, and only their `copied` cells are read.
  RunMap(const CellGraph& graph, int own_bricks, std::span<const CellIndex> copied);

  // Both are whole groups. The own slots come first.
  int64_t slots() const { return slots_; }
  int64_t own_slots() const { return own_slots_; }
  // A brick's slots follow each other, in the order of the bricks.
  int64_t FirstSlot(int brick) const { return int64_t{firsts_[brick]} * kRunCells; }
  int64_t SlotsIn(int brick) const { return int64_t{counts_[brick]} * kRunCells; }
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

}  // namespace leeward
