// The sparse grid, as kernels see it. Blocks of 4³ nodes have slots, and a node's index is its
// block's slot times 64, plus its place in the block, x fastest. A particle's cell is the first of
// the 3³ nodes that it reaches.
#pragma once

#include "kernels/device/quads.h"
#include "kernels/grid/layout.h"
#include "kernels/math/principal.h"
#include "kernels/particles/access.h"

namespace leeward::mpm {

using enum particles::Plane;

enum Plane {
  // The left Cauchy-Green tensor F Fᵀ of its elastic part, less the identity, so that floats keep
  // small strains. An isotropic material needs no more of F.
  kStretch = kAffinePlanes,
  kStress = kStretch + 6,
  kPlastic = kStress + 6,
  // For how long it has stayed near one place, and its way from there, which fades. So neither a
  // tremor nor the slowest creep counts.
  kCalm,
  kDrift,
  kPlanes = kDrift + 3
};

// A particle that has been still for this long is calm.
inline constexpr float kCalmS = 0.5f;

inline constexpr int kBlockSide = 4, kBlockNodes = 64, kReachedNodes = 27;
// All blocks with nothing in them share the first slot, and all that sleep the second. Their nodes
// never move.
enum SharedSlot { kEmptySlot, kSleepingSlot, kSharedSlots };

struct Block {
  Vec3f corner;
  // Of the blocks one on from it, and one back, along the axes whose bits are set: the index of the
  // first node, and the slot.
  int32_t ahead[8] = {}, behind[8] = {};
};

template <class T>
LW_INLINE Vec3<T> CellOf(const Vec3<T>& at) {
  const auto first = [](const T& value) { return Truncate(Max(value - 0.5f, T(0.0f))); };
  return {first(at.x), first(at.y), first(at.z)};
}

template <class T>
LW_INLINE Vec3<T> BlockOf(const Vec3<T>& cell) {
  constexpr float kShare = 1.0f / kBlockSide;
  return {Truncate(cell.x * kShare), Truncate(cell.y * kShare), Truncate(cell.z * kShare)};
}

// Each block has a page, which is its cell in `pages`, a grid with one cell for each.
template <class L, class T = typename L::Float>
LW_INLINE typename L::Int PageOf(const grid::GridLayout& pages, const Vec3<T>& block) {
  return pages.IndexAt<L>(block + Broadcast<T>({1, 1, 1}));
}

template <class L, class T = typename L::Float>
LW_INLINE Vec3<T> PlaceInBlock(int64_t item) {
  const T index = CountFrom<L>(item % kBlockNodes), rows = Truncate(index * 0.25f),
          z = Truncate(rows * 0.25f);
  return {index - 4.0f * rows, rows - 4.0f * z, z};
}

// Calls `visit(node, step, index)` for the 3³ places from `place` on, or with a `sign` of −1, back.
// `firsts` are the indices at which its block and the seven that way start.
template <class L, class Visit>
LW_INLINE void ForEachReached(const typename L::Int (&firsts)[8],
                              const Vec3<typename L::Float>& place, int sign, const Visit& visit) {
  using I = typename L::Int;
  // The index in this block or the next one, of a place that may lie just outside it.
  const auto pick = [&](const I& own, const I& next, const I& at, int stride) -> I {
    return ((at & kBlockSide) != 0 ? next : own) + (at & (kBlockSide - 1)) * stride;
  };
  const I from_x = L::ToInt(place.x), from_y = L::ToInt(place.y), from_z = L::ToInt(place.z);
  for (int z = 0; z < 3; ++z) {
    I layers[4];
    LW_UNROLL
    for (int i = 0; i < 4; ++i) layers[i] = pick(firsts[i], firsts[4 + i], from_z + sign * z, 16);
    for (int y = 0; y < 3; ++y) {
      const I own = pick(layers[0], layers[2], from_y + sign * y, 4),
              next = pick(layers[1], layers[3], from_y + sign * y, 4);
      LW_UNROLL
      for (int x = 0; x < 3; ++x)
        visit(x + 3 * y + 9 * z, Cast<float>(Vec3i{x, y, z}),
              pick(own, next, from_x + sign * x, 1));
    }
  }
}

// The quadratic B-spline, at a node this far from a particle.
template <class T>
LW_INLINE T WeightAt(const T& offset) {
  const T left = Max(1.5f - Abs(offset), T(0.0f));
  return Select(left > T(1.0f), 0.75f - offset * offset, 0.5f * left * left);
}

}  // namespace leeward::mpm
