// The wind's drag on the particles that it reaches.
#pragma once

#include "kernels/device/quads.h"
#include "kernels/grid/interpolate.h"

namespace leeward::sph {

// A lone particle stands for spray of the largest drops that air leaves whole, which fall this fast
// on Earth (Gunn and Kinzer, 1949).
inline constexpr double kSprayFallMps = 9;

struct Air {
  static constexpr int kSide = 4;

  // The wind at kSide³ points that are evenly spread over a box, x fastest. It is empty if there is
  // no air.
  View<const Quad> winds;
  Vec3f low, per_cell;  // Of that box: its corner, and its steps between points in a cell.
  // Times the square of the air's speed past it, these give the acceleration of spray, and that of
  // a particle in a surface that faces the wind.
  float spray_drag = 0, surface_drag = 0;

  // Outside the box, it is as at the nearest point within it.
  template <class L, class T>
  LW_INLINE Vec3<T> WindAt(const Vec3<T>& at) const {
    Vec3<T> first, share;
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const T steps = Clamp((at[axis] - low[axis]) * per_cell[axis], T(0.0f), T(kSide - 1.001f));
      first[axis] = Truncate(steps);
      share[axis] = steps - first[axis];
    }
    const typename L::Int index =
        L::ToInt(first.x + float{kSide} * (first.y + float{kSide} * first.z));
    Vec3<T> wind = Broadcast<T>({});
    LW_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      const int x = corner & 1, y = corner >> 1 & 1, z = corner >> 2;
      const auto weight = [](int side, const T& of) { return side == 0 ? 1.0f - of : of; };
      wind += GatherQuads<L>(winds, L::IndexOf(index + (x + kSide * (y + kSide * z))).of).v *
              (weight(x, share.x) * weight(y, share.y) * weight(z, share.z));
    }
    return wind;
  }

  // What a step adds to the velocity of one that is that much spray. `facing` is its outward normal
  // if it is in a surface, and shorter within the liquid. Only the side that faces the wind is
  // pressed, as in Newton's law of resistance, so a level pond stays still.
  template <class L, class T>
  LW_INLINE Vec3<T> Drag(const Vec3<T>& at, const Vec3<T>& velocity, const T& spray,
                         const Vec3<T>& facing, float dt_s) const {
    const Vec3<T> passing = WindAt<L>(at) - velocity;
    const T rate = spray * Length(passing) * (spray_drag * dt_s);
    const T onto = Max(-Dot(passing, facing), T(0.0f));
    return passing * (rate / (1.0f + rate)) -
           facing * (onto * Min(onto * (surface_drag * dt_s), T(1.0f)));
  }
};

}  // namespace leeward::sph
