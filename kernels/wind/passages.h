// Which of an emitter's cells its air can reach, so that it never acts through a wall.
#pragma once

#include <span>
#include <vector>

#include "kernels/graph/run_map.h"

namespace leeward {

// A graph's open faces, on the host.
class Passages {
 public:
  struct OfBrick {
    bool sheltered = false;
    uint8_t cells[kBrickCells] = {};  // A bit for each open face, and one for the open sky.
  };

  // With no walls or roofs.
  Passages() = default;
  explicit Passages(const CellGraph& graph);
  Passages(const CellMap& map, std::vector<OfBrick> all);
  // Of a graph that has changed since `before`.
  Passages(const CellGraph& graph, const Passages& before, const EarlierRuns& earlier);
  // Bricks that `known` marks are passed over.
  static std::vector<OfBrick> Survey(const CellGraph& graph, const std::vector<bool>& known = {});

  int64_t bytes() const { return std::ssize(all_) * int64_t{sizeof(OfBrick) + sizeof(Brick)}; }

  // Whether the brick has a wall or a roof. Elsewhere, an emitter reaches all its cells.
  bool IsSheltered(int brick) const { return !all_.empty() && all_[brick].sheltered; }

  // `reached` has a plane for each of `bricks`, which are in order and cover the box of cells. It
  // gets 1 at the cells that a path within the box joins to the start. If `start` is kNoCell, paths
  // start anywhere under the open sky, or failing that, anywhere.
  void Flood(const CellMap& map, const std::pair<Vec3i, Vec3i>& box, CellIndex start,
             std::span<const int32_t> bricks, std::span<float> reached) const;

 private:
  uint8_t BitsOf(CellIndex cell) const {
    return all_[cell / kBrickCells].cells[cell % kBrickCells];
  }

  // Both are empty if no brick is sheltered.
  std::vector<OfBrick> all_;
  std::vector<Brick> bricks_;
};

}  // namespace leeward
