// The smoothing kernels. Each reaches one cell, which is two particles' spacings, and integrates
// to 1. Poly6, spiky and the viscosity's are from Müller, Charypar and Gross (2003), and the cubic
// spline from Monaghan (1992).
#pragma once

#include "kernels/math/vector.h"

namespace leeward::sph {

inline constexpr float kPi = 3.14159265f;
inline constexpr float kSpacing = 0.5f;

template <class T>
LW_INLINE T Short(const T& of, const T& r) {
  return Max(of - r, T(0.0f));
}

template <class T>
LW_INLINE T Poly6(const T& r_squared) {
  const T left = Short(T(1.0f), r_squared);
  return 315 / (64 * kPi) * left * left * left;
}

// Of the spiky kernel, 15 (1 − r)³ / π. It pushes hardest where particles are nearest.
template <class T>
LW_INLINE T SpikySlope(const T& r) {
  const T left = Short(T(1.0f), r);
  return -45 / kPi * left * left;
}

// Of the viscosity's kernel, 15 (−r³ / 2 + r² + 1 / 2r − 1) / 2π. It is nowhere negative.
template <class T>
LW_INLINE T ViscosityLaplacian(const T& r) {
  return 45 / kPi * Short(T(1.0f), r);
}

// A pair of kernels: a weight for the density, and a slope for the pressure.
struct Mueller {
  template <class T>
  LW_INLINE static T Weight(const T& r) {
    return Poly6(r * r);
  }
  template <class T>
  LW_INLINE static T Slope(const T& r) {
    return SpikySlope(r);
  }
};

// Its slope is its weight's own, which a solver that predicts the density needs.
struct Cubic {
  template <class T>
  LW_INLINE static T Weight(const T& r) {
    const T outer = Short(T(1.0f), r), inner = Short(T(0.5f), r);
    return 16 / kPi * (outer * outer * outer - 4.0f * inner * inner * inner);
  }
  template <class T>
  LW_INLINE static T Slope(const T& r) {
    const T outer = Short(T(1.0f), r), inner = Short(T(0.5f), r);
    return -48 / kPi * (outer * outer - 4.0f * inner * inner);
  }
};

// What a pair sums to on the lattice that particles are seeded on, which is the state of rest.
struct Lattice {
  float volume = 0;  // Of a particle, such that its density there is 1.
  // A wall stands for the mirror images of the particles beside it. These make one weight and one
  // slope, at an image's distance, into those of the whole layer.
  float wall_weight = 0, wall_slope = 0;

  template <class Pair>
  static Lattice Of() {
    float all = 0, layer = 0, slope = 0;
    for (int i = 0; i < 27; ++i) {
      const Vec3f step = Cast<float>(Vec3i{i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1}) * kSpacing;
      const float r = Length(step);
      all += Pair::Weight(r);
      if (step.z <= 0) continue;
      layer += Pair::Weight(r);
      slope += Pair::Slope(r) * step.z / r;
    }
    // An image moves as fast as its particle, the other way.
    return {1 / all, layer / all / Pair::Weight(kSpacing), 2 * slope / all / Pair::Slope(kSpacing)};
  }
};

}  // namespace leeward::sph
