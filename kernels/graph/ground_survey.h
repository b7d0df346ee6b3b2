// The ground as a grid sees it: a few heights in each column of cells, and on its sides.
#pragma once

#include <span>

#include "kernels/graph/airspace.h"
#include "kernels/graph/cell_graph.h"
#include "kernels/graph/columns.h"

namespace leeward {

inline constexpr int kSurveySide = 8;

// Heights are in cells above the grid's bottom.
struct SurveyedColumn {
  float inside[kSurveySide][kSurveySide];  // [y][x]
  float side[4][kSurveySide];              // Along faces 0 to 3. Neighbours agree on them.
  float mean;
  float highest;  // Of all the above.
  int first_open;

  // Of the cell at height z, from 0 to 1.
  float OpenVolume(int z) const;
  float OpenArea(int face, int z) const;
  // The area of ground that the cell's air touches.
  float WettedArea(int z) const;
  // The mean height above the ground of the cell's air.
  float HeightAboveGround(int z) const;
};

// The columns of these stacks of bricks, which must be in order.
SparseColumns<SurveyedColumn> SurveyGround(const Grid& grid, const HeightField& ground,
                                           std::span<const std::pair<int, int>> stacks);

}  // namespace leeward
