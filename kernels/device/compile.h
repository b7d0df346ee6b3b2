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
  // A kernel whose ledger must close to less than their rounding has the member kSumsInDoubles.
  Tally<typename L::Float> sum;
  double gained[L::kWidth] = {}, lost[L::kWidth] = {};
  for (int64_t item = dispatch.begin, end = dispatch.end; item < end; item += L::kWidth) {
    if constexpr (kHasTally<Kernel>) {
      const auto tally = kernel.template Run<L>(item);
      sum.peak = Max(sum.peak, tally.peak);
      if constexpr (!requires { Kernel::kSumsInDoubles; }) {
        sum.gained = sum.gained + tally.gained;
        sum.lost = sum.lost + tally.lost;
      } else if (L::Any(tally.gained + tally.lost > typename L::Float(0.0f))) {
        for (int lane = 0; lane < L::kWidth; ++lane) {
          gained[lane] += L::Lane(tally.gained, lane);
          lost[lane] += L::Lane(tally.lost, lane);
        }
      }
    } else {
      kernel.template Run<L>(item);
    }
  }
  for (int lane = 0; lane < L::kWidth; ++lane) {
    dispatch.totals->Add(Tally<double>{L::Lane(sum.peak, lane),
                                       gained[lane] + L::Lane(sum.gained, lane),
                                       lost[lane] + L::Lane(sum.lost, lane)});
  }
  return 0;
}

}  // namespace leeward

#endif

#define LW_COMPILE_KERNEL(Kernel)                      \
  static_assert(std::is_trivially_copyable_v<Kernel>); \
  template int RunKernel<Kernel, Backend::LW_BACKEND>(const void*, const Dispatch&)
