// Work that a group of threads shares: a warp on a GPU, and one thread's vectorised loops on the
// host. It is for a job with many short stages, such as quantising a tile.
//
// A kernel that works so names a type `Shared`, for what its group's threads all see, and each
// kItemGroup of its items is one job. Every thread makes the same calls, and each call ends in a
// barrier. Whatever is written must be written inside one.
#pragma once

#include "kernels/device/kernel.h"

namespace leeward {

// But for ForEach's, a `count` is a multiple of kItemGroup.
struct HostGroup {
  static constexpr bool kIsOneThread = true;

  // No visit may read what another writes.
  template <class Visit>
  LW_INLINE static void ForEach(int count, const Visit& visit) {
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC ivdep
#endif
    for (int index = 0; index < count; ++index) visit(index);
  }
  template <class Work>
  LW_INLINE static void Once(const Work& work) {
    work();
  }
  // How many of the visits return true.
  template <class Visit>
  LW_INLINE static int Count(int count, const Visit& visit) {
    int found = 0;
    ForEach(count, [&](int index) { found += visit(index) ? 1 : 0; });
    return found;
  }
  template <class Visit>
  LW_INLINE static auto Sum(int count, const Visit& visit) {
    constexpr int kParts = 16;
    decltype(visit(0)) parts[kParts]{}, sum{};
    for (int first = 0; first < count; first += kParts) {
#ifndef __CUDACC__
#pragma GCC unroll 1
#endif
      for (int part = 0; part < kParts; ++part) parts[part] += visit(first + part);
    }
    for (const auto part : parts) sum += part;
    return sum;
  }
  // Calls `put(index, place)` for each index that it `keeps`, with the number kept before it.
  // Returns how many are.
  template <class Keeps, class Put>
  LW_INLINE static int Compact(int count, const Keeps& keeps, const Put& put) {
    int kept = 0;
    for (int index = 0; index < count; ++index) {
      if (keeps(index)) put(index, kept++);
    }
    return kept;
  }
};

#ifdef __CUDA_ARCH__

// The same members. It is a whole block.
struct WarpGroup {
  static constexpr bool kIsOneThread = false;
  static constexpr unsigned kAll = ~0u;

  template <class Visit>
  __device__ __forceinline__ static void ForEach(int count, const Visit& visit) {
    for (int index = threadIdx.x; index < count; index += kItemGroup) visit(index);
    __syncthreads();
  }
  template <class Work>
  __device__ __forceinline__ static void Once(const Work& work) {
    ForEach(1, [&](int) { work(); });
  }
  template <class Visit>
  __device__ __forceinline__ static int Count(int count, const Visit& visit) {
    return Sum(count, [&](int index) { return visit(index) ? 1 : 0; });
  }
  template <class Visit>
  __device__ __forceinline__ static auto Sum(int count, const Visit& visit) {
    decltype(visit(0)) sum{};
    ForEach(count, [&](int index) { sum += visit(index); });
    for (int by = kItemGroup / 2; by > 0; by /= 2) sum += __shfl_xor_sync(kAll, sum, by);
    return sum;
  }
  template <class Keeps, class Put>
  __device__ __forceinline__ static int Compact(int count, const Keeps& keeps, const Put& put) {
    int kept = 0;
    ForEach(count, [&](int index) {
      const bool keep = keeps(index);
      const unsigned all = __ballot_sync(kAll, keep);
      if (keep) put(index, kept + __popc(all & ((1u << threadIdx.x) - 1)));
      kept += __popc(all);
    });
    return kept;
  }
};

#endif

// From such a kernel's Run. It calls `kernel.Work(group, job, shared)`.
template <class Kernel>
LW_INLINE void WorkInGroup(const Kernel& kernel, int64_t item) {
#ifdef __CUDA_ARCH__
  __shared__ typename Kernel::Shared shared;
  kernel.Work(WarpGroup(), item / kItemGroup, shared);
#else
  if (item % kItemGroup != 0) return;
  typename Kernel::Shared shared;
  kernel.Work(HostGroup(), item / kItemGroup, shared);
#endif
}

}  // namespace leeward
