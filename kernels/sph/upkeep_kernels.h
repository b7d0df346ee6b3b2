// Which particles go, other than by the sources and drains.
#pragma once

#include "kernels/sph/neighbour_kernels.h"
#include "kernels/sph/smoothing.h"

namespace leeward::sph {

enum Plane {
  // How far it has soaked into the static scene, from 0 to 1. It is under 0 until it has taken a
  // step.
  kSoaked = kPlainPlanes,
  kPressure,  // Over the density, from the last step. The next solve starts from it.
  kPlanes
};

// Marks the new particles, and gives those that have soaked away the key 1.
struct Age {
  int64_t first_new = 0;
  particles::Out particles;
  View<int32_t> keys;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const T soaked =
        Select(IsBefore<L>(item, first_new), particles.LoadNumber<L>(kSoaked, item), T(-1.0f));
    particles.StoreNumber<L>(kSoaked, item, soaked);
    Store<L>(keys, item, soaked > T(1.0f) ? AllInts<L>(1) : Load<L>(keys, item));
  }
};

// A new particle that has no room gets the key 1, since the pressure would fling it out. Of two new
// ones, the first stays. It loses those that it refuses. Those that a sort has removed get 1 too.
struct RefuseCrowded {
  static constexpr float kRoom = 0.93f * kSpacing;

  Sorted sorted;
  particles::In particles;
  View<int32_t> keys;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const auto fresh = particles.LoadNumber<L>(kSoaked, item) < T(0.0f);
    const Vec3<T> at = particles.LoadVector<L>(kPosition, item);
    const typename L::Int own = ItemsFrom<L>(item);
    T refused(0.0f);
    if (L::Any(fresh)) {
      sorted.ForEachNear<L>(at, fresh, [&](const auto& other, const auto& is_one) {
        const typename L::Index index = L::IndexOf(other);
        const Vec3<T> apart = at - particles.GatherVector<L>(kPosition, index);
        const auto first =
            (other < own) |
            (Gather<L>(particles.values, kSoaked * particles.capacity, index) > T(-0.5f));
        refused = Select(is_one & first & (Dot(apart, apart) < T(kRoom * kRoom)), T(1.0f), refused);
      });
    }
    Store<L>(keys, item, IsBefore<L>(item, sorted.count()) ? L::ToInt(refused) : AllInts<L>(1));
    return {.lost = refused};
  }
};

}  // namespace leeward::sph
