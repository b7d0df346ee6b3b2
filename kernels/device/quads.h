// Records of four floats, one for each lane. Where items name their particles by index, a lane
// reads its whole particle in one load, and shuffles do the rest.
#pragma once

#include <utility>

#include "kernels/device/kernel.h"
#include "kernels/math/vector.h"

namespace leeward {

struct alignas(16) Quad {
  Vec3f v;
  float w = 0;
};

template <class T>
struct Quads {
  Vec3<T> v;
  T w;
};

#ifndef __CUDACC__
namespace quads {

using Four = float __attribute__((vector_size(16), may_alias));

// In each run of four lanes, two of `a` and two of `b`, as the pattern picks them from eight.
template <int k0, int k1, int k2, int k3, class V, int... kLane>
LW_INLINE V Pick(V a, V b, std::integer_sequence<int, kLane...>) {
  constexpr int kFrom[] = {k0, k1, k2, k3}, kWidth = sizeof...(kLane);
  return __builtin_shufflevector(
      a, b, (kLane / 4 * 4 + kFrom[kLane % 4] % 4 + kFrom[kLane % 4] / 4 * kWidth)...);
}

// Of each run of four lanes.
template <class V>
LW_INLINE void Transpose(V& a, V& b, V& c, V& d) {
  constexpr auto kAll = std::make_integer_sequence<int, sizeof(V) / 4>();
  const V ab_low = Pick<0, 4, 1, 5>(a, b, kAll), ab_high = Pick<2, 6, 3, 7>(a, b, kAll);
  const V cd_low = Pick<0, 4, 1, 5>(c, d, kAll), cd_high = Pick<2, 6, 3, 7>(c, d, kAll);
  a = Pick<0, 1, 4, 5>(ab_low, cd_low, kAll);
  b = Pick<2, 3, 6, 7>(ab_low, cd_low, kAll);
  c = Pick<0, 1, 4, 5>(ab_high, cd_high, kAll);
  d = Pick<2, 3, 6, 7>(ab_high, cd_high, kAll);
}

template <class V, int... kLane>
LW_INLINE auto Join(V low, V high, std::integer_sequence<int, kLane...>) {
  return __builtin_shufflevector(low, high, kLane...);
}

// The records of lanes `first`, `first + 4` and so on, side by side.
template <int kWidth, class At>
LW_INLINE auto Row(int first, const At& at) {
  if constexpr (kWidth == 4) {
    return Four(*reinterpret_cast<const Four*>(at(first)));
  } else {
    return Join(Row<kWidth / 2>(first, at), Row<kWidth / 2>(first + kWidth / 2, at),
                std::make_integer_sequence<int, kWidth>());
  }
}

template <class V, class At, int... kRun>
LW_INLINE void PutRow(V row, int first, const At& at, std::integer_sequence<int, kRun...>) {
  ((*reinterpret_cast<Four*>(at(first + 4 * kRun)) =
        __builtin_shufflevector(row, row, 4 * kRun, 4 * kRun + 1, 4 * kRun + 2, 4 * kRun + 3)),
   ...);
}

}  // namespace quads
#endif

// Lane i has the record at `at(i)`.
template <class L, class At>
LW_INLINE Quads<typename L::Float> ReadQuads(const At& at) {
  if constexpr (L::kWidth == 1) {
    const Quad quad = *at(0);
    return {quad.v, quad.w};
  } else {
#ifndef __CUDACC__
    auto x = quads::Row<L::kWidth>(0, at), y = quads::Row<L::kWidth>(1, at);
    auto z = quads::Row<L::kWidth>(2, at), w = quads::Row<L::kWidth>(3, at);
    quads::Transpose(x, y, z, w);
    return {{x, y, z}, w};
#endif
  }
}

template <class L, class At>
LW_INLINE void WriteQuads(const Quads<typename L::Float>& values, const At& at) {
  if constexpr (L::kWidth == 1) {
    *at(0) = {values.v, values.w};
  } else {
#ifndef __CUDACC__
    decltype(values.w.v) rows[] = {values.v.x.v, values.v.y.v, values.v.z.v, values.w.v};
    quads::Transpose(rows[0], rows[1], rows[2], rows[3]);
    LW_UNROLL
    for (int row = 0; row < 4; ++row)
      quads::PutRow(rows[row], row, at, std::make_integer_sequence<int, L::kWidth / 4>());
#endif
  }
}

template <class L, class Q>
LW_INLINE Quads<typename L::Float> LoadQuads(const View<Q>& view, int64_t first) {
  return ReadQuads<L>([&](int lane) { return view.At(first + lane, 1); });
}
template <class L>
LW_INLINE void StoreQuads(const View<Quad>& view, int64_t first,
                          const Quads<typename L::Float>& values) {
  WriteQuads<L>(values, [&](int lane) { return view.At(first + lane, 1); });
}

// `indices` has one for each lane.
template <class L, class Q>
LW_INLINE Quads<typename L::Float> GatherQuads(const View<Q>& view, const int32_t* indices) {
  return ReadQuads<L>([&](int lane) { return view.At(indices[lane], 1); });
}
template <class L>
LW_INLINE void ScatterQuads(const View<Quad>& view, const int32_t* indices,
                            const Quads<typename L::Float>& values) {
  WriteQuads<L>(values, [&](int lane) { return view.At(indices[lane], 1); });
}

}  // namespace leeward
