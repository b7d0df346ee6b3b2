#pragma once

#include "kernels/device/kernel.h"

namespace leeward {

struct EmptyKernel {
  template <class L>
  LW_INLINE void Run(int64_t /*item*/) const {}
};

}  // namespace leeward
