#include "kernels/graph/level_plan.h"

#include <cmath>

namespace leeward {
namespace {

// Wakes and slope winds reach higher over steep ground: the depth grows by this share of the
// relief around a column, up to twice itself.
constexpr double kDepthPerRelief = 0.5;

// The first cell that the box touches, and the one past the last.
std::pair<Vec3i, Vec3i> CellsIn(const Bounds& box, const Grid& grid) {
  Vec3i first, end;
  for (int axis = 0; axis < 3; ++axis) {
    const auto cells = [&](const Vec3d& point) {
      return std::clamp<double>((point[axis] - grid.origin_m[axis]) / grid.cell_m, 0,
                                grid.cells[axis]);
    };
    first[axis] = static_cast<int>(cells(box.low));
    end[axis] = static_cast<int>(std::ceil(cells(box.high)));
  }
  return {first, end};
}

}  // namespace

LevelPlan::LevelPlan(const Grid& grid, int coarser_levels, const HeightField& ground,
                     std::span<const Refinement> regions, const Earlier* earlier) {
  for (const Refinement& region : regions) {
    ground_level_ = std::max(ground_level_, -region.doublings);
  }
  for (int doublings = -ground_level_; doublings <= coarser_levels; ++doublings) {
    grids_.push_back(grid.Doubled(doublings));
  }
  filled_.resize(levels() - 1);
  for (int level = 0; level + 1 < levels(); ++level) {
    if (level > 0) SurroundFiner(level);
    if (level == ground_level_) {
      const Bounds all = grid.bounds();
      if (earlier != nullptr)
        earlier->plan.over_ground_.ForEach(
            [&](int x, int y, const Rows& rows) { over_ground_.At(x, y) = rows; });
      for (const Bounds& box : earlier != nullptr ? earlier->boxes : std::span(&all, 1))
        FindOverGround(level, box.Grown(4 * grid.cell_m), kGroundDepth, ground, over_ground_);
      Fill(level, over_ground_);
    }
    for (const Refinement& region : regions) {
      if (region.doublings + ground_level_ != level) continue;
      if (region.over_ground) {
        SparseColumns<Rows> found;
        FindOverGround(level, region.box, kRegionDepth, ground, found);
        Fill(level, found);
      } else {
        FillBox(level, region.box);
      }
    }
  }
}

void LevelPlan::FindOverGround(int level, const Bounds& box, int depth, const HeightField& ground,
                               SparseColumns<Rows>& found) const {
  const Grid& coarse = grids_[level + 1];
  const auto [first, end] = CellsIn(box, coarse);
  for (int y = first.y; y < end.y; ++y) {
    for (int x = first.x; x < end.x; ++x) {
      // In this level's cells, at the corners of the column's own four and those around them.
      double low = INFINITY, high = 0, own_high = 0;
      for (int i = 0; i < 25; ++i) {
        const int east = i % 5 - 2, north = i / 5 - 2;
        const Vec3d at =
            coarse.CentreOf({x, y, 0}) + Vec3d{0.5 * east, 0.5 * north} * coarse.cell_m;
        const double height = 2 * (ground(at.x, at.y) - coarse.origin_m.z) / coarse.cell_m;
        low = std::min(low, height);
        high = std::max(high, height);
        if (std::abs(east) < 2 && std::abs(north) < 2) own_high = std::max(own_high, height);
      }
      const double top = own_high + depth + std::min<double>(kDepthPerRelief * (high - low), depth);
      found.At(x, y) = {0, static_cast<int>(std::ceil(top / 2 - 0.25))};
    }
  }
}

void LevelPlan::Fill(int level, const SparseColumns<Rows>& columns) {
  columns.ForEach([&](int x, int y, const Rows& rows) { filled_[level].At(x, y).Include(rows); });
}

void LevelPlan::FillBox(int level, const Bounds& box) {
  const auto [first, end] = CellsIn(box, grids_[level + 1]);
  for (int y = first.y; y < end.y; ++y) {
    for (int x = first.x; x < end.x; ++x) filled_[level].At(x, y).Include({first.z, end.z});
  }
}

void LevelPlan::SurroundFiner(int level) {
  SparseColumns<Rows> halved;
  const int above = level > ground_level_ ? kCoarseDepth / 2 : 1;
  filled_[level - 1].ForEach([&](int x, int y, const Rows& rows) {
    if (rows.empty()) return;
    halved.At(x / 2, y / 2).Include({std::max(rows.low / 2 - 1, 0), (rows.high + 1) / 2 + above});
  });
  halved.ForEach([&](int x, int y, const Rows& rows) {
    for (int i = 0; i < 9 && !rows.empty(); ++i) {
      const Vec3i beside{x + i % 3 - 1, y + i / 3 - 1, 0};
      if (grids_[level + 1].Contains(beside)) filled_[level].At(beside.x, beside.y).Include(rows);
    }
  });
}

LevelPlan::Column LevelPlan::ColumnAt(int level, int x, int y) const {
  const Grid& grid = grids_[level];
  if (!grid.Contains({x, y, 0})) return {};
  Column column{.within = {0, grid.cells.z}};
  if (level + 1 < levels()) {
    const Rows* rows = filled_[level].Find(x / 2, y / 2);
    column.within =
        rows != nullptr ? Rows{2 * rows->low, std::min(2 * rows->high, grid.cells.z)} : Rows{};
  }
  if (const Rows* rows = level > 0 ? filled_[level - 1].Find(x, y) : nullptr) column.finer = *rows;
  return column;
}

std::vector<std::pair<int, int>> LevelPlan::Stacks(int level) const {
  const Grid& grid = grids_[level];
  SparseColumns<char> stacks;
  const auto add = [&](int x, int y) {
    if (grid.Contains({x, y, 0})) stacks.At(x, y);
  };
  if (level + 1 == levels()) {
    for (int y = 0; y < grid.cells.y; y += kBrickSide) {
      for (int x = 0; x < grid.cells.x; x += kBrickSide) add(x, y);
    }
  } else {
    filled_[level].ForEach([&](int x, int y, const Rows& rows) {
      if (rows.empty()) return;
      add(2 * x, 2 * y);
      add(2 * x - 1, 2 * y), add(2 * x + 2, 2 * y), add(2 * x, 2 * y - 1), add(2 * x, 2 * y + 2);
    });
  }
  return stacks.stacks();
}

std::vector<std::pair<int, int>> LevelPlan::ColumnsUnlike(const LevelPlan& other, int level) const {
  std::vector<std::pair<int, int>> columns;
  for (const auto& [one, another] : {std::pair(this, &other), {&other, this}}) {
    one->filled_[level].ForEach([&](int x, int y, const Rows& rows) {
      const Rows* const theirs = another->filled_[level].Find(x, y);
      if (rows != (theirs != nullptr ? *theirs : Rows{})) columns.emplace_back(x, y);
    });
  }
  return columns;
}

std::pair<int, int> LevelPlan::LevelsIn(const Bounds& box) const {
  int finest = levels() - 1, coarsest = levels() - 1;
  for (int level = levels() - 2; level >= 0 && finest == level + 1; --level) {
    const auto [first, end] = CellsIn(box, grids_[level + 1]);
    bool whole = true;
    for (int y = first.y; y < end.y; ++y) {
      for (int x = first.x; x < end.x; ++x) {
        const Rows* rows = filled_[level].Find(x, y);
        if (rows != nullptr && rows->low < end.z && rows->high > first.z) finest = level;
        whole &= rows != nullptr && rows->low <= first.z && rows->high >= end.z;
      }
    }
    if (whole) coarsest = level;
  }
  return {finest, coarsest};
}

}  // namespace leeward
