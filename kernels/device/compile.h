// LW_COMPILE_KERNEL(Kernel) builds a kernel for the back end that LW_BACKEND names. CMake compiles
// each file that uses it once for every back end.
#pragma once

#include <type_traits>

#include "kernels/device/kernel.h"

#ifdef __CUDACC__

#include "kernels/device/cuda_launch.h"

#define LW_COMPILE_BLOCK(Block) template const BlockCode& CodeOfBlock<Block>()

#else

#include "kernels/device/lanes.h"

#define LW_COMPILE_BLOCK(Block) static_assert(std::is_empty_v<Block>)

namespace leeward {

// Flattened, so that no function that other files share is emitted with this file's instructions.
template <class Kernel, Backend kBackend>
[[gnu::flatten]] int RunKernel(const void* erased, const Dispatch& dispatch) {
  using L = std::conditional_t<kBackend == Backend::kScalar, OneLane, Lanes<LW_LANES> >;
  const Kernel kernel = *static_cast<const Kernel*>(erased);
  // The device keeps ranges short and the same at any thread count, so floats can hold these sums.
  Tally<typename L::Float> sum;
  for (int64_t item = dispatch.begin, end = dispatch.end; item < end; item += L::kWidth) {
    if constexpr (kHasTally<Kernel>) {
      const auto tally = kernel.template Run<L>(item);
      sum = {Max(sum.peak, tally.peak), sum.gained + tally.gained, sum.lost + tally.lost};
    } else {
      kernel.template Run<L>(item);
    }
  }
  for (int lane = 0; lane < L::kWidth; ++lane) {
    dispatch.totals->Add(
        Tally<float>{L::Lane(sum.peak, lane), L::Lane(sum.gained, lane), L::Lane(sum.lost, lane)});
  }
  return 0;
}

}  // namespace leeward

#endif

#define LW_COMPILE_KERNEL(Kernel)                      \
  static_assert(std::is_trivially_copyable_v<Kernel>); \
  template int RunKernel<Kernel, Backend::LW_BACKEND>(const void*, const Dispatch&)
