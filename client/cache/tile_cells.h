// One version of a tile, in the form that sampling reads.
#pragma once

#include <cstdint>
#include <memory>

#include <absl/status/statusor.h>

#include "kernels/wind/projection.h"

namespace leeward {

// BlendExtras in half the space, since a second's worth of versions is most of a client's memory.
// Its steps are dozens of times finer than the codec's.
struct PackedExtras {
  static constexpr float kDensityStep = 1.0f / 8192;

  float step = 0;
  int16_t intensity[kShCount] = {};
  uint16_t density = 0;  // 0 only in the ground.
};

struct TileCells {
  BlendCell cells[kTileCells];
  PackedExtras extras[kTileCells];
  float floor_m[kTileColumns];
  bool has_walls;  // Whether any of `walls` is not 0.
  uint8_t walls[kTileCells];
};

// The height of the centre of a level's cells in a row, counted from the layer's bottom.
inline double CellCentreZ(const TileLayout& layout, int level, int row) {
  return layout.origin_m.z + (row + 0.5) * layout.CellSize(level);
}

// DATA_LOSS if the tile holds a value that no wind has.
absl::StatusOr<std::shared_ptr<const TileCells>> PrepareTile(const FlowTile& tile,
                                                             const TileKey& key,
                                                             const TileLayout& layout,
                                                             const Surface& surface);

}  // namespace leeward
