// What bodies and hulls share: how water resists them, and the implicit step that this gives.
#pragma once

#include "kernels/bodies/loads.h"

namespace leeward {

inline constexpr double kFreshKgm3 = 1000, kSeaKgm3 = 1025;
// A floating body also loses energy to the waves that it makes, in proportion to its speed. This is
// the speed at which that equals its drag.
inline constexpr double kHeaveDampingMps = 2;

inline double DensityOf(const WaterPoint& water) {
  return water.kind == WaterKind::kSea ? kSeaKgm3 : kFreshKgm3;
}

inline Vec3d Squares(const Vec3d& v) { return {v.x * v.x, v.y * v.y, v.z * v.z}; }

// How fast the load falls as the body speeds up along, and about, each of its own axes.
struct Resistance {
  void Add(const Vec3d& own_m, const Vec3d& normal, double per_mps) {
    linear += Squares(normal) * per_mps;
    angular += Squares(Cross(own_m, normal)) * per_mps;
  }

  // What to add to the net load, in the body's axes, for a step of backward Euler along each. A
  // net force N gives the speed Δv for which m Δv / dt = N - k Δv - c Δv², so only the share
  // m Δv / (N dt) of it acts. The spread is the mean square distance of its mass along each axis.
  Wrench ImplicitChange(const Wrench& net, double mass_kg, const Vec3d& spread_m2,
                        double dt_s) const {
    Wrench change;
    for (int axis = 0; axis < 3; ++axis) {
      const double b = mass_kg / dt_s + linear[axis];
      const double root = std::sqrt(b * b + 4 * quadratic[axis] * Length(net.force_n));
      change.force_n[axis] = net.force_n[axis] * (2 * mass_kg / dt_s / (b + root) - 1);
      const double inertia = mass_kg * (spread_m2[(axis + 1) % 3] + spread_m2[(axis + 2) % 3]);
      const double slowing = dt_s * angular[axis];
      if (slowing > 0)
        change.torque_nm[axis] = -net.torque_nm[axis] * slowing / (inertia + slowing);
    }
    return change;
  }

  Vec3d linear, angular;
  Vec3d quadratic;  // Newtons for each (m/s)².
};

}  // namespace leeward
