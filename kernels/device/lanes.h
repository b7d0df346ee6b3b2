// SIMD lanes, on the compiler's vector extensions. Each instruction set's translation unit has its
// own width, hence its own types and symbols.
#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#include "kernels/math/scalar.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

namespace leeward {

#if defined(__AVX512F__)
#define LW_LANES 16
#define LW_X86(operation, ...) _mm512_maskz_##operation##_ps(0xffff, __VA_ARGS__)
#elif defined(__AVX2__)
#define LW_LANES 8
#define LW_X86(operation, ...) _mm256_##operation##_ps(__VA_ARGS__)
#elif defined(__SSE2__)
#define LW_LANES 4
#define LW_X86(operation, ...) _mm_##operation##_ps(__VA_ARGS__)
#else
#define LW_LANES 4
#endif

using NativeFloats = float __attribute__((vector_size(4 * LW_LANES)));
using NativeInts = int32_t __attribute__((vector_size(4 * LW_LANES)));

template <int kLanes>
struct Floats {
  static_assert(kLanes == LW_LANES);
  NativeFloats v;

  Floats() = default;
  LW_INLINE Floats(NativeFloats native) : v(native) {}
  LW_INLINE Floats(float value) : v(value - NativeFloats{}) {}

  LW_INLINE friend Floats operator+(Floats a, Floats b) { return a.v + b.v; }
  LW_INLINE friend Floats operator-(Floats a, Floats b) { return a.v - b.v; }
  LW_INLINE friend Floats operator*(Floats a, Floats b) { return a.v * b.v; }
  LW_INLINE friend Floats operator/(Floats a, Floats b) { return a.v / b.v; }
  LW_INLINE friend Floats operator-(Floats a) { return -a.v; }
  LW_INLINE friend NativeInts operator<(Floats a, Floats b) { return a.v < b.v; }
  LW_INLINE friend NativeInts operator>(Floats a, Floats b) { return a.v > b.v; }

  LW_INLINE friend Floats Select(NativeInts condition, Floats if_true, Floats if_false) {
    return condition ? if_true.v : if_false.v;
  }
  LW_INLINE friend Floats Abs(Floats a) {
    return reinterpret_cast<NativeFloats>(reinterpret_cast<NativeInts>(a.v) & 0x7fffffff);
  }
  // For values that are not negative, and under 2^31.
  LW_INLINE friend Floats Truncate(Floats a) {
    return __builtin_convertvector(__builtin_convertvector(a.v, NativeInts), NativeFloats);
  }
#ifdef LW_X86
  LW_INLINE friend Floats Min(Floats a, Floats b) { return LW_X86(min, a.v, b.v); }
  LW_INLINE friend Floats Max(Floats a, Floats b) { return LW_X86(max, a.v, b.v); }
  LW_INLINE friend Floats Sqrt(Floats a) { return LW_X86(sqrt, a.v); }
#else
  LW_INLINE friend Floats Min(Floats a, Floats b) { return Select(a < b, a, b); }
  LW_INLINE friend Floats Max(Floats a, Floats b) { return Select(a > b, a, b); }
  LW_INLINE friend Floats Sqrt(Floats a) {
    for (int lane = 0; lane < kLanes; ++lane) a.v[lane] = __builtin_sqrtf(a.v[lane]);
    return a;
  }
#endif
};

// The same members as OneLane, and Shift and Transpose.
template <int kLanes>
struct Lanes {
  using Float = Floats<kLanes>;
  using Int = NativeInts;
  static constexpr int kWidth = kLanes;

  template <class Make>
  LW_INLINE static Float Generate(const Make& make) {
    return GenerateLanes<NativeFloats>(make, std::make_integer_sequence<int, kLanes>());
  }
  LW_INLINE static float Lane(const Float& value, int lane) { return value.v[lane]; }
  LW_INLINE static Float Load(const float* from) {
    NativeFloats value;
    std::memcpy(&value, from, sizeof value);
    return value;
  }
  LW_INLINE static void Store(float* to, Float value) {
    using Unaligned = float __attribute__((vector_size(4 * LW_LANES), aligned(4)));
    *reinterpret_cast<Unaligned*>(to) = value.v;
  }
  LW_INLINE static NativeInts HasBit(const uint32_t* from, int bit) {
    NativeInts bits;
    std::memcpy(&bits, from, sizeof bits);
    return (bits & (1 << bit)) != 0;
  }
  LW_INLINE static bool Any(NativeInts condition) {
#if defined(__AVX512F__)
    const auto bits = reinterpret_cast<__m512i>(condition);
    return _mm512_test_epi32_mask(bits, bits) != 0;
#elif defined(LW_X86)
    return LW_X86(movemask, reinterpret_cast<NativeFloats>(condition)) != 0;
#else
    return (condition[0] | condition[1] | condition[2] | condition[3]) != 0;
#endif
  }
  LW_INLINE static Int ToInt(Float value) { return __builtin_convertvector(value.v, Int); }
  LW_INLINE static Float ToFloat(Int value) { return __builtin_convertvector(value, NativeFloats); }
  template <class Make>
  LW_INLINE static Int GenerateInts(const Make& make) {
    return GenerateLanes<Int>(make, std::make_integer_sequence<int, kLanes>());
  }
  LW_INLINE static Int Load(const int32_t* from) {
    Int value;
    std::memcpy(&value, from, sizeof value);
    return value;
  }
  LW_INLINE static void Store(int32_t* to, Int value) {
    using Unaligned = int32_t __attribute__((vector_size(4 * LW_LANES), aligned(4)));
    *reinterpret_cast<Unaligned*>(to) = value;
  }
  struct Index {
    int32_t of[kLanes];
  };
  // Indices are read back from memory, which is quicker than taking them out of a register, and
  // than the processors' own gathers.
  LW_INLINE static Index IndexOf(Int values) {
    Index index;
    std::memcpy(index.of, &values, sizeof values);
    asm("" : "+m"(index));
    return index;
  }
  LW_INLINE static void GatherPairs(const float* from, const Index& index, Float& first,
                                    Float& second) {
    constexpr auto kHalf = std::make_integer_sequence<int, kLanes / 2>();
    Unzip(LoadPairs(from, index.of, kHalf), LoadPairs(from, index.of + kLanes / 2, kHalf), first,
          second, std::make_integer_sequence<int, kLanes>());
  }
  LW_INLINE static void Prefetch(const float* address) { __builtin_prefetch(address, 0, 2); }

  // The lanes form runs of kRun. Each lane takes the value kBy lanes on in its run, or, where that
  // is past the run's end, the value that it wraps to in the same run of `beyond`.
  template <int kBy, int kRun>
  LW_INLINE static Float Shift(Float own, Float beyond) {
    return ShiftLanes<kBy, kRun>(own, beyond, std::make_integer_sequence<int, kLanes>());
  }

  // Lane j of row i changes places with lane i of row j.
  LW_INLINE static void Transpose(Float (&rows)[kLanes]) {
    constexpr auto kAll = std::make_integer_sequence<int, kLanes>();
    LW_UNROLL
    for (int round = 1; round < kLanes; round *= 2) {
      Float zipped[kLanes];
      LW_UNROLL
      for (int i = 0; i < kLanes; i += 2) {
        zipped[i] = Zip<0>(rows[i / 2], rows[(i + kLanes) / 2], kAll);
        zipped[i + 1] = Zip<kLanes / 2>(rows[i / 2], rows[(i + kLanes) / 2], kAll);
      }
      LW_UNROLL
      for (int i = 0; i < kLanes; ++i) rows[i] = zipped[i];
    }
  }

 private:
  template <int... kPair>
  LW_INLINE static Float LoadPairs(const float* from, const int32_t* at,
                                   std::integer_sequence<int, kPair...>) {
    using Pair = double __attribute__((aligned(4), may_alias));
    using Pairs = double __attribute__((vector_size(4 * LW_LANES)));
    return reinterpret_cast<NativeFloats>(
        Pairs{*reinterpret_cast<const Pair*>(from + at[kPair])...});
  }
  template <int... kLane>
  LW_INLINE static void Unzip(Float a, Float b, Float& even, Float& odd,
                              std::integer_sequence<int, kLane...>) {
    even = __builtin_shufflevector(a.v, b.v, (2 * kLane)...);
    odd = __builtin_shufflevector(a.v, b.v, (2 * kLane + 1)...);
  }
  template <int kFirst, int... kLane>
  LW_INLINE static Float Zip(Float a, Float b, std::integer_sequence<int, kLane...>) {
    return __builtin_shufflevector(a.v, b.v, (kFirst + kLane / 2 + kLane % 2 * kLanes)...);
  }
  template <class Native, class Make, int... kLane>
  LW_INLINE static Native GenerateLanes(const Make& make, std::integer_sequence<int, kLane...>) {
    return Native{make(kLane)...};
  }
  template <int kBy, int kRun, int... kLane>
  LW_INLINE static Float ShiftLanes(Float own, Float beyond, std::integer_sequence<int, kLane...>) {
    return __builtin_shufflevector(own.v, beyond.v,
                                   (kLane % kRun + kBy >= kRun ? kLanes + kLane + kBy - kRun
                                    : kLane % kRun + kBy < 0   ? kLanes + kLane + kBy + kRun
                                                               : kLane + kBy)...);
  }
};

}  // namespace leeward
