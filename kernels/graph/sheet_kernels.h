// Kernels for any sheet.
#pragma once

#include "kernels/graph/sheet_access.h"

namespace leeward {

// Activity moves a cell a step at most. So a look at this many cells along each edge, every this
// many steps, wakes a brick before anything reaches it.
inline constexpr int kSheetMargin = 4;

// A cell's activity is |a| + weight |b|, for two planes a and b.
struct Activity {
  int plane = 0, second_plane = 0;
  float second_weight = 0;
  // If `mask` is given, cells where this plane of it is over 0 do not count.
  ReadPlanes mask;
  int mask_plane = 0;
};

// An item is a column of a brick. It gives each of Finding as a plane of `findings`.
struct SurveySheet {
  enum Finding { kPeak, kSouthPeak, kNorthPeak, kSum, kFindings };

  View<const SheetBrick> bricks;
  ReadPlanes state;
  Activity activity;
  View<float> findings;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    T peak(0.0f), south(0.0f), north(0.0f), sum(0.0f);
    for (int row = 0; row < kSheetSide; ++row) {
      const SheetCells<L> cells(
          bricks, item / kSheetSide * kSheetCells + int64_t{row} * kSheetSide + item % kSheetSide);
      T value = Abs(cells.Own(state, activity.plane)) +
                activity.second_weight * Abs(cells.Own(state, activity.second_plane));
      if (activity.mask.planes > 0) {
        value = Select(cells.Own(activity.mask, activity.mask_plane) > T(0.0f), T(0.0f), value);
      }
      peak = Max(peak, value);
      sum = sum + value;
      if (row < kSheetMargin) south = peak;
      if (row >= kSheetSide - kSheetMargin) north = Max(north, value);
    }
    const int64_t items = findings.size() / kFindings;
    Store<L>(findings, kPeak * items + item, peak);
    Store<L>(findings, kSouthPeak * items + item, south);
    Store<L>(findings, kNorthPeak * items + item, north);
    Store<L>(findings, kSum * items + item, sum);
  }
};

// An item is one of `cells`, each a slot times kSheetCells, plus a cell. It copies the first
// planes.
struct GatherCells {
  View<const int32_t> cells;
  ReadPlanes state;
  int planes = 0;
  View<float> values;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    for (int plane = 0; plane < planes; ++plane) {
      Store<L>(values, plane * cells.size() + item, L::Generate([&](int lane) {
                 const int32_t cell = cells[item + lane];
                 return state.values[state.At(cell / kSheetCells, plane, cell % kSheetCells)];
               }));
    }
  }
};

// An item is one of the floats of a list of bricks. A side with no slots has them one after
// another.
struct CopySlots {
  View<const int32_t> from_slots, to_slots;
  int floats = 0;  // Of a brick.
  View<const float> from;
  View<float> to;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    const auto place = [&](const View<const int32_t>& slots) {
      return slots.empty() ? item : int64_t{slots[item / floats]} * floats + item % floats;
    };
    Store<L>(to, place(to_slots), Load<L>(from, place(from_slots)));
  }
};

}  // namespace leeward
