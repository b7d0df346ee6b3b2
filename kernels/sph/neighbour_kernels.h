// The neighbour search. Particles are sorted by cell, and a table of buckets stands in for the
// cells, so that no box is needed: each row of cells along x starts at a hashed bucket and runs on
// from there, wrapping at the table's end. A particle's neighbours then lie in nine runs.
#pragma once

#include <bit>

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

  // Calls `visit(first, end)` for each of the nine runs that hold the 27 cells around `at`, and
  // some others. Where a run wraps, it counts on past the last point.
  template <class L, class T, class Mask, class Visit>
  LW_INLINE void ForEachRun(const Vec3<T>& at, const Mask& wanted, const Visit& visit) const {
    using I = typename L::Int;
    const Vec3<T> cell = buckets.CellOf(at);
    const auto all = static_cast<int32_t>(buckets.count), points = count();
    for (int row = 0; row < 9; ++row) {
      const Vec3i step{-1, row % 3 - 1, row / 3 - 1};
      const I first = L::ToInt(buckets.Of(cell + Broadcast<T>(Cast<float>(step))));
      const auto wraps = first + 3 > all;
      const I last = Gather<L>(starts, 0, L::IndexOf(wraps ? first + 3 - all : first + 3));
      visit(Gather<L>(starts, 0, L::IndexOf(first)),
            wanted ? (wraps ? last + points : last) : AllInts<L>(0));
    }
  }

  // Calls `visit(index, is_one)` for each point of those runs.
  template <class L, class T, class Mask, class Visit>
  LW_INLINE void ForEachNear(const Vec3<T>& at, const Mask& wanted, const Visit& visit) const {
    using I = typename L::Int;
    const int32_t points = count();
    ForEachRun<L>(at, wanted, [&](I next, const I& end) {
      for (; L::Any(next < end); next += 1)
        visit(next < end ? (next < points ? next : next - points) : AllInts<L>(0), next < end);
    });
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
    for (int row = 0; row < length; ++row) {
      PrefetchNext<L>(item, row);
      visit(entries.At(StartOf(item) + row * kItemGroup, L::kWidth));
    }
  }
  // That row of the next group, of which there is always one. The lists outgrow the caches, and
  // each is too short for a processor to see the pattern.
  template <class L>
  LW_INLINE void PrefetchNext(int64_t item, int row) const {
    L::Prefetch(reinterpret_cast<const float*>(
        entries.At(StartOf(item) + kGroupEntries + row * kItemGroup, L::kWidth)));
  }
};
using Lists = ListsOf<View<const int32_t>>;

// Lists the particles within a cell of each, itself among them.
//
// The lanes' particles lie side by side, so their runs mostly overlap. All lanes therefore test one
// candidate at a time, which needs no gather, and note the near ones of a window as bits.
struct FindNeighbours {
  static constexpr int32_t kWindow = 31, kAllBits = INT32_MAX;

  Sorted sorted;
  View<const Quad> points;
  int32_t nobody = 0;
  ListsOf<View<int32_t>> lists;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using I = typename L::Int;
    const Vec3<typename L::Float> at = LoadQuads<L>(points, item).v;
    const int64_t start = Lists::StartOf(item);
    const int32_t count = sorted.count();
    const I zero = AllInts<L>(0);
    I used = zero;
    sorted.ForEachRun<L>(at, IsBefore<L>(item, count), [&](I next, const I& end) {
      while (L::Any(next < end)) {
        const int32_t first = -Greatest<L>(next < end ? -next : AllInts<L>(-kAllBits));
        const int32_t wrapped = first < count ? first : first - count;
        const int32_t room = count - wrapped < kWindow ? count - wrapped : kWindow;
        // Each lane's own part of the window.
        const auto inside = (next < end) & (next < first + room);
        const I from = inside ? next - first : zero;
        const I to = inside ? (end < first + room ? end - first : AllInts<L>(room)) : zero;
        const I own = AllInts<L>(kAllBits) >> (kWindow - to) >> from << from;
        Append<L>(start, wrapped, own & NearBits<L>(at, wrapped, Greatest<L>(to)), used);
        next += to - from;
      }
    });
    const typename L::Index ends = L::IndexOf(used);
    const int32_t longest = Greatest<L>(used);
    for (int lane = 0; lane < L::kWidth; ++lane) {
      for (int slot = ends.of[lane]; slot < longest; slot += kItemGroup)
        lists.entries[start + slot + lane] = nobody;
    }
    for (int row = 0; row < longest / kItemGroup; ++row) lists.PrefetchNext<L>(item, row);
    Store<L>(lists.lengths, item, AllInts<L>(longest / kItemGroup));
  }

  template <class L>
  LW_INLINE static int32_t Greatest(const typename L::Int& values) {
    const typename L::Index each = L::IndexOf(values);
    int32_t most = INT32_MIN;
    for (const int32_t value : each.of) most = value > most ? value : most;
    return most;
  }

  // Bit i says whether point `first + i` is near.
  template <class L, class T>
  LW_INLINE typename L::Int NearBits(const Vec3<T>& at, int32_t first, int32_t count) const {
    typename L::Int bits = AllInts<L>(0), bit = AllInts<L>(1);
    for (int64_t other = first; other < first + count; ++other, bit <<= 1) {
      const Vec3<T> apart = at - Broadcast<T>(points[other].v);
      bits = Dot(apart, apart) < T(1.0f) ? bits | bit : bits;
    }
    return bits;
  }

  // A lane that has no bit left, or no room, writes past its list's end.
  template <class L>
  LW_INLINE void Append(int64_t start, int32_t first, typename L::Int bits,
                        typename L::Int& used) const {
    using I = typename L::Int;
    while (L::Any(bits > 0)) {
      const I lowest = bits & -bits;
      // A power of two's exponent is the number of its bit.
      const I other = (std::bit_cast<I>(L::ToFloat(lowest)) >> 23) + (first - 127);
      const typename L::Index index = L::IndexOf(other), slot = L::IndexOf(used);
      LW_UNROLL
      for (int lane = 0; lane < L::kWidth; ++lane)
        lists.entries[start + slot.of[lane] + lane] = index.of[lane];
      const auto kept = (bits > 0) & (used < kMostNeighbours * kItemGroup);
      used = kept ? used + kItemGroup : used;
      bits -= lowest;
    }
  }
};

}  // namespace leeward::sph
