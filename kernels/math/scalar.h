// Arithmetic that kernels write once. These are the one-value forms; kernels/device/lanes.h has
// the same names for SIMD lanes.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdio>
#include <cstdlib>

#ifdef __CUDACC__
#define LW_INLINE __host__ __device__ __forceinline__
#define LW_UNROLL _Pragma("unroll")
#else
#define LW_INLINE [[gnu::always_inline]] inline
#define LW_UNROLL _Pragma("GCC unroll 16")
#endif

// Checks for our own bugs, in the sanitizer builds.
#if defined(LW_CHECKED) && !defined(__CUDA_ARCH__)
#define LW_ASSERT(condition) \
  ((condition) ? void() : (std::fputs(__FILE__ ": " #condition "\n", stderr), std::abort()))
#else
#define LW_ASSERT(condition) void()
#endif

namespace leeward {

template <std::floating_point T>
LW_INLINE T Select(bool condition, T if_true, T if_false) {
  return condition ? if_true : if_false;
}
template <std::floating_point T>
LW_INLINE T Min(T a, T b) {
  return a < b ? a : b;
}
template <std::floating_point T>
LW_INLINE T Max(T a, T b) {
  return a > b ? a : b;
}
template <std::floating_point T>
LW_INLINE T Abs(T a) {
  return std::fabs(a);
}
template <std::floating_point T>
LW_INLINE T Sqrt(T a) {
  return std::sqrt(a);
}
template <std::floating_point T>
LW_INLINE T Truncate(T a) {
  return std::trunc(a);
}

// NaN becomes `low`.
template <class T>
LW_INLINE T Clamp(T value, T low, T high) {
  return Min(Max(value, low), high);
}

}  // namespace leeward
