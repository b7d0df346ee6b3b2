// A nest's maps, in which each brick keeps its number however the ground changes. So a plan that
// was made before an edit still reads the same cells.
#pragma once

#include "kernels/wind/nested_solver.h"

namespace leeward {

class SteadyMaps {
 public:
  // `before` are the maps by which plans have been made so far. The device must outlive it.
  SteadyMaps(Device& device, std::span<const CellMap* const> before, const DeviceNest& nest);

  std::vector<const CellMap*> maps() const;
  // As NestedSolver::Fetch, for a plan over these maps.
  std::vector<BlendSource> Fetch(NestedSolver& solver, BlendPlan& plan) const;

 private:
  struct Level {
    explicit Level(Device& device) : runs(device) {}

    CellMap map;                   // A brick that has gone has no air.
    std::vector<int32_t> numbers;  // In the nest, or -1.
    Buffer<int32_t> runs;          // Of a whole graph.
  };

  std::deque<Level> levels_;
};

}  // namespace leeward
