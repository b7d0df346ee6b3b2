// Reads the lanes' neighbours beyond one face, within the brick or from the next one.
#pragma once

#include "kernels/device/kernel.h"
#include "kernels/graph/brick.h"

namespace leeward {

// How far it is from a vector of cells to the other vector that holds neighbours of its lanes.
LW_INLINE constexpr int HopOf(int width, int face, int steps) {
  const int stride = steps << (3 * (face / 2)), period = kBrickSide << (3 * (face / 2));
  return stride >= width ? stride : width < period ? width : period;
}

// The first cell of that other vector.
template <int kWidth, int kFace, int kSteps = 1>
LW_INLINE int64_t VectorBeyond(const Brick& brick, int64_t cell) {
  constexpr int kSign = kFace % 2 == 0 ? -1 : 1;
  constexpr int kHop = HopOf(kWidth, kFace, kSteps);
  constexpr int kPeriod = kBrickSide << (3 * (kFace / 2));
  const int own = static_cast<int>(cell & (kBrickCells - 1));
  const int along = (own & (kPeriod - 1)) + kSign * kHop;
  if (along >= 0 && along < kPeriod) return cell + kSign * kHop;
  return int64_t{brick.neighbors[kFace]} * kBrickCells + own + kSign * (kHop - kPeriod);
}

// With kSteps of 2, it reads the cells beyond those neighbours.
template <class L, int kFace, int kSteps = 1>
class Across {
 public:
  LW_INLINE Across(const Brick& brick, int64_t cell)
      : cell_(cell), beyond_(VectorBeyond<L::kWidth, kFace, kSteps>(brick, cell)) {}

  // One channel of an array that PlaneOffset lays out.
  LW_INLINE typename L::Float Read(const View<const float>& planes, int channels,
                                   int channel) const {
    const auto beyond = Load<L>(planes, PlaneOffset(beyond_, channels, channel));
    if constexpr (kStride >= L::kWidth) {
      return beyond;
    } else {
      return L::template Shift<kSign * kStride, kHop>(
          Load<L>(planes, PlaneOffset(cell_, channels, channel)), beyond);
    }
  }

 private:
  static constexpr int kSign = kFace % 2 == 0 ? -1 : 1;
  static constexpr int kStride = kSteps << (3 * (kFace / 2));
  static constexpr int kHop = HopOf(L::kWidth, kFace, kSteps);

  int64_t cell_;
  int64_t beyond_;
};

}  // namespace leeward
