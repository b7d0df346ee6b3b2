// Semi-Lagrangian advection (Stam, 1999), and MacCormack's correction of it (Selle and others,
// 2008).
#pragma once

#include "kernels/grid/interpolate.h"

namespace leeward::gas {

// A scalar's value in a solid cell. It is left out of any blend, so that walls soak nothing up.
inline constexpr float kInSolid = -1;

// One plane of values, which lie on the faces across `axis` or at the centres.
struct Path {
  int axis = grid::kCentres, plane = 0;
  grid::Lattice lattice;
  float dt_s = 0;
  grid::In velocity;

  // The values around where the item's fluid is, `dt_s` times `sign` later.
  template <class L, class T = typename L::Float>
  LW_INLINE grid::Corners<T> Follow(const grid::GridLayout& shape, int64_t item, float sign,
                                    const grid::In& values) const {
    const Vec3<T> point = shape.PlaceOf<L>(item) + Broadcast<T>(lattice.offset) +
                          grid::VectorAt<L>(shape, velocity, axis, item) * T(sign * dt_s);
    grid::Corners<T> corners = grid::CornersAt<L>(shape, lattice, values, plane, point);
    if (axis == grid::kCentres) {
      const T own = Max(Load<L>(values, item + plane * shape.floats), T(0.0f));
      LW_UNROLL
      for (int i = 0; i < 8; ++i)
        corners.at[i] = Select(corners.at[i] < T(kInSolid / 2), own, corners.at[i]);
    }
    return corners;
  }

  // What lies in a solid or outside the grid stays as it is.
  template <class L, class T = typename L::Float>
  LW_INLINE auto Moves(const grid::GridLayout& shape, int64_t item, const T& own) const {
    return (shape.Holds(shape.PlaceOf<L>(item), axis) > T(0.0f)) &
           (own > T(axis == grid::kCentres ? kInSolid / 2 : -1e30f));
  }
};

// `range` gets two planes: the least and the most of what was blended.
struct Advect {
  grid::GridLayout shape;
  Path path;
  grid::In values;
  grid::Out moved, range;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const int64_t at = item + path.plane * shape.floats;
    const T own = Load<L>(values, at);
    const grid::Corners<T> corners = path.Follow<L>(shape, item, -1, values);
    Store<L>(moved, at, Select(path.Moves<L>(shape, item, own), corners.Value(), own));
    if (range.empty()) return;
    Store<L>(range, item, corners.Least());
    Store<L>(range, item + shape.floats, corners.Most());
  }
};

// Carrying the result back shows twice its error. A correction that would leave the range is not
// made, so no value ever passes those that it came from, at any step.
struct Correct {
  grid::GridLayout shape;
  Path path;
  grid::In values, moved, range;
  grid::Out corrected;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const int64_t at = item + path.plane * shape.floats;
    const T own = Load<L>(values, at), least = Load<L>(range, item),
            most = Load<L>(range, item + shape.floats);
    T value = Load<L>(moved, at);
    if (L::Any(least < most)) {
      const T better = value + 0.5f * (own - path.Follow<L>(shape, item, 1, moved).Value());
      value = Select(path.Moves<L>(shape, item, own) & (better > least) & (better < most), better,
                     value);
    }
    Store<L>(corrected, at, value);
  }
};

}  // namespace leeward::gas
