// One rank's part of the wind's graphs.
//
// A rank computes only its own bricks. It also keeps copies of the others' cells that it reads: its
// halo. Those are exact whenever a kernel runs, so any split gives the same bits.
#pragma once

#include <memory>
#include <vector>

#include "kernels/graph/nested_graph.h"
#include "kernels/ranks/curve.h"
#include "kernels/ranks/ranks.h"
#include "kernels/wind/passages.h"

namespace leeward {

// Cells that a rank and its peers copy to each other, in its own numbers.
struct HaloPlan {
  struct Peer {
    int rank = 0;
    std::vector<CellIndex> sent, received;
  };
  std::vector<Peer> peers;
};

// The rank's graph has its own bricks that others read, then the rest of its own, then its halo's.
struct LevelPart {
  Ranks* ranks = nullptr;
  int edge_bricks = 0, own_bricks = 0;
  std::vector<int32_t> own_by_key;

  // An index of the whole level, which every rank has. It takes about a byte a cell.
  CellMap whole;
  Passages passages;
  // For each of its bricks: the rank, and its number in this rank's graph or -1.
  std::vector<int32_t> owners, numbers;
  CurveCuts cuts;

  // All of the halo; those of its cells that a seam settles; and its ghosts.
  HaloPlan merged, settled, ghosts;
  // Where its fine faces of the seam with the next level come among all ranks', and their count.
  std::vector<int32_t> face_places;
  int64_t whole_faces = 0;

  CellIndex Local(CellIndex in_whole) const {
    return numbers[in_whole / kBrickCells] * kBrickCells + in_whole % kBrickCells;
  }
  int64_t bytes() const {
    return whole.bytes() + passages.bytes() + std::ssize(owners) * int64_t{2 * sizeof(int32_t)};
  }
};

// Empty for a graph that is whole.
using LevelParts = std::vector<std::shared_ptr<const LevelPart>>;

struct GraphPart {
  NestedGraph graph;
  LevelParts levels;
};

}  // namespace leeward
