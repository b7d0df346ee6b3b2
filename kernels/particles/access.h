// How kernels reach particles: planes of `capacity` floats each.
#pragma once

#include "kernels/device/kernel.h"
#include "kernels/math/vector.h"

namespace leeward::particles {

inline constexpr int kParticlesPerCell = 8;

// The planes that solvers start with, in cells and seconds. APIC and MPM add the gradient of each
// component of the velocity.
enum Plane { kPosition = 0, kVelocity = 3, kAffine = 6, kPlainPlanes = 6, kAffinePlanes = 15 };

template <class Values>
struct Planes {
  Values values;
  int64_t capacity = 0;
  int64_t count = 0;

  template <class L>
  LW_INLINE typename L::Float LoadNumber(int plane, int64_t item) const {
    return Load<L>(values, plane * capacity + item);
  }
  template <class L>
  LW_INLINE void StoreNumber(int plane, int64_t item, const typename L::Float& value) const {
    Store<L>(values, plane * capacity + item, value);
  }
  template <class L>
  LW_INLINE Vec3<typename L::Float> GatherVector(int plane, const typename L::Index& index) const {
    const int64_t at = plane * capacity;
    return {Gather<L>(values, at, index), Gather<L>(values, at + capacity, index),
            Gather<L>(values, at + 2 * capacity, index)};
  }
  template <class L>
  LW_INLINE Vec3<typename L::Float> LoadVector(int plane, int64_t item) const {
    const int64_t at = plane * capacity + item;
    return {Load<L>(values, at), Load<L>(values, at + capacity),
            Load<L>(values, at + 2 * capacity)};
  }
  template <class L>
  LW_INLINE void StoreVector(int plane, int64_t item, const Vec3<typename L::Float>& v) const {
    const int64_t at = plane * capacity + item;
    Store<L>(values, at, v.x);
    Store<L>(values, at + capacity, v.y);
    Store<L>(values, at + 2 * capacity, v.z);
  }
  // The last group of items is not full.
  template <class L>
  LW_INLINE auto Exists(int64_t item) const {
    return IsBefore<L>(item, count);
  }
};

// What a move tallies.
template <class T>
struct Speeds {
  T fastest{}, squares{};  // The second is a sum.

  static Speeds Of(const Totals& totals) { return {totals.peak, totals.gained}; }
  LW_INLINE operator Tally<T>() const { return {fastest, squares}; }
};

using Keys = View<int32_t>;
using Indices = View<const int32_t>;

using In = Planes<View<const float>>;
using Out = Planes<View<float>>;

// Item i of `to` becomes particle `order[i * stride]` of `from`. Past its count, or the number that
// were kept, it is zeros.
struct Reorder {
  int planes = 0;
  float stride = 1;
  Indices order, kept;
  In from;
  Out to;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const auto exists = IsBefore<L>(item, to.count < kept[0] ? to.count : kept[0]);
    if (!L::Any(exists)) {
      for (int plane = 0; plane < planes; ++plane) to.StoreNumber<L>(plane, item, T(0.0f));
      return;
    }
    const auto spread = [&] {
      const T rank = Select(exists, L::ToFloat(ItemsFrom<L>(item)) * stride, T(0.0f));
      return Gather<L>(order, 0, L::IndexOf(L::ToInt(rank)));
    };
    const typename L::Int source = stride == 1 ? Load<L>(order, item) : spread();
    const typename L::Index index = L::IndexOf(exists ? source : AllInts<L>(0));
    for (int plane = 0; plane < planes; ++plane) {
      Store<L>(to.values, plane * to.capacity + item,
               Select(exists, Gather<L>(from.values, plane * from.capacity, index), T(0.0f)));
    }
  }
};

}  // namespace leeward::particles
