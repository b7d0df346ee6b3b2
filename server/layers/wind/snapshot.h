// The wind layer's state, to and from a snapshot. A block's key has its level from bit 56 up.
// Under that is a brick's Morton code, or bit 55 for what the level owes the next.
#pragma once

#include <optional>
#include <string>

#include "kernels/wind/nested_solver.h"
#include "server/layers/wind/controls.h"

namespace leeward {

// Hashes of the parts of a description that a snapshot must agree with, or give way to.
struct WindOrigin {
  std::string graph, inflow;
  // A snapshot of whole bricks has this graph, with no lakes and no cells for wakes.
  std::string plain_graph;
  std::string cells;  // As DescribeCells gives them. Empty for cells that have no places.
};

inline constexpr int kWindKeyLevelShift = 56;
inline uint64_t WindBlockKey(int level, uint64_t brick) {
  return static_cast<uint64_t>(level) << kWindKeyLevelShift | brick;
}

// In seconds since tick 0.
struct WindClock {
  struct Step {
    uint64_t first_tick = 0;
    double length_s = 0;
    double done = 0;  // The share of it.
  };

  double next_step_s() const { return state_s + (step ? step->length_s : 0); }

  double tick_s = 0;   // The last tick's time.
  Vec3d drift_m;       // Of the gust noise, by that time.
  double state_s = 0;  // The time of the solver's state.
  std::optional<Step> step;
  uint64_t commands_tick = 0;
};

void SaveWind(const WindOrigin& origin, const WindClock& clock, const Weather& weather,
              const NestedSolver& solver, LayerSnapshot& snapshot);

// As Layer::Restore. `weather` comes as the description makes it, and is kept if that has changed
// since the snapshot.
absl::Status RestoreWind(const LayerSnapshot& snapshot, const WindOrigin& origin, WindClock& clock,
                         Weather& weather, NestedSolver& solver);

// Only the solver's part.
absl::Status RestoreWindCells(const LayerSnapshot& snapshot, NestedSolver& solver);

// For a solver that has a part of its graph. Safe on any thread.
int RankOfWindBlock(const NestedSolver& solver, uint64_t key);

}  // namespace leeward
