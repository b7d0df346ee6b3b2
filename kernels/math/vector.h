// Small vectors, of floats, doubles, integers or SIMD lanes.
#pragma once

#include "kernels/math/scalar.h"

namespace leeward {

struct Vec2d {
  double x = 0, y = 0;
};

template <class T>
struct Vec3 {
  T x{}, y{}, z{};

  LW_INLINE T& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  LW_INLINE const T& operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }

  LW_INLINE friend Vec3 operator+(const Vec3& a, const Vec3& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  LW_INLINE friend Vec3 operator-(const Vec3& a, const Vec3& b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
  }
  LW_INLINE friend Vec3 operator-(const Vec3& a) { return {-a.x, -a.y, -a.z}; }
  LW_INLINE friend Vec3 operator*(const Vec3& a, const T& s) { return {a.x * s, a.y * s, a.z * s}; }
  LW_INLINE friend Vec3 operator*(const T& s, const Vec3& a) { return a * s; }
  LW_INLINE friend Vec3 operator/(const Vec3& a, const T& s) { return {a.x / s, a.y / s, a.z / s}; }
  LW_INLINE Vec3& operator+=(const Vec3& b) { return *this = *this + b; }
  LW_INLINE Vec3& operator-=(const Vec3& b) { return *this = *this - b; }
  LW_INLINE friend bool operator==(const Vec3& a, const Vec3& b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
  }
};

using Vec3f = Vec3<float>;
using Vec3d = Vec3<double>;
using Vec3i = Vec3<int>;

template <class To, class From>
LW_INLINE Vec3<To> Cast(const Vec3<From>& v) {
  return {static_cast<To>(v.x), static_cast<To>(v.y), static_cast<To>(v.z)};
}

template <class T>
LW_INLINE T Dot(const Vec3<T>& a, const Vec3<T>& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <class T>
LW_INLINE Vec3<T> Cross(const Vec3<T>& a, const Vec3<T>& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

template <class T>
LW_INLINE T Length(const Vec3<T>& v) {
  return Sqrt(Dot(v, v));
}

// `v` in every lane.
template <class T>
LW_INLINE Vec3<T> Broadcast(const Vec3f& v) {
  return {T(v.x), T(v.y), T(v.z)};
}

template <class Condition, class T>
LW_INLINE Vec3<T> Select(const Condition& condition, const Vec3<T>& a, const Vec3<T>& b) {
  return {Select(condition, a.x, b.x), Select(condition, a.y, b.y), Select(condition, a.z, b.z)};
}

// Zero stays zero.
template <class T>
LW_INLINE Vec3<T> Normalized(const Vec3<T>& v) {
  return v * (T(1.0f) / Max(Length(v), T(1e-18f)));
}

template <std::floating_point T>
bool IsFinite(const Vec3<T>& v) {
  return std::isfinite(v.x) && std::isfinite(v.y) && std::isfinite(v.z);
}

}  // namespace leeward
