// A world's graphs, one a level, and the seams between them.
//
// Where a level ends, its cells face ghosts: stored cells with no volume, which hold what the other
// level has there. So the merge runs on bricks alone, and knows nothing of levels.
#pragma once

#include <vector>

#include "kernels/graph/cell_graph.h"

namespace leeward {

// One of the cells of the other level that a ghost is the sum of.
struct GhostSource {
  CellIndex ghost = kNoCell;
  CellIndex source = kNoCell;
  float weight = 1;
  float velocity_weight = 1;
};

// A face between a cell and a ghost.
struct SeamFace {
  CellIndex cell = kNoCell;
  CellIndex ghost = kNoCell;
  int32_t face = 0;  // The cell's.
  float area = 0;
  // The coarse cell that answers for what crosses: the ghost's source, or the cell itself.
  CellIndex account = kNoCell;
};

struct SeamSide {
  std::vector<GhostSource> ghosts;  // In the order of the ghosts.
  std::vector<SeamFace> faces;      // In the order of the accounts.
};

struct Seam {
  SeamSide fine, coarse;
};

struct NestedGraph {
  std::vector<CellGraph> levels;  // Finest first.
  std::vector<Seam> seams;        // Between each level and the next.
};

}  // namespace leeward
