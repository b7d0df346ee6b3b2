// Which of an emitter's cells its air can reach, so that it never acts through a wall.
#pragma once

#include <span>
#include <vector>

#include "kernels/graph/cell_graph.h"

namespace leeward {

// A graph's open faces, on the host.
class Passages {
 public:
  explicit Passages(const CellGraph& graph);

  // Whether the brick has a wall or a roof. Elsewhere, an emitter reaches all its cells.
  bool IsSheltered(int brick) const { return !sheltered_.empty() && sheltered_[brick]; }

  // `reached` has a plane for each of `bricks`, which are in order and cover the box of cells. It
  // gets 1 at the cells that a path within the box joins to the start. If `start` is kNoCell, paths
  // start anywhere under the open sky, or failing that, anywhere.
  void Flood(const CellMap& map, const std::pair<Vec3i, Vec3i>& box, CellIndex start,
             std::span<const int32_t> bricks, std::span<float> reached) const;

 private:
  // All are empty if no brick is sheltered.
  std::vector<bool> sheltered_;
  std::vector<Brick> bricks_;
  std::vector<uint8_t> cells_;  // A bit for each open face, and one for the open sky.
};

}  // namespace leeward
