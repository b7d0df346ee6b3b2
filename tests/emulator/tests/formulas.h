// Formulas that compile for both the host and the card, so that the host's compiler can say what
// the card's instructions must give. Where the card has an intrinsic, the host has a plain loop.
#pragma once

#include <cuda_runtime_api.h>

#include <cmath>
#include <cstdint>
#include <cstring>

namespace leeward::emulator::testing {

template <class To, class From>
__host__ __device__ To BitsAs(From from) {
  To to{};
  memcpy(&to, &from, sizeof from < sizeof to ? sizeof from : sizeof to);
  return to;
}

// Calls emit(bits) for each result.
template <class T, class Emit>
__host__ __device__ void IntegerFormulas(T a, T b, const Emit& emit) {
  const uint64_t x = +a, y = +b;
  const int count = y % (8 * sizeof(T));
  emit(static_cast<T>(x + y));
  emit(static_cast<T>(x * y - x));
  emit(a < b ? a : b);
  emit(a >= b);
  emit(static_cast<T>(x << count));
  emit(a >> count);
  emit(static_cast<T>((x & ~y) ^ (x >> 3 | y)));
  const T divisor = b == 0 || b == static_cast<T>(-1) ? 3 : b;
  emit(a / divisor);
  emit(a % divisor);
  emit(a / 7);
  emit(BitsAs<uint32_t>(static_cast<float>(a)));
  emit(BitsAs<uint64_t>(static_cast<double>(a)));
}

#ifdef __CUDA_ARCH__
#define LW_EITHER(on_card, on_host) (on_card)
#else
#define LW_EITHER(on_card, on_host) (on_host)
#endif

template <class Holds>
__host__ __device__ uint64_t BitsWhere(int count, const Holds& holds) {
  uint64_t bits = 0;
  for (int bit = 0; bit < count; ++bit) bits |= static_cast<uint64_t>(holds(bit)) << bit;
  return bits;
}

template <class Emit>
__host__ __device__ void BitFormulas(uint64_t x, uint64_t y, const Emit& emit) {
  const auto a = static_cast<uint32_t>(x), b = static_cast<uint32_t>(y);
  const auto c = static_cast<uint32_t>(y >> 32);
  [[maybe_unused]] const uint64_t pair = uint64_t{b} << 32 | a;
  emit(LW_EITHER(__popcll(x), __builtin_popcountll(x)));
  emit(LW_EITHER(__clz(a), a == 0 ? 32 : __builtin_clz(a)));
  emit(LW_EITHER(__ffsll(x), __builtin_ffsll(x)));
  emit(LW_EITHER(__brev(a), BitsWhere(32, [=](int bit) { return a >> (31 - bit) & 1; })));
  emit(LW_EITHER(__byte_perm(a, b, c), BitsWhere(32, [=](int bit) {
                   return pair >> ((c >> bit / 8 * 4 & 7) * 8 + bit % 8) & 1;
                 })));
  emit(LW_EITHER(__funnelshift_l(a, b, c), pair << c % 32 >> 32));
  emit(LW_EITHER(__funnelshift_rc(a, b, c % 40),
                 static_cast<uint32_t>(pair >> (c % 40 < 32 ? c % 40 : 32))));
  emit(LW_EITHER(__umul64hi(x, y), static_cast<uint64_t>(__uint128_t{x} * y >> 64)));
  emit(LW_EITHER(__usad(a, b, c), c + (a < b ? b - a : a - b)));
  emit(static_cast<uint64_t>(((__uint128_t{x} << 64 | y) + __uint128_t{x} * 3) >> 64));
  emit(static_cast<int32_t>(a << 5) >> 20);
  emit(a >> 7 & 0x3ff);
}

// `a` and `b` are under 2^30 in size, and are not denormal.
template <class Emit>
__host__ __device__ void FloatFormulas(float a, float b, const Emit& emit) {
  const auto emit_float = [&](float value) { emit(BitsAs<uint32_t>(value + 0.0f)); };
  const double product = static_cast<double>(a) * b;
  [[maybe_unused]] const auto nearest = static_cast<float>(product);
  emit_float(fmaf(a, b, a));
  emit_float(fminf(a, b));
  emit_float(fmaxf(a, b < 0 ? NAN : b));
  emit_float(copysignf(a, b));
  emit_float(floorf(a));
  emit_float(ceilf(a));
  emit_float(rintf(a));
  emit_float(LW_EITHER(__saturatef(a), fminf(fmaxf(a, 0), 1)));
  emit_float(
      LW_EITHER(__fmul_rd(a, b), nearest > product ? nextafterf(nearest, -INFINITY) : nearest));
  emit_float(LW_EITHER(__double2float_ru(product),
                       nearest < product ? nextafterf(nearest, INFINITY) : nearest));
  emit(static_cast<int32_t>(a));
  emit(static_cast<int64_t>(product));
  emit(LW_EITHER(__float2int_rn(a), static_cast<int32_t>(rintf(a))));
  emit(LW_EITHER(__float2uint_rd(a), a < 0 ? 0 : static_cast<uint32_t>(a)));
  emit(LW_EITHER(__double2int_rz(product),
                 static_cast<int32_t>(fmin(fmax(product, -0x1p31), 0x1p31 - 1))));
  emit(BitsAs<uint64_t>(sqrt(fabs(product)) / 3));
}

template <class Emit>
__host__ __device__ void ExactFormulas(uint64_t x, uint64_t y, const Emit& emit) {
  IntegerFormulas<int8_t>(x, y, emit);
  IntegerFormulas<uint8_t>(x, y, emit);
  IntegerFormulas<int16_t>(x, y, emit);
  IntegerFormulas<uint16_t>(x, y, emit);
  IntegerFormulas<int32_t>(x, y, emit);
  IntegerFormulas<uint32_t>(x, y, emit);
  IntegerFormulas<int64_t>(x, y, emit);
  IntegerFormulas<uint64_t>(x, y, emit);
  BitFormulas(x, y, emit);
  const auto number = [](uint64_t bits) {
    return static_cast<float>(static_cast<int32_t>(bits) >> 2) /
           static_cast<float>(1 << (bits >> 32 & 15) * 2);
  };
  FloatFormulas(number(x), number(y), emit);
}

// The library's functions, whose code calls functions, and reads tables and local memory.
template <class Emit>
__host__ __device__ void LibraryFormulas(float a, const Emit& emit) {
  emit(expf(a));
  emit(logf(fabsf(a) + 2));
  emit(powf(fabsf(a), 1.7f));
  emit(sinf(a * 1e6f));
  emit(atan2f(a, 0.3f));
  emit(cbrtf(a));
  emit(tanhf(a));
  emit(cos(a * 1e12));
  emit(pow(fabs(double{a}), 1.7));
  emit(LW_EITHER(__sinf(a), sinf(a)));
  emit(LW_EITHER(__log2f(fabsf(a) + 2), log2f(fabsf(a) + 2)));
}

}  // namespace leeward::emulator::testing
