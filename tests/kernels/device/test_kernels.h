// Kernels whose results are easy to know.
#pragma once

#include "kernels/device/kernel.h"

namespace leeward::testing {

// Each value becomes its neighbour's, plus a number. It tallies the greatest, their sum, and a one
// for each.
struct ShiftAndAdd {
  float add = 0;
  View<const float> from;
  View<float> to;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    const typename L::Float value = Load<L>(from, (item + kItemGroup) % from.size()) + add;
    Store<L>(to, item, value);
    return {value, value, typename L::Float(1.0f)};
  }
};

// One item, which stops a loop once the greatest value has reached a limit.
struct StopAt {
  double limit = 0;
  View<const Totals> totals;
  View<int32_t> stop;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    if (item == 0) stop[0] = totals[0].peak >= limit ? 1 : 0;
  }
};

using TestBlock = OneBlock<128, ShiftAndAdd, StopAt>;

}  // namespace leeward::testing
