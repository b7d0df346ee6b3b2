// How particles lie against one collider.
#pragma once

#include "kernels/grid/emitter.h"
#include "kernels/particles/access.h"

namespace leeward::particles {

template <class T>
struct Overlap {
  // Particles farther than this from the collider, in cells, are all alike.
  static constexpr float kFarthest = 64;

  T nearness{};  // Of the nearest or deepest particle: how much nearer it is than that.
  T covered{};   // How many are inside.
  T brinking{};  // How many could be pushed out of the box.

  static Overlap Of(const Totals& totals) { return {totals.peak, totals.gained, totals.lost}; }
  LW_INLINE operator Tally<T>() const { return {nearness, covered, brinking}; }
  // Negative if one is inside.
  float gap() const { return static_cast<float>(kFarthest - nearness); }
};

struct MeasureOverlap {
  CellEmitter collider;
  // A particle is on the brink if it is this near to the collider, and outside this box.
  float reach = 0;
  Vec3f safe_low, safe_high;
  Indices kept;  // Store::kept().
  In particles;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const T zero(0.0f), one(1.0f), farthest(Overlap<T>::kFarthest);
    const Vec3<T> at = particles.LoadVector<L>(kPosition, item);
    const T distance = Select(IsBefore<L>(item, kept.empty() ? particles.count : kept[0]),
                              collider.Distance(at - Broadcast<T>(collider.centre)), farthest);
    T margin = one;
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      margin = Min(margin, Min(at[axis] - safe_low[axis], safe_high[axis] - at[axis]));
    return Overlap<T>{Max(farthest - distance, zero), Select(distance < zero, one, zero),
                      Select((distance < Min(T(reach), farthest)) & (margin < zero), one, zero)};
  }
};

}  // namespace leeward::particles
