// Sorts emitters by the bricks that they touch.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/graph/cell_graph.h"
#include "kernels/wind/emitter_kernel.h"
#include "kernels/wind/passages.h"

namespace leeward {

class EmitterPlan {
 public:
  // Each brick keeps its emitters in the order given. What lies outside the grid is left out. If
  // there are `numbers`, they give each of the map's bricks its number in the plan, or -1 to leave
  // it out.
  void Build(const CellMap& map, const Passages& passages, std::span<const Emitter> emitters,
             std::span<const int32_t> numbers = {});

  const std::vector<TouchedBrick>& touched() const { return touched_; }
  const std::vector<PlacedEmitter>& placed() const { return placed_; }
  const std::vector<float>& reached() const { return reached_; }

 private:
  std::vector<PlacedEmitter> scaled_;
  std::vector<int32_t> bricks_;
  std::vector<std::array<int32_t, 4>> entries_;  // A number, an emitter, a plane and a brick.
  std::vector<float> reached_;
  std::vector<TouchedBrick> touched_;
  std::vector<PlacedEmitter> placed_;
};

}  // namespace leeward
