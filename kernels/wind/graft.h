// How a solver's state passes to a nest whose ground has changed. Cells that stay air keep their
// flow. New ones take that of the level that was there, or else the undisturbed flow.
#pragma once

#include "kernels/wind/cell_finder.h"
#include "kernels/wind/device_nest.h"
#include "kernels/wind/site.h"

namespace leeward {

struct LevelGraft {
  struct NewCell {
    int in_brick = 0;
    int64_t sample = -1;  // In the plan, if another level had air there.
    Exposure exposure;
  };
  // One of its own whose cells or slots have changed.
  struct Brick {
    int32_t from = -1, to = -1;
    std::vector<NewCell> cells;
  };

  std::vector<Brick> bricks;
  // The slots that hold all of those in both graphs, in order and in whole groups.
  ItemRanges ranges;
  // Of its ghosts of the next level, and of the one before: those that may have other sources.
  ItemRanges fine_ghosts, coarse_ghosts;
  // For each fine face of its seam with the next level: the same face before, or -1.
  std::vector<int32_t> faces;
};

struct Graft {
  // `changed(level, key)` is true of every brick that differs, and `edited` holds all the ground
  // that does. The finder is for `from`.
  Graft(const DeviceNest& from, const DeviceNest& to, const NestedGraph& graph,
        const CellFinder& finder, std::span<const Bounds> edited,
        const std::function<bool(int level, uint64_t key)>& changed);

  std::vector<LevelGraft> levels;
  // These two are the same on every rank.
  BlendPlan plan;
  std::vector<Bounds> boxes;  // Around the cells that have become air, or ceased to be.
};

}  // namespace leeward
