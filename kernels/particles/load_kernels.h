// Sums what solids have done to particles or nodes, in a fixed order. Those that push are numbered:
// colliders, or the static scene's solids, from 1 up, and points of cloth from -1 down.
#pragma once

#include "kernels/particles/access.h"
#include "kernels/particles/obstacles.h"

namespace leeward::particles {

// A solid may touch thousands, so its sum is made in this many parts, each with its own key.
inline constexpr int kSolidsParts = kItemGroup;

struct Pushes {
  // The static scene's are taken apart. In a corner it pushes aslant, and each side has its share.
  LW_INLINE bool by_axes() const { return pushers.empty(); }
  LW_INLINE int64_t items() const { return by_axes() ? 3 * stride() : count; }
  LW_INLINE int64_t stride() const { return WholeGroups(count); }

  View<const Quad> changes;  // Of velocity.
  Indices pushers;           // Their numbers, or 0. It is empty if it was the static scene.
  View<const Quad> places;
  int64_t count = 0;
};

// An item is a push, or one axis of it.
struct KeyPushes {
  Pushes pushes;
  Obstacles obstacles;
  int32_t solids = 0;
  int64_t no_key = 0;
  Keys keys;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const int64_t push = item % pushes.stride();
    const Vec3<T> change = LoadQuads<L>(pushes.changes, push).v;
    const auto pushed =
        (Abs(change.x) + Abs(change.y) + Abs(change.z) > T(0.0f)) & IsBefore<L>(push, pushes.count);
    if (!L::Any(pushed)) return leeward::Store<L>(keys, item, AllInts<L>(no_key));
    typename L::Int pusher;
    if (pushes.by_axes()) {
      const Vec3<T> at =
          Select(pushed, LoadQuads<L>(pushes.places, push).v, Broadcast<T>(obstacles.low));
      // A node that lies inside a solid need look no farther.
      const T outside = Clamp(1.0f + obstacles.SceneAt<L>(at).distance, T(0.0f), T(1.0f));
      const Vec3<T> way = Behind(Normalized(change), static_cast<int>(item / pushes.stride()));
      pusher = obstacles.SolidAt<L>(at + Select(pushed, way * outside, Broadcast<T>({})));
    } else {
      pusher = Load<L>(pushes.pushers, push);
    }
    const typename L::Int key =
        pusher > 0 ? (pusher - 1) * kSolidsParts + (ItemsFrom<L>(item) & (kSolidsParts - 1))
                   : solids * kSolidsParts - pusher - 1;
    leeward::Store<L>(keys, item, (pushed & (pusher != 0)) ? key : AllInts<L>(no_key));
  }

  // The way to what pushes along one axis, which leads away from what pushes along the others.
  template <class T>
  LW_INLINE static Vec3<T> Behind(Vec3<T> way, int along) {
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const T most(axis == along ? 0.8f : 0.6f);
      way[axis] = Clamp(way[axis] * (axis == along ? -2.0f : 1.5f), -most, most);
    }
    return way;
  }
};

// An item is a key. `sums` gets the change and the number of pushes, and `moments` a solid's moment
// about the origin.
struct SumPushes {
  Pushes pushes;
  Indices starts, order;
  View<Quad> sums, moments;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const bool turns = item < moments.size();
    Quads<T> sum{Broadcast<T>({}), T(0.0f)}, moment = sum;
    const auto stride = static_cast<int32_t>(pushes.stride());
    const typename L::Int zero = AllInts<L>(0), end = Load<L>(starts, item + 1);
    for (typename L::Int next = Load<L>(starts, item); L::Any(next < end); next += 1) {
      const typename L::Int part = Gather<L>(order, 0, L::IndexOf(next < end ? next : zero));
      const typename L::Int axis = part < stride ? zero : part < 2 * stride ? zero + 1 : zero + 2;
      const typename L::Index at = L::IndexOf(part - axis * stride);
      Vec3<T> change =
          Select(next < end, GatherQuads<L>(pushes.changes, at.of).v, Broadcast<T>({}));
      if (pushes.by_axes()) {
        change = {Select(axis == 0, change.x, T(0.0f)), Select(axis == 1, change.y, T(0.0f)),
                  Select(axis == 2, change.z, T(0.0f))};
      }
      sum = {sum.v + change, sum.w + Select(next < end, T(1.0f), T(0.0f))};
      if (turns) moment.v += Cross(GatherQuads<L>(pushes.places, at.of).v, change);
    }
    StoreQuads<L>(sums, item, sum);
    if (turns) StoreQuads<L>(moments, item, moment);
  }
};

}  // namespace leeward::particles
