// The neighbour search. Particles are sorted by cell, and a table of buckets stands in for the
// cells, so that no box is needed: each row of cells along x starts at a hashed bucket and runs on
// from there, wrapping at the table's end. A particle's neighbours then lie in nine runs.
#pragma once

#include "kernels/device/quads.h"
#include "kernels/particles/access.h"

namespace leeward::sph {

using enum particles::Plane;

// At rest there are 27, with itself.
inline constexpr int kMostNeighbours = 64;
// Where the particle is that pads lists, and those that pad the last group.
inline constexpr float kNowhere = 1e6f;

struct Buckets {
  static constexpr int kRowStarts = 4096;

  Vec3f low;
  float count = kRowStarts;  // A power of two, and no fewer than that.

  template <class T>
  LW_INLINE Vec3<T> CellOf(const Vec3<T>& at) const {
    const auto cell = [](const T& from) {
      return Truncate(Clamp(from + 2.0f, T(1.0f), T(2000.0f)));
    };
    return {cell(at.x - low.x), cell(at.y - low.y), cell(at.z - low.z)};
  }
  // Rows start at Roberts's evenly spread sequence, so near ones never overlap. Every number here
  // is whole and under 2^24, so none is rounded.
  template <class T>
  LW_INLINE T Of(const Vec3<T>& cell) const {
    const auto wrapped = [](const T& value, float at) {
      return value - Truncate(value * (1 / at)) * at;
    };
    return wrapped(
        wrapped(3091.0f * cell.y + 2335.0f * cell.z, kRowStarts) * (count / kRowStarts) + cell.x,
        count);
  }
};

// Points in the order of their buckets.
struct Sorted {
  Buckets buckets;
  particles::Indices starts;

  LW_INLINE int32_t count() const { return starts[starts.size() - 1]; }

  // Calls `visit(index, is_one)` for each point in the 27 cells around `at`, and for some others.
  template <class L, class T, class Mask, class Visit>
  LW_INLINE void ForEachNear(const Vec3<T>& at, const Mask& wanted, const Visit& visit) const {
    using I = typename L::Int;
    const Vec3<T> cell = buckets.CellOf(at);
    const I zero = AllInts<L>(0);
    const auto all = static_cast<int32_t>(buckets.count), points = count();
    for (int row = 0; row < 9; ++row) {
      const Vec3i step{-1, row % 3 - 1, row / 3 - 1};
      const I first = L::ToInt(buckets.Of(cell + Broadcast<T>(Cast<float>(step))));
      const auto wraps = first + 3 > all;
      const I last = Gather<L>(starts, 0, L::IndexOf(wraps ? first + 3 - all : first + 3));
      const I end = wanted ? (wraps ? last + points : last) : zero;
      for (I next = Gather<L>(starts, 0, L::IndexOf(first)); L::Any(next < end); next += 1)
        visit(next < end ? (next < points ? next : next - points) : zero, next < end);
    }
  }
};

// Each key becomes its particle's bucket. With `culled`, one that is `removed_key` stays so.
struct FindBuckets {
  Buckets buckets;
  bool culled = false;
  particles::In particles;
  View<int32_t> keys;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    const typename L::Int bucket =
        L::ToInt(buckets.Of(buckets.CellOf(particles.LoadVector<L>(kPosition, item))));
    if (!culled) return Store<L>(keys, item, bucket);
    Store<L>(keys, item,
             Load<L>(keys, item) > 0 ? AllInts<L>(static_cast<int32_t>(buckets.count)) : bucket);
  }
};

// The lists of a group's particles are interleaved, and those of one set of lanes are padded to one
// length.
template <class Values>
struct ListsOf {
  // The last row takes what is not kept.
  static constexpr int kGroupEntries = (kMostNeighbours + 1) * kItemGroup;

  Values entries, lengths;

  LW_INLINE static int64_t StartOf(int64_t item) {
    return item / kItemGroup * kGroupEntries + item % kItemGroup;
  }
  // Calls `visit(indices)`, with one index for each lane.
  template <class L, class Visit>
  LW_INLINE void ForEach(int64_t item, const Visit& visit) const {
    const int length = lengths[item];
    for (int row = 0; row < length; ++row)
      visit(entries.At(StartOf(item) + row * kItemGroup, L::kWidth));
  }
};
using Lists = ListsOf<View<const int32_t>>;

// Lists the particles within a cell of each, itself among them.
struct FindNeighbours {
  Sorted sorted;
  View<const Quad> points;
  int32_t nobody = 0;
  ListsOf<View<int32_t>> lists;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const Vec3<T> at = LoadQuads<L>(points, item).v;
    const int64_t start = Lists::StartOf(item);
    typename L::Int used = AllInts<L>(0);
    // Each candidate is written, and the next goes over it unless it is near.
    sorted.ForEachNear<L>(
        at, IsBefore<L>(item, sorted.count()), [&](const auto& other, const auto& is_one) {
          const typename L::Index index = L::IndexOf(other), slot = L::IndexOf(used);
          const Vec3<T> apart = at - GatherQuads<L>(points, index.of).v;
          LW_UNROLL
          for (int lane = 0; lane < L::kWidth; ++lane)
            lists.entries[start + slot.of[lane] + lane] = index.of[lane];
          const auto kept =
              is_one & (Dot(apart, apart) < T(1.0f)) & (used < kMostNeighbours * kItemGroup);
          used = kept ? used + kItemGroup : used;
        });
    const typename L::Index ends = L::IndexOf(used);
    int32_t longest = 0;
    for (int lane = 0; lane < L::kWidth; ++lane)
      longest = ends.of[lane] > longest ? ends.of[lane] : longest;
    for (int lane = 0; lane < L::kWidth; ++lane) {
      for (int slot = ends.of[lane]; slot < longest; slot += kItemGroup)
        lists.entries[start + slot + lane] = nobody;
    }
    Store<L>(lists.lengths, item, AllInts<L>(longest / kItemGroup));
  }
};

}  // namespace leeward::sph
