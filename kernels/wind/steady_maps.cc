#include "kernels/wind/steady_maps.h"

#include <algorithm>

#include "kernels/math/morton.h"

namespace leeward {

SteadyMaps::SteadyMaps(Device& device, std::span<const CellMap* const> before,
                       const DeviceNest& nest) {
  constexpr size_t kRunsInBrick = kBrickCells / kRunCells;
  for (size_t index = 0; index < before.size(); ++index) {
    const DeviceGraph& graph = nest.levels[index];
    const CellMap& now = graph.whole_map();
    std::vector<uint64_t> keys = before[index]->keys();
    std::ranges::copy_if(now.keys(), std::back_inserter(keys), [&](uint64_t key) {
      return before[index]->BrickAt(MortonPlace(key)) < 0;
    });
    Level& level = levels_.emplace_back(device);
    std::vector<CellMap::AirBits> air(keys.size());
    std::vector<int32_t> runs(graph.part ? 0 : keys.size() * kRunsInBrick, kVoidRun);
    for (size_t brick = 0; brick < keys.size(); ++brick) {
      const int number = level.numbers.emplace_back(now.BrickAt(MortonPlace(keys[brick])));
      if (number < 0) continue;
      air[brick] = now.air()[number];
      if (!graph.part)
        std::copy_n(&graph.run_map.runs()[number * kRunsInBrick], kRunsInBrick,
                    &runs[brick * kRunsInBrick]);
    }
    level.map = {now.grid(), std::move(keys), std::move(air)};
    level.runs.Assign(runs);
  }
}

std::vector<const CellMap*> SteadyMaps::maps() const {
  std::vector<const CellMap*> maps(levels_.size());
  std::ranges::transform(levels_, maps.begin(), [](const Level& level) { return &level.map; });
  return maps;
}

std::vector<BlendSource> SteadyMaps::Fetch(NestedSolver& solver, BlendPlan& plan) const {
  if (solver.ranks() == nullptr) {
    std::vector<BlendSource> sources = solver.Fetch(plan);
    for (size_t level = 0; level < sources.size(); ++level)
      sources[level].runs = levels_[level].runs.const_view();
    return sources;
  }
  for (int level = 0; level < solver.levels(); ++level) {
    for (CellIndex& cell : plan.sources(level)) {
      const int32_t brick = cell < 0 ? -1 : levels_[level].numbers[cell / kBrickCells];
      cell = brick < 0 ? kNoCell : brick * kBrickCells + cell % kBrickCells;
    }
  }
  return solver.Fetch(plan);
}

}  // namespace leeward
