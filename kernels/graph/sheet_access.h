// A sheet is the cell graph in two dimensions: bricks of 16 x 16 cells, which exist only where
// something happens. This is how kernels read and write one.
#pragma once

#include "kernels/device/kernel.h"

namespace leeward {

inline constexpr int kSheetSide = 16;
inline constexpr int kSheetCells = kSheetSide * kSheetSide;

enum Side { kWest, kEast, kSouth, kNorth, kSides };

// A brick's planes lie together, in a slot. Slot 0 stands for every brick that does not exist.
struct SheetBrick {
  int32_t slot = 0;
  int32_t beside[kSides] = {};
};

// Planes alternate row by row. Whole planes, a kilobyte apart, would crowd a few of the cache's
// sets.
template <class Value>
struct PlanesView {
  View<Value> values;
  int planes = 0;

  LW_INLINE int64_t At(int slot, int plane, int cell) const {
    const int column = cell & (kSheetSide - 1);
    return (int64_t{slot} * kSheetCells + (cell - column)) * planes + column +
           int64_t{plane} * kSheetSide;
  }
};
using ReadPlanes = PlanesView<const float>;
using WritePlanes = PlanesView<float>;

// The lanes' cells, which lie in one row of a brick, and their neighbours.
template <class L>
class SheetCells {
 public:
  using T = typename L::Float;

  LW_INLINE SheetCells(const View<const SheetBrick>& bricks, int64_t item)
      : brick_(bricks[item / kSheetCells]), cell_(static_cast<int>(item & (kSheetCells - 1))) {}

  template <class Value>
  LW_INLINE T Own(const PlanesView<Value>& from, int plane) const {
    return Load<L>(from.values, from.At(brick_.slot, plane, cell_));
  }
  LW_INLINE void Write(const WritePlanes& to, int plane, const T& value) const {
    Store<L>(to.values, to.At(brick_.slot, plane, cell_), value);
  }

  // A processor cannot foresee the jump to the next brick, so each row asks for that brick's. The
  // table must have an entry past the last brick. A GPU hides the wait with other warps.
  template <int kPlanes, class Value>
  LW_INLINE void Prefetch(const PlanesView<Value>& from) const {
    if (L::kWidth == 1 || cell_ % kSheetSide != 0) return;
    const int slot = (&brick_)[1].slot;
    LW_UNROLL
    for (int plane = 0; plane < kPlanes; ++plane)
      L::Prefetch(from.values.At(from.At(slot, plane, cell_), 1));
  }

  template <int kSide>
  LW_INLINE T Beside(const ReadPlanes& from, int plane) const {
    constexpr int kSign = kSide % 2 == 0 ? -1 : 1;
    constexpr int kStride = kSide < kSouth ? L::kWidth : kSheetSide;
    constexpr int kSpan = kSide < kSouth ? kSheetSide : kSheetCells;
    const int along = cell_ % kSpan + kSign * kStride;
    const bool inside = along >= 0 && along < kSpan;
    const int cell = cell_ + kSign * (inside ? kStride : kStride - kSpan);
    const T next =
        Load<L>(from.values, from.At(inside ? brick_.slot : brick_.beside[kSide], plane, cell));
    if constexpr (kSide < kSouth && L::kWidth > 1) {
      return L::template Shift<kSign, L::kWidth>(Own(from, plane), next);
    } else {
      return next;
    }
  }

 private:
  const SheetBrick& brick_;
  int cell_;
};

}  // namespace leeward
