// Ways to read values that lie close together, which are quicker than a gather of each.
#pragma once

#include <cstring>

#include "kernels/device/quads.h"

namespace leeward {

#ifndef __CUDACC__
namespace runs {

using Four = float __attribute__((vector_size(16)));
using Eight = float __attribute__((vector_size(32)));

// As quads::Row, from any place.
template <int kWidth>
LW_INLINE auto Row(const float* from, const int32_t* index) {
  if constexpr (kWidth == 4) {
    using Unaligned = float __attribute__((vector_size(16), aligned(4), may_alias));
    return Four(*reinterpret_cast<const Unaligned*>(from + *index));
  } else {
    return quads::Join(Row<kWidth / 2>(from, index), Row<kWidth / 2>(from, index + kWidth / 2),
                       std::make_integer_sequence<int, kWidth>());
  }
}

}  // namespace runs
#endif

// Each lane reads four values in a row, from its own index past `base`.
template <class L, class T>
LW_INLINE void GatherFours(const View<const float>& view, int64_t base,
                           const typename L::Index& index, T (&values)[4]) {
  for (int lane = 0; lane < L::kWidth; ++lane) view.At(base + index.of[lane], 4);
  if constexpr (L::kWidth == 1) {
    LW_UNROLL
    for (int i = 0; i < 4; ++i) values[i] = view[base + index.of[0] + i];
  } else {
#ifndef __CUDACC__
    LW_UNROLL
    for (int i = 0; i < 4; ++i) values[i] = runs::Row<L::kWidth>(view.At(base, 0), index.of + i);
    quads::Transpose(values[0].v, values[1].v, values[2].v, values[3].v);
#endif
  }
}

// Whether Permute is one instruction. SSE2 has none for it, and one lane needs none.
template <class L>
inline constexpr bool kPermutes = L::kWidth >= 8;

// Half of the lanes' values from `low` on, and then as many from `high` on.
template <class L>
LW_INLINE typename L::Float LoadHalves(const View<const float>& view, int64_t low, int64_t high) {
#ifndef __CUDACC__
  constexpr int kHalf = L::kWidth / 2;
  std::conditional_t<kHalf == 4, runs::Four, runs::Eight> first, second;
  std::memcpy(&first, view.At(low, kHalf), sizeof first);
  std::memcpy(&second, view.At(high, kHalf), sizeof second);
  return quads::Join(first, second, std::make_integer_sequence<int, L::kWidth>());
#endif
}

// Each lane takes the value of the lane that it names. The numbers wrap around.
template <class L, class T>
LW_INLINE T Permute(const T& values, const typename L::Int& from) {
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
  return __builtin_shuffle(values.v, from);
#else
  return L::Generate([&](int lane) { return L::Lane(values, from[lane] & (L::kWidth - 1)); });
#endif
}

// A gather, for indices that mostly lie just after the first lane's. The view must have a value for
// each lane from there on.
template <class L>
LW_INLINE typename L::Float GatherNear(const View<const float>& view,
                                       const typename L::Int& index) {
  if constexpr (kPermutes<L>) {
    const typename L::Int step = index - index[0];
    if (!L::Any((step & -L::kWidth) != 0)) return Permute<L>(Load<L>(view, index[0]), step);
  }
  return Gather<L>(view, 0, L::IndexOf(index));
}

}  // namespace leeward
