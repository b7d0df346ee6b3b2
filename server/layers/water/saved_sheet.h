// The bricks of a river or of ripples on the host, on their way to other cells.
#pragma once

#include "kernels/graph/sheet.h"
#include "kernels/math/vector.h"
#include "server/layers/saving/layer_snapshot.h"

namespace leeward {

struct SheetGrid {
  Vec2d first_m;  // The centre of cell (0, 0).
  double cell_m = 1;

  Vec2d CentreOf(const Place2& cell) const {
    return {first_m.x + cell.x * cell_m, first_m.y + cell.y * cell_m};
  }
  friend bool operator==(const SheetGrid& a, const SheetGrid& b) {
    return a.first_m.x == b.first_m.x && a.first_m.y == b.first_m.y && a.cell_m == b.cell_m;
  }
};

struct SavedSheet {
  // A cell of another grid, and the area of it that one of this covers.
  struct Share {
    Place2 cell;
    double area_m2 = 0;
  };

  // Its brick starts as zeros.
  float& At(const Place2& cell, int plane) {
    std::vector<float>& brick = bricks[cell.brick()];
    brick.resize(floats);
    return brick[plane * kSheetCells + cell.in_brick()];
  }
  // Among the first `cells` of that grid.
  std::vector<Share> SharesOf(const Place2& cell, const SheetGrid& other,
                              const Place2& cells) const;
  // Those that have the least in that plane go. Returns how many do.
  int64_t KeepMost(int64_t most, int plane);
  void AddTo(LayerSnapshot& snapshot) const;

  SheetGrid grid;
  size_t floats = 0;  // In a brick.
  std::map<Place2, std::vector<float>> bricks;
};

}  // namespace leeward
