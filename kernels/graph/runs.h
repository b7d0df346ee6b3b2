// Runs: the 8 x 2 x 1 cells of a brick that a vector or half a warp takes at once.
//
// With levels, most of a brick is ground or another level's. So a device keeps only the runs that
// have air or ghosts. A cell's place among those is its *slot*.
#pragma once

#include "kernels/device/kernel.h"
#include "kernels/graph/brick.h"

namespace leeward {

using Slot = int32_t;

// The first run has no air, and stands for all that are left out.
inline constexpr int32_t kVoidRun = 0;

// `runs` has the stored run for each of the bricks' own.
template <class Runs>
LW_INLINE Slot SlotOf(const Runs& runs, CellIndex cell) {
  return runs[cell / kRunCells] * kRunCells + cell % kRunCells;
}

struct RunNeighbors {
  int32_t beyond[kFaces];
};

LW_INLINE Slot SlotBeyond(const RunNeighbors& run, Slot slot, int face) {
  const Vec3i to = Vec3i{slot % kBrickSide, slot % kRunCells / kBrickSide, 0} + FaceStep(face);
  const int lane = (to.x & 7) + kBrickSide * (to.y & 1);
  const bool within = to.x >> 3 == 0 && to.y >> 1 == 0 && to.z == 0;
  return (within ? slot / kRunCells : run.beyond[face]) * kRunCells + lane;
}

// Of RunShape::flags. Add a face to each.
enum FaceFlag {
  kOnBoundary = 0,  // The cell or its neighbour is on the open boundary.
  // What comes in by the face, or goes out by it, is from a cell that has a slope on that axis.
  kSlopedIn = kFaces,
  kSlopedOut = 2 * kFaces,
  kLinked = 3 * kFaces,  // The cell has explicit connections. It takes no face.
};

// As BrickShape. Equal runs share one.
struct alignas(64) RunShape {
  float volume[kRunCells];
  float area[kFaces][kRunCells];
  float drag[kRunCells];
  uint32_t flags[kRunCells];
};

// Reads the lanes' neighbours beyond one face. With kSteps of 2, it reads the cells beyond those.
template <class L, int kFace, int kSteps = 1>
class Across {
 public:
  LW_INLINE Across(const View<const RunNeighbors>& neighbors, int64_t slot) : slot_(slot) {
    const int own = static_cast<int>(slot & (kRunCells - 1));
    const int along = (own & (kPeriod - 1)) + kSign * kHop;
    int32_t run = neighbors[slot / kRunCells].beyond[kFace];
    if (kAxis == 2 && kSteps == 2) run = neighbors[run].beyond[kFace];
    beyond_ = along >= 0 && along < kPeriod
                  ? slot + kSign * kHop
                  : int64_t{run} * kRunCells + own + kSign * (kHop - kPeriod);
  }

  // One channel of an array that PlaneOffset lays out.
  LW_INLINE typename L::Float Read(const View<const float>& planes, int channels,
                                   int channel) const {
    const auto beyond = Load<L>(planes, PlaneOffset(beyond_, channels, channel));
    if constexpr (kStride >= L::kWidth) {
      return beyond;
    } else {
      return L::template Shift<kSign * kStride, kHop>(
          Load<L>(planes, PlaneOffset(slot_, channels, channel)), beyond);
    }
  }

 private:
  static constexpr int kAxis = kFace / 2, kSign = kFace % 2 == 0 ? -1 : 1;
  static constexpr int kStride = kAxis == 2 ? kRunCells : kSteps * (kAxis == 0 ? 1 : kBrickSide);
  static constexpr int kPeriod = kAxis == 0 ? kBrickSide : kRunCells;
  // How far it is to the other vector that holds neighbours of these lanes.
  static constexpr int kHop = kStride >= L::kWidth  ? kStride
                              : L::kWidth < kPeriod ? L::kWidth
                                                    : kPeriod;

  int64_t slot_;
  int64_t beyond_;
};

}  // namespace leeward
