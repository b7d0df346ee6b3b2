// Bricks: 8 x 8 x 8 cells that are stored together, with implicit neighbours and identity charts.
// Lengths here are in cells, areas in faces and volumes in whole cells.
#pragma once

#include <cstdint>

#include "kernels/math/vector.h"

namespace leeward {

inline constexpr int kBrickSide = 8;
inline constexpr int kSlabCells = kBrickSide * kBrickSide;
inline constexpr int kBrickCells = kSlabCells * kBrickSide;

// A cell's index is 512 * its brick + x + 8 y + 64 z.
using CellIndex = int32_t;
inline constexpr CellIndex kNoCell = -1;

// Face 2 a looks down axis a, and face 2 a + 1 up it.
inline constexpr int kFaces = 6;

LW_INLINE Vec3i FaceStep(int face) {
  Vec3i step;
  step[face / 2] = face % 2 == 0 ? -1 : 1;
  return step;
}

LW_INLINE Vec3i PlaceInBrick(int cell) { return {cell & 7, cell >> 3 & 7, cell >> 6 & 7}; }

struct Brick {
  // Where there is no brick beyond a face, that face is closed and this is the brick itself.
  int32_t neighbors[kFaces];
  int32_t shape;
};

LW_INLINE CellIndex CellBeyond(const Brick& brick, CellIndex cell, int face) {
  const int stride = (face % 2 == 0 ? -1 : 1) * (1 << (3 * (face / 2)));
  const bool at_edge = PlaceInBrick(cell)[face / 2] == (face % 2 == 0 ? 0 : kBrickSide - 1);
  if (!at_edge) return cell + stride;
  return brick.neighbors[face] * kBrickCells + cell % kBrickCells - (kBrickSide - 1) * stride;
}

// The geometry of a brick's cells. Equal bricks share one, so those in open air cost nothing.
struct BrickShape {
  float volume[kBrickCells];  // 0 if solid or a ghost, and otherwise at least 0.5.
  float area[kFaces][kBrickCells];
  float drag[kBrickCells];  // The drag coefficient times the wetted area.
  // Bit f: the cell or its neighbour beyond face f is on the open boundary.
  uint32_t boundary_faces[kBrickCells];
};

// Planes alternate every 16 cells, a cache line's worth. So a vector's cells, with all their
// channels, are one block of memory, and a warp's load uses every byte of the sectors that it
// reads.
inline constexpr int kRunCells = 16;

// Where a cell's channel lies in an array of `channels` planes.
LW_INLINE int64_t PlaneOffset(int64_t cell, int channels, int channel) {
  return (cell & ~int64_t{kRunCells - 1}) * channels + (cell & (kRunCells - 1)) +
         channel * kRunCells;
}

}  // namespace leeward
