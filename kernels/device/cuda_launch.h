// A kernel's items as CUDA threads.
#pragma once

#include <cuda_runtime.h>

#include "kernels/device/cuda_step.h"

namespace leeward {

// The result is thread 0's. There must be a barrier between two calls.
template <int kThreads>
__device__ __forceinline__ Totals SumOverBlock(Totals own) {
  constexpr unsigned kAll = ~0u;
  __shared__ double warps[kThreads / 32][3];
  // Peaks come from floats, and many kernels have nothing else.
  auto peak = static_cast<float>(own.peak);
  for (int by = 16; by > 0; by /= 2) peak = Max(peak, __shfl_down_sync(kAll, peak, by));
  if (__any_sync(kAll, own.gained != 0 || own.lost != 0)) {
    for (int by = 16; by > 0; by /= 2) {
      own.gained += __shfl_down_sync(kAll, own.gained, by);
      own.lost += __shfl_down_sync(kAll, own.lost, by);
    }
  }
  own.peak = peak;
  if (threadIdx.x % 32 == 0) {
    double* const warp = warps[threadIdx.x / 32];
    warp[0] = own.peak;
    warp[1] = own.gained;
    warp[2] = own.lost;
  }
  __syncthreads();
  if (threadIdx.x == 0) {
#pragma unroll 4
    for (int warp = 1; warp < kThreads / 32; ++warp)
      own.Add(Tally<double>{warps[warp][0], warps[warp][1], warps[warp][2]});
  }
  return own;
}

__device__ __forceinline__ void SumOverGrid(Totals own, CudaReduction& reduction, Totals& result) {
  own = SumOverBlock<kCudaBlock>(own);
  if (gridDim.x > 1) {
    __shared__ bool last;
    if (threadIdx.x == 0) {
      Totals& partial = reduction.partials[blockIdx.x];
      __stcg(&partial.peak, own.peak);
      __stcg(&partial.gained, own.gained);
      __stcg(&partial.lost, own.lost);
      __threadfence();
      // It wraps to 0.
      last = atomicInc(&reduction.arrived, gridDim.x - 1) == gridDim.x - 1;
      __threadfence();
    }
    __syncthreads();
    if (!last) return;
    own = {};
    for (unsigned block = threadIdx.x; block < gridDim.x; block += kCudaBlock) {
      const Totals& partial = reduction.partials[block];
      own.Add(Tally<double>{__ldcg(&partial.peak), __ldcg(&partial.gained), __ldcg(&partial.lost)});
    }
    own = SumOverBlock<kCudaBlock>(own);
  }
  if (threadIdx.x == 0) result = own;
}

template <class Kernel>
inline constexpr bool kSumsInDoubles = requires { Kernel::kSumsInDoubles; };

// A thread has few items, so floats can hold most kernels' sums.
template <class Kernel>
__device__ __forceinline__ Totals RunEvery(const Kernel& kernel, int64_t first, int64_t end,
                                           unsigned stride) {
  using Sum = std::conditional_t<kSumsInDoubles<Kernel>, double, float>;
  Tally<Sum> sum;
#pragma unroll 1
  for (int64_t item = first; item < end; item += stride) {
    if constexpr (kHasTally<Kernel>) {
      const Tally<float> tally = kernel.template Run<OneLane>(item);
      sum = {Max<Sum>(sum.peak, tally.peak), sum.gained + tally.gained, sum.lost + tally.lost};
    } else {
      kernel.template Run<OneLane>(item);
    }
  }
  return {{sum.peak, sum.gained, sum.lost}};
}

// A kernel that works in groups has a block for each.
template <class Kernel>
inline constexpr int kThreadsOf = requires { typename Kernel::Shared; } ? kItemGroup : kCudaBlock;

template <class Kernel>
__global__ void __launch_bounds__(kThreadsOf<Kernel>)
    RunOnThreads(const __grid_constant__ Kernel kernel, const Dispatch dispatch) {
  if (dispatch.stop != nullptr && *dispatch.stop != 0) return;
  const int64_t item = dispatch.begin + int64_t{blockIdx.x} * kThreadsOf<Kernel> + threadIdx.x;
  if constexpr (kHasTally<Kernel>) {
    static_assert(kThreadsOf<Kernel> == kCudaBlock);
    const Totals own = RunEvery(kernel, item, dispatch.end, gridDim.x * kCudaBlock);
    if (dispatch.totals != nullptr)
      SumOverGrid(own, *static_cast<CudaReduction*>(dispatch.reduction), *dispatch.totals);
  } else {
    if (item < dispatch.end) kernel.template Run<OneLane>(item);
    if (item == dispatch.begin && dispatch.totals != nullptr) *dispatch.totals = {};
  }
}

template <class Kernel, Backend kBackend>
int RunKernel(const void* kernel, const Dispatch& dispatch) {
  constexpr int kThreads = kThreadsOf<Kernel>;
  int64_t blocks = (dispatch.end - dispatch.begin + kThreads - 1) / kThreads;
  if (kHasTally<Kernel> && blocks > kMostSummingBlocks) blocks = kMostSummingBlocks;
  RunOnThreads<<<static_cast<unsigned>(blocks), kThreads, 0,
                 static_cast<cudaStream_t>(dispatch.stream)>>>(*static_cast<const Kernel*>(kernel),
                                                               dispatch);
  return cudaGetLastError();
}

template <int kThreads, class... Kernels>
__device__ __forceinline__ void RunStep(const CudaStep& step) {
  Totals own;
  int member = 0;
  ((step.member == member++ ? void(own = RunEvery(*reinterpret_cast<const Kernels*>(&step + 1),
                                                  step.begin + threadIdx.x, step.end, kThreads))
                            : void()),
   ...);
  if (step.totals == nullptr) return;
  own = SumOverBlock<kThreads>(own);
  if (threadIdx.x == 0) *step.totals = own;
}

// Each step is loaded while the one before it runs, so one barrier lies between them.
template <int kThreads, class... Kernels>
__global__ void __launch_bounds__(kThreads) RunInBlock(const char* next, const char* last) {
  constexpr int kWords = kMostBlockStepBytes / 4;
  static_assert(kThreads >= kWords &&
                ((sizeof(CudaStep) + sizeof(Kernels) <= kMostBlockStepBytes) && ...));
  __shared__ CudaStep steps[2][(kMostBlockStepBytes + sizeof(CudaStep) - 1) / sizeof(CudaStep)];
  const auto load = [&] {
    return threadIdx.x < kWords ? reinterpret_cast<const uint32_t*>(next)[threadIdx.x] : 0;
  };
  uint32_t word = load();
  for (int turn = 0; next < last; turn ^= 1) {
    if (threadIdx.x < kWords)
      memcpy(reinterpret_cast<uint32_t*>(steps[turn]) + threadIdx.x, &word, 4);
    __syncthreads();
    const CudaStep& step = steps[turn][0];
    next += step.bytes;
    word = load();
    if (step.stop == nullptr || *step.stop == 0) RunStep<kThreads, Kernels...>(step);
  }
}

template <int kThreads, class... Kernels>
const BlockCode& CodeOfMembers(OneBlock<kThreads, Kernels...> /*block*/) {
  // Past this, a thread's items one after another would take longer than a launch.
  constexpr int kMostItemsPerThread = 8;
  static const KernelCode members[] = {RunKernel<Kernels, Backend::kCuda>...};
  static const BlockCode code{members, kMostItemsPerThread * kThreads,
                              [](const char* first, const char* last, void* stream) -> int {
                                RunInBlock<kThreads, Kernels...>
                                    <<<1, kThreads, 0, static_cast<cudaStream_t>(stream)>>>(first,
                                                                                            last);
                                return cudaGetLastError();
                              }};
  return code;
}

template <class Block>
const BlockCode& CodeOfBlock() {
  return CodeOfMembers(Block());
}

}  // namespace leeward
