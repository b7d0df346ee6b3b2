// Quaternions and dual quaternions. Blending follows Kavan, Collins, Žára and O'Sullivan,
// "Geometric skinning with approximate dual quaternion blending" (2008).
#pragma once

#include "kernels/math/vector.h"

namespace leeward {

template <class T>
struct Quaternion {
  T w{};
  Vec3<T> v;

  LW_INLINE static Quaternion Identity() { return {T(1.0f), {}}; }

  // The unit quaternion with this vector part and w >= 0.
  LW_INLINE static Quaternion FromVectorPart(const Vec3<T>& v) {
    return {Sqrt(Max(T(1.0f) - Dot(v, v), T(0.0f))), v};
  }

  LW_INLINE friend Quaternion operator+(const Quaternion& a, const Quaternion& b) {
    return {a.w + b.w, a.v + b.v};
  }
  LW_INLINE friend Quaternion operator*(const Quaternion& a, const T& s) {
    return {a.w * s, a.v * s};
  }
  LW_INLINE friend Quaternion operator*(const Quaternion& a, const Quaternion& b) {
    return {a.w * b.w - Dot(a.v, b.v), a.w * b.v + b.w * a.v + Cross(a.v, b.v)};
  }
  // The product with the pure quaternion (0, p).
  LW_INLINE friend Quaternion operator*(const Vec3<T>& p, const Quaternion& b) {
    return {-Dot(p, b.v), b.w * p + Cross(p, b.v)};
  }
};

using Quaternionf = Quaternion<float>;

template <class T>
LW_INLINE T Dot(const Quaternion<T>& a, const Quaternion<T>& b) {
  return a.w * b.w + Dot(a.v, b.v);
}

template <class T>
LW_INLINE Quaternion<T> Conjugate(const Quaternion<T>& q) {
  return {q.w, -q.v};
}

// q p q*, for a unit q.
template <class T>
LW_INLINE Vec3<T> Rotate(const Quaternion<T>& q, const Vec3<T>& p) {
  const Vec3<T> twice = T(2.0f) * Cross(q.v, p);
  return p + q.w * twice + Cross(q.v, twice);
}

inline Quaternionf FromAxisAngle(const Vec3f& axis, float radians) {
  return {std::cos(radians / 2), Normalized(axis) * std::sin(radians / 2)};
}

using Quaterniond = Quaternion<double>;
inline constexpr double kRadiansADegree = 0.017453292519943295;

// A turn is an axis, with radians as its length.
inline Quaterniond FromTurn(const Vec3d& turn) {
  return {std::cos(Length(turn) / 2), Normalized(turn) * std::sin(Length(turn) / 2)};
}
inline Vec3d TurnOf(const Quaterniond& q) {
  return Normalized(q.v) * (2 * std::atan2(Length(q.v), q.w));
}

// real + ε dual. A unit one rotates by `real`, then translates.
template <class T>
struct DualQuaternion {
  Quaternion<T> real, dual;

  LW_INLINE static DualQuaternion Identity() { return {Quaternion<T>::Identity(), {}}; }

  LW_INLINE static DualQuaternion From(const Quaternion<T>& rotation, const Vec3<T>& translation) {
    return {rotation, (T(0.5f) * translation) * rotation};
  }

  LW_INLINE friend DualQuaternion operator+(const DualQuaternion& a, const DualQuaternion& b) {
    return {a.real + b.real, a.dual + b.dual};
  }
  LW_INLINE friend DualQuaternion operator*(const DualQuaternion& a, const T& s) {
    return {a.real * s, a.dual * s};
  }
  // Composition: b first, then a.
  LW_INLINE friend DualQuaternion operator*(const DualQuaternion& a, const DualQuaternion& b) {
    return {a.real * b.real, a.real * b.dual + a.dual * b.real};
  }
};

using DualQuaternionf = DualQuaternion<float>;

// The vector part of 2 dual real* / |real|². It needs no normalising first.
template <class T>
LW_INLINE Vec3<T> Translation(const DualQuaternion<T>& a) {
  return (a.dual * Conjugate(a.real)).v * (T(2.0f) / Dot(a.real, a.real));
}

// The nearest unit dual quaternion.
template <class T>
LW_INLINE DualQuaternion<T> Normalized(const DualQuaternion<T>& a) {
  return DualQuaternion<T>::From(a.real * (T(1.0f) / Sqrt(Dot(a.real, a.real))), Translation(a));
}

template <class T>
LW_INLINE Vec3<T> Transform(const DualQuaternion<T>& unit, const Vec3<T>& point) {
  return Rotate(unit.real, point) + Translation(unit);
}

// Dual quaternion linear blending (DLB), with every term on the first one's hemisphere.
template <class T>
LW_INLINE DualQuaternion<T> Blend(const DualQuaternion<T>* terms, const T* weights, int count) {
  DualQuaternion<T> sum;
  for (int i = 0; i < count; ++i) {
    const auto opposed = Dot(terms[i].real, terms[0].real) < T(0.0f);
    sum = sum + terms[i] * Select(opposed, -weights[i], weights[i]);
  }
  return Normalized(sum);
}

}  // namespace leeward
