// Tiles: the pieces in which a layer is streamed.
#pragma once

#include <cstdint>

#include "kernels/math/flow.h"

namespace leeward {

inline constexpr int kTileSide = 8;
inline constexpr int kTileColumns = kTileSide * kTileSide;
inline constexpr int kTileCells = kTileColumns * kTileSide;

// A tick. A tile's version is the tick at which it last changed; 0 is no version.
using TileVersion = uint64_t;

struct TileKey {
  int layer = 0;  // Under 16.
  int level = 0;  // Under 16.
  Vec3i place;    // In tiles of that level, each from 0 to 2^18 - 1.

  // Bits 0 to 3 are the level, 4 to 7 the layer, and the rest the place's Morton code, x lowest.
  uint64_t Pack() const;
  static TileKey Unpack(uint64_t packed);

  friend bool operator==(const TileKey&, const TileKey&) = default;
};

// Where a layer's tiles lie.
struct TileLayout {
  Vec3d origin_m;     // The lowest corner.
  double cell_m = 1;  // At level 0. Each level doubles it.
  Vec3i cells;        // At level 0.
  int levels = 1;
  int ground_level = 0;     // That of the layer's cells at the ground.
  int steady_level = 0;     // Finer tiles belong to detail volumes, and come and go.
  int graph_cells = 0;      // If not 0, the cells have ids and no places.
  int gameplay_level = -1;  // If negative, it is the world's.
  double reach_m = 0;       // If not 0, how far the gameplay level's ring reaches.
  bool grouped = false;     // Its tiles belong to groups, and lie in no rings.
  int most_groups = 8;      // That one client follows.

  // Where a graph's cell is kept: sampling at this point gives that cell alone.
  Vec3d PointOfCell(int id) const {
    const int own = id % kTileCells;
    const Vec3i place{id / kTileCells * kTileSide + own % 8, own / 8 % 8, own / 64};
    return origin_m + (Cast<double>(place) + Vec3d{0.5, 0.5, 0.5}) * cell_m;
  }
  double CellSize(int level) const { return cell_m * (1 << level); }
  Vec3i Cells(int level) const {
    return {((cells.x - 1) >> level) + 1, ((cells.y - 1) >> level) + 1,
            ((cells.z - 1) >> level) + 1};
  }
  Vec3i Tiles(int level) const { return Cells(level + 3); }
};

// What solids and hollows make of a tile's cell. The heightmap alone sets none of these.
enum WallBit : uint8_t {
  // Bit a: a wall stands between the cell and the next one up axis a.
  kWallEast = 1,
  kWallNorth = 2,
  kWallUp = 4,
  kInSolid = 8,  // It has no air.
  kInCave = 16,  // It has air, though it is under its column's floor.
};

// A tile of flow, in world axes. Cell (x, y, z) has the index x + 8 y + 64 z. Cells in the ground
// or past the layer's edge repeat a neighbour, so that the tile stays smooth.
struct FlowTile {
  alignas(64) float planes[kFlowChannels][kTileCells];
  // The mean height of the ground or sea under each column. It never changes, and is a whole
  // multiple of kFloorStepM.
  float floor_m[kTileColumns];
  uint8_t walls[kTileCells] = {};  // WallBits. They never change.

  Flowf at(int cell) const {
    return Flowf::FromChannels([&](int channel) { return planes[channel][cell]; });
  }
};

inline constexpr float kFloorStepM = 1.0f / 32;

}  // namespace leeward
