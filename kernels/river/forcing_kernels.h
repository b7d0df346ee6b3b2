// What adds water to a river's cells, takes it away, or stirs it. An item is a cell. Their tallies
// are the signal speed, and the depth gained and lost.
#pragma once

#include "kernels/river/cell.h"

namespace leeward::river {

// New water has no momentum. The sea's cells stay as they are.
template <class L, class T>
LW_INLINE Tally<T> Pour(const SheetCells<L>& cells, const ReadPlanes& bed, const WritePlanes& state,
                        const T& wanted_m, const T& x_mps, const T& y_mps) {
  const T zero(0.0f);
  const T before = cells.Own(state, kWater);
  const auto fixed = Abs(cells.Own(bed, kHeld)) > zero;
  const T change = Select(fixed, zero, Max(wanted_m, -before));
  const T old_carry = cells.Own(state, kCarry);
  T depth = before, carry = Select(fixed, zero, old_carry);
  const T made = AddDepth(change, depth, carry);
  const T kept = Select(fixed, zero, Min(before / Max(depth, T(kFilmM)), T(1.0f)));
  const T moving = Select(depth > T(kFilmM), kept, zero);
  cells.Write(state, kWater, depth);
  cells.Write(state, kCarry, Select(fixed, old_carry, carry));
  cells.Write(state, kU, x_mps * moving);
  cells.Write(state, kV, y_mps * moving);
  return {SignalSpeed(x_mps * moving, y_mps * moving, depth), Max(change, zero) + made,
          Max(-change, zero)};
}

struct RainOnCells {
  static constexpr bool kSumsInDoubles = true;

  float depth_m = 0;  // Negative soaks in.
  View<const SheetBrick> bricks;
  ReadPlanes bed;
  WritePlanes state;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    const SheetCells<L> cells(bricks, item);
    return Pour(cells, bed, state, typename L::Float(depth_m), cells.Own(state, kU),
                cells.Own(state, kV));
  }
};

// `forcing` has its planes for each of `bricks` in turn. What is poured into the open sea, or drawn
// from it, passes straight through: it is both gained and lost.
struct ForceCells {
  static constexpr bool kSumsInDoubles = true;
  // The velocity becomes its own times (1 - grip), plus the pull.
  enum Plane { kGain, kGrip, kPullX, kPullY, kPlanes };

  View<const SheetBrick> bricks;
  ReadPlanes bed;
  View<const float> forcing;
  WritePlanes state;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const SheetCells<L> cells(bricks, item);
    const auto read = [&](int plane) {
      return Load<L>(forcing,
                     (item / kSheetCells * kPlanes + plane) * kSheetCells + item % kSheetCells);
    };
    const Tally<T> poured = Pour(cells, bed, state, read(kGain),
                                 cells.Own(state, kU) * (1.0f - read(kGrip)) + read(kPullX),
                                 cells.Own(state, kV) * (1.0f - read(kGrip)) + read(kPullY));
    const T through = Select(cells.Own(bed, kHeld) > T(0.0f), Abs(read(kGain)), T(0.0f));
    return {poured.peak, poured.gained + through, poured.lost + through};
  }
};

}  // namespace leeward::river
