// Which cell size fills which part of a world.
#pragma once

#include <span>
#include <vector>

#include "kernels/graph/airspace.h"
#include "kernels/graph/cell_graph.h"
#include "kernels/graph/columns.h"

namespace leeward {

// How many of their own cells the ground's level and a region over the ground reach above it, and
// how many each coarser level adds. Steep ground gets more.
inline constexpr int kGroundDepth = 4;
inline constexpr int kRegionDepth = 10;
inline constexpr int kCoarseDepth = 4;

// A box that needs cells of a certain size, or finer.
struct Refinement {
  Bounds box;
  int doublings = 0;         // Of the cell size at the ground. Negative is finer.
  bool over_ground = false;  // It is a layer over the ground, whatever the box's z.
};

// The rows of a column from `low` up to, and not including, `high`.
struct Rows {
  int low = 0, high = 0;

  friend bool operator==(const Rows&, const Rows&) = default;
  bool empty() const { return low >= high; }
  bool Contains(int z) const { return z >= low && z < high; }
  void Include(const Rows& other) {
    if (other.empty()) return;
    *this = empty() ? other : Rows{std::min(low, other.low), std::max(high, other.high)};
  }
};

// Level 0 is the finest, and each next one has cells twice as large. A level fills whole cells of
// the next, and at least two of its cells lie between the levels on either side of it.
class LevelPlan {
 public:
  // One column of a level. It fills the rows of `within` that are not in `finer`.
  struct Column {
    Rows within, finer;

    bool Fills(int z) const { return within.Contains(z) && !finer.Contains(z); }
  };

  // A plan on the same grid, whose ground differs only within the boxes.
  struct Earlier {
    const LevelPlan& plan;
    std::span<const Bounds> boxes;
  };

  // `grid` has the cells at the ground, and `coarser_levels` more lie above it.
  LevelPlan(const Grid& grid, int coarser_levels, const HeightField& ground,
            std::span<const Refinement> regions, const Earlier* earlier = nullptr);

  int levels() const { return static_cast<int>(grids_.size()); }
  int ground_level() const { return ground_level_; }
  const Grid& grid(int level) const { return grids_[level]; }

  Column ColumnAt(int level, int x, int y) const;
  // The stacks of bricks that hold the level's cells or their neighbours.
  std::vector<std::pair<int, int>> Stacks(int level) const;
  // The finest level in any part of the box, and the coarsest.
  std::pair<int, int> LevelsIn(const Bounds& box) const;
  // The columns of the next level where this one ends elsewhere in the other plan.
  std::vector<std::pair<int, int>> ColumnsUnlike(const LevelPlan& other, int level) const;

 private:
  // Sets those columns of the next level that the box touches.
  void FindOverGround(int level, const Bounds& box, int depth, const HeightField& ground,
                      SparseColumns<Rows>& found) const;
  void Fill(int level, const SparseColumns<Rows>& columns);
  void FillBox(int level, const Bounds& box);
  void SurroundFiner(int level);

  std::vector<Grid> grids_;
  int ground_level_ = 0;
  // For each level but the last: the cells of the next level that it or a finer one fills.
  std::vector<SparseColumns<Rows>> filled_;
  SparseColumns<Rows> over_ground_;  // What the ground alone asks of its level.
};

}  // namespace leeward
