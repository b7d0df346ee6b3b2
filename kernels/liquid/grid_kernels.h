// Between the liquid's projection and its particles' move.
#pragma once

#include "kernels/grid/flow_kernels.h"

namespace leeward::liquid {

// Gives each unknown face the mean of the known ones beside it.
struct Extrapolate {
  grid::GridLayout shape;
  grid::In velocity;
  grid::Out next;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const T limit(grid::kUnknown / 2);
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int64_t face = item + axis * shape.floats;
      T value = Load<L>(velocity, face);
      if (L::Any(value > limit)) {
        T sum(0.0f), count(0.0f);
        LW_UNROLL
        for (int side = 0; side < 6; ++side) {
          const T other = Load<L>(velocity, face + (side % 2 * 2 - 1) * shape.Stride(side / 2));
          sum = Select(other < limit, sum + other, sum);
          count = Select(other < limit, count + 1.0f, count);
        }
        count = Select(value > limit, count, T(0.0f));
        if (L::Any(count > T(0.0f))) {
          count = count * shape.Holds(shape.PlaceOf<L>(item), axis);
          value = Select(count > T(0.0f), sum / Max(count, T(1.0f)), value);
        }
      }
      Store<L>(next, face, value);
    }
  }
};

// Particles bunch and thin out, since their velocity is free of divergence only on the grid. So a
// second, rough solve moves them, with no change of velocity, toward their density at rest
// (Kugelstadt and others, 2019). A cell at the surface may only give.
struct PoseSpreading {
  static constexpr float kShare = 0.5f, kMost = 0.25f;
  // Chasing less than this would stir a liquid at rest.
  static constexpr float kSlack = 0.02f;

  grid::GridLayout shape;
  grid::In fill, room;
  grid::Out excess;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const T own = Load<L>(fill, item);
    T over(0.0f);
    if (L::Any(own > T(0.5f))) {
      T least(1.0f);
      LW_UNROLL
      for (int side = 0; side < 6; ++side) {
        const int64_t other = item + (side % 2 * 2 - 1) * shape.Stride(side / 2);
        least = Min(least, Select(Load<L>(room, other) > T(0.1f), Load<L>(fill, other), T(1.0f)));
      }
      over = Clamp(kShare * (own - Clamp(own, T(1 - kSlack), T(1 + kSlack))),
                   Select(least > T(0.5f), T(-kMost), T(0.0f)), T(kMost)) *
             Load<L>(room, item);
    }
    Store<L>(excess, item, over);
  }
};

// Makes the three fields that particles read. Faces that are still unknown fall freely, and shut
// ones slide along their solid.
struct FinishVelocity {
  grid::GridLayout shape;
  float flip = 0, fall = 0, per_dt = 0;
  grid::In extrapolated, fill, open, wall, distances, spreading;
  grid::Out velocity;
  grid::Out
      change;  // It holds the velocity before the step, and gets the new one less `flip` of that.
  grid::Out carrier;  // The velocity, with the spreading.

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const Vec3<T> place = shape.PlaceOf<L>(item);
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int64_t face = item + axis * shape.floats, below = item - shape.Stride(axis);
      const T before = Load<L>(change, face), given = Load<L>(extrapolated, face);
      const auto known = given < T(grid::kUnknown / 2);
      T value = Select(known, given, before - (axis == 2 ? fall : 0.0f)), spread(0.0f);
      if (L::Any(known)) {
        const T share = Load<L>(open, face);
        const T shut = Select(known & (share < T(1e-6f)), T(1.0f), T(0.0f));
        const auto at_edge = (place[axis] < T(1.5f)) | (place[axis] > T(shape.cells[axis] + 0.5f));
        if (L::Any(Select(at_edge, T(0.0f), shut) > T(0.0f)))
          value = value - shut * IntoSolid<L>(axis, item, value);
        value = Select(at_edge & (shut > T(0.0f)), Load<L>(wall, face), value);
        spread = Select(share > T(0.0f), grid::PerGap(Load<L>(fill, item), Load<L>(fill, below)),
                        T(0.0f)) *
                 (Load<L>(spreading, below) - Load<L>(spreading, item));
      }
      Store<L>(velocity, face, value);
      Store<L>(change, face, value - flip * before);
      Store<L>(carrier, face, value + per_dt * Clamp(spread, T(-0.5f), T(0.5f)));
    }
  }

  // This axis's part of the velocity across the nearest solid's surface.
  template <class L, class T>
  LW_INLINE T IntoSolid(int axis, int64_t item, const T& own) const {
    Vec3<T> normal, relative;
    LW_UNROLL
    for (int a = 0; a < 3; ++a) {
      const int on = shape.Stride(a), back = shape.Stride(axis);
      if (a == axis) {
        const int across = shape.Stride((a + 1) % 3) + shape.Stride((a + 2) % 3);
        const auto pair = [&](int64_t node) {
          return Load<L>(distances, node) + Load<L>(distances, node + across);
        };
        normal[a] = 0.25f * (pair(item + on) - pair(item - on));
        relative[a] = own - Load<L>(wall, item + a * shape.floats);
        continue;
      }
      const int third = shape.Stride(3 - a - axis);
      const auto pair = [&](int64_t node) {
        return Load<L>(distances, node) + Load<L>(distances, node + third);
      };
      normal[a] = 0.5f * (pair(item + on) - pair(item));
      T sum(0.0f), count(1e-6f);
      LW_UNROLL
      for (int corner = 0; corner < 4; ++corner) {
        const int64_t face = item + a * shape.floats + corner % 2 * on - corner / 2 * back;
        const T value = Load<L>(extrapolated, face);
        const auto known = value < T(grid::kUnknown / 2);
        sum = Select(known, sum + value - Load<L>(wall, item + a * shape.floats), sum);
        count = Select(known, count + 1.0f, count);
      }
      relative[a] = sum / count;
    }
    normal = Normalized(normal);
    return normal[axis] * Dot(normal, relative);
  }
};

}  // namespace leeward::liquid
