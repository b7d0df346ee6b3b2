#include "server/layers/water/saved_sheet.h"

#include <algorithm>

namespace leeward {

std::vector<SavedSheet::Share> SavedSheet::SharesOf(const Place2& cell, const SheetGrid& other,
                                                    const Place2& cells) const {
  constexpr double kSliver = 1e-6;
  // In the other's cells, from its corner.
  const double side = grid.cell_m / other.cell_m;
  const double west = (grid.CentreOf(cell).x - other.first_m.x) / other.cell_m + (1 - side) / 2;
  const double south = (grid.CentreOf(cell).y - other.first_m.y) / other.cell_m + (1 - side) / 2;
  const auto overlap = [&](double low, int at) {
    return std::min(low + side, at + 1.0) - std::max(low, 1.0 * at);
  };
  std::vector<Share> shares;
  for (int y = static_cast<int>(Clamp(south + kSliver, 0.0, 1.0 * cells.y));
       y < cells.y && overlap(south, y) > kSliver; ++y) {
    for (int x = static_cast<int>(Clamp(west + kSliver, 0.0, 1.0 * cells.x));
         x < cells.x && overlap(west, x) > kSliver; ++x)
      shares.push_back(
          {{x, y}, overlap(west, x) * overlap(south, y) * other.cell_m * other.cell_m});
  }
  return shares;
}

int64_t SavedSheet::KeepMost(int64_t most, int plane) {
  std::vector<std::pair<double, Place2>> sums;
  for (const auto& [brick, values] : bricks) {
    double& sum = sums.emplace_back(0, brick).first;
    for (int cell = 0; cell < kSheetCells; ++cell)
      sum += std::abs(values[plane * kSheetCells + cell]);
  }
  std::ranges::sort(sums, std::less());
  const int64_t extra = std::max<int64_t>(std::ssize(sums) - most, 0);
  for (const auto& [sum, brick] : std::span(sums).first(extra)) bricks.erase(brick);
  return extra;
}

void SavedSheet::AddTo(LayerSnapshot& snapshot) const {
  for (const auto& [brick, values] : bricks)
    snapshot.Add(brick.key(), std::as_bytes(std::span(values)));
}

}  // namespace leeward
