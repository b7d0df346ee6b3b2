// The principal values of a symmetric tensor, and the logarithms that strains are measured in. None
// of it branches, so it runs in SIMD lanes.
#pragma once

#include "kernels/math/vector.h"

namespace leeward {

// Its diagonal, and for each axis the entry that joins the other two.
template <class T>
struct Tensor {
  Vec3<T> on, off;

  LW_INLINE Vec3<T> Row(int axis) const {
    return axis == 0   ? Vec3<T>{on.x, off.z, off.y}
           : axis == 1 ? Vec3<T>{off.z, on.y, off.x}
                       : Vec3<T>{off.y, off.x, on.z};
  }
  // Adds `by` times a aᵀ.
  LW_INLINE void AddOuter(const Vec3<T>& a, const T& by) {
    const Vec3<T> b = a * by;
    on += Vec3<T>{a.x * b.x, a.y * b.y, a.z * b.z};
    off += Vec3<T>{a.y * b.z, a.x * b.z, a.x * b.y};
  }
};

template <class T>
struct Principal {
  Vec3<T> values;
  Vec3<T> axes[3];

  // By Jacobi's rotations. Three sweeps leave about 1e-6 of it off the diagonal.
  LW_INLINE static Principal Of(Tensor<T> m) {
    Principal out{{}, {Broadcast<T>({1, 0, 0}), Broadcast<T>({0, 1, 0}), Broadcast<T>({0, 0, 1})}};
    for (int sweep = 0; sweep < 3; ++sweep) {
      LW_UNROLL
      for (int r = 0; r < 3; ++r) {
        const int p = (r + 1) % 3, q = (r + 2) % 3;
        const T gap = m.on[q] - m.on[p], twice = 2.0f * m.off[r];
        const T tangent = Select(gap < T(0.0f), -twice, twice) /
                          (Abs(gap) + Sqrt(gap * gap + twice * twice) + 1e-18f);
        const T cosine = 1.0f / Sqrt(1.0f + tangent * tangent), sine = tangent * cosine;
        const T with_p = m.off[q], with_q = m.off[p];
        m.on[p] = m.on[p] - tangent * m.off[r];
        m.on[q] = m.on[q] + tangent * m.off[r];
        m.off[r] = 0.0f;
        m.off[q] = cosine * with_p - sine * with_q;
        m.off[p] = sine * with_p + cosine * with_q;
        const Vec3<T> first = out.axes[p];
        out.axes[p] = first * cosine - out.axes[q] * sine;
        out.axes[q] = first * sine + out.axes[q] * cosine;
      }
    }
    out.values = m.on;
    return out;
  }

  // Adds the tensor that has these values along its axes.
  LW_INLINE void AddTo(Tensor<T>& sum, const Vec3<T>& along) const {
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) sum.AddOuter(axes[axis], along[axis]);
  }
};

// log(1 + x), for 1 + x from 1/20 to 20. It is 8 atanh z, with z from the fourth root.
template <class T>
LW_INLINE T Log1p(const T& x) {
  const T root = Sqrt(1.0f + x), fourth = Sqrt(root) + 1.0f;
  const T z = x / ((root + 1.0f) * fourth * fourth), square = z * z;
  return 8.0f * z *
         (1.0f + square * (1.0f / 3 + square * (0.2f + square * (1.0f / 7 + square * 0.124f))));
}

// exp(x) − 1, for x from −3 to 3. It is a series for x / 16, squared four times.
template <class T>
LW_INLINE T Expm1(const T& x) {
  const T part = x * (1.0f / 16);
  T less_one =
      part * (1.0f + part * (0.5f + part * (1.0f / 6 + part * (1.0f / 24 + part * (1.0f / 120)))));
  LW_UNROLL
  for (int squaring = 0; squaring < 4; ++squaring) less_one = less_one * (2.0f + less_one);
  return less_one;
}

}  // namespace leeward
