#include "client/cache/tile_cells.h"

#include <algorithm>
#include <cmath>

namespace leeward {
namespace {

// Small enough that no sum or product of sampling overflows.
constexpr float kLargestValue = 1e9f;

template <int kCount>
bool AreInRange(const float (&values)[kCount]) {
  int in_range = 0;
  for (const float value : values) in_range += std::fabs(value) <= kLargestValue ? 1 : 0;
  return in_range == kCount;
}

// Packs a row of cells, a channel at a time so that it vectorises.
void PackRow(const FlowTile& tile, int first, PackedExtras* packed) {
  float step[kTileColumns], steps_per_unit[kTileColumns];
  std::ranges::fill(step, 1e-12f);
  for (int i = 0; i < kShCount; ++i) {
    const float* const values = tile.planes[kIntensity + i] + first;
    for (int c = 0; c < kTileColumns; ++c) step[c] = Max(step[c], Abs(values[c]) * (1.0f / 32000));
  }
  for (int c = 0; c < kTileColumns; ++c) steps_per_unit[c] = 1 / step[c];
  int16_t steps[kShCount][kTileColumns];
  for (int i = 0; i < kShCount; ++i) {
    const float* const values = tile.planes[kIntensity + i] + first;
    for (int c = 0; c < kTileColumns; ++c) {
      steps[i][c] = static_cast<int16_t>(values[c] * steps_per_unit[c]);
    }
  }
  for (int c = 0; c < kTileColumns; ++c) {
    packed[c].step = step[c];
    LW_UNROLL
    for (int i = 0; i < kShCount; ++i) packed[c].intensity[i] = steps[i][c];
    const float density = tile.planes[kDensity][first + c] / PackedExtras::kDensityStep;
    packed[c].density = static_cast<uint16_t>(Clamp(density + 0.5f, 1.0f, 65535.0f));
  }
}

}  // namespace

absl::StatusOr<std::shared_ptr<const TileCells>> PrepareTile(const FlowTile& tile,
                                                             const TileKey& key,
                                                             const TileLayout& layout,
                                                             const Surface& surface) {
  if (!AreInRange(tile.floor_m) || !std::ranges::all_of(tile.planes, AreInRange<kTileCells>)) {
    return absl::DataLossError(
        "the server sent a tile with a value over 1e9; check that its version matches");
  }
  auto prepared = std::make_shared<TileCells>();
  std::ranges::copy(tile.floor_m, prepared->floor_m);
  std::ranges::copy(tile.walls, prepared->walls);
  prepared->has_walls = std::ranges::max(tile.walls) != 0;
  const auto cell_m = static_cast<float>(layout.CellSize(key.level));
  for (int row = 0; row < kTileSide; ++row) {
    const double centre_z_m = CellCentreZ(layout, key.level, kTileSide * key.place.z + row);
    PackRow(tile, kTileColumns * row, prepared->extras + kTileColumns * row);
    for (int column = 0; column < kTileColumns; ++column) {
      const int cell = kTileColumns * row + column;
      BlendExtras extras;
      PrepareCell(tile.at(cell), centre_z_m, tile.floor_m[column], cell_m, surface,
                  prepared->cells[cell], extras, tile.walls[cell]);
      if (extras.weight == 0) prepared->extras[cell] = {};
    }
  }
  return prepared;
}

}  // namespace leeward
