// For a launch that adds up one quantity which is nobody's gain or loss, such as an inner product.
#pragma once

#include "kernels/device/kernel.h"

namespace leeward {

// What an item reports.
template <class T>
LW_INLINE Tally<T> Summand(const T& term, const T& peak = T(0.0f)) {
  return {peak, term, T(0.0f)};
}

// Of all the items' terms.
LW_INLINE double SumOf(const Totals& totals) { return totals.gained; }

}  // namespace leeward
