// Sums what movers have done to particles or nodes, in a fixed order. Movers are numbered:
// colliders from 1 up, and points of cloth from -1 down.
#pragma once

#include "kernels/device/quads.h"
#include "kernels/grid/emitter.h"
#include "kernels/particles/access.h"

namespace leeward::particles {

// A collider may touch thousands, so its sum is made in this many parts, each with its own key.
inline constexpr int kCollidersParts = kItemGroup;

struct Pushes {
  View<const Quad> changes;  // Of velocity.
  View<const Quad> movers;   // The fourth number is the mover's, or 0.
  View<const Quad> places;
  int64_t count = 0;
};

struct KeyPushes {
  Pushes pushes;
  int32_t colliders = 0;
  int64_t no_key = 0;
  Keys keys;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const Vec3<T> change = LoadQuads<L>(pushes.changes, item).v;
    const T size = Abs(change.x) + Abs(change.y) + Abs(change.z);
    const typename L::Int mover =
        L::ToInt(Select(size > T(0.0f), LoadQuads<L>(pushes.movers, item).w, T(0.0f)));
    const typename L::Int key =
        mover > 0 ? (mover - 1) * kCollidersParts + (ItemsFrom<L>(item) & (kCollidersParts - 1))
                  : colliders * kCollidersParts - mover - 1;
    leeward::Store<L>(keys, item, mover != 0 ? key : AllInts<L>(no_key));
  }
};

// An item is a key. `sums` gets the change and the number of pushes, and `moments` a collider's
// moment about its centre.
struct SumPushes {
  Pushes pushes;
  View<const CellEmitter> colliders;
  Indices starts, order;
  View<Quad> sums, moments;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const int64_t collider = item / kCollidersParts;
    const bool turns = collider < colliders.size();
    Quads<T> sum{Broadcast<T>({}), T(0.0f)}, moment = sum;
    const typename L::Int end = Load<L>(starts, item + 1);
    for (typename L::Int next = Load<L>(starts, item); L::Any(next < end); next += 1) {
      const typename L::Index at =
          L::IndexOf(Gather<L>(order, 0, L::IndexOf(next < end ? next : AllInts<L>(0))));
      const Vec3<T> change =
          Select(next < end, GatherQuads<L>(pushes.changes, at.of).v, Broadcast<T>({}));
      sum = {sum.v + change, sum.w + Select(next < end, T(1.0f), T(0.0f))};
      if (!turns) continue;
      moment.v +=
          Cross(GatherQuads<L>(pushes.places, at.of).v - Broadcast<T>(colliders[collider].centre),
                change);
    }
    StoreQuads<L>(sums, item, sum);
    if (turns) StoreQuads<L>(moments, item, moment);
  }
};

}  // namespace leeward::particles
