// What games put into volumes: sources, drains, impulses and colliders.
#pragma once

#include <cstdint>

#include "kernels/graph/bounds_tree.h"
#include "kernels/math/dual_quaternion.h"

namespace leeward {

// The numbers are those of the contract.
enum class BodyKind : int32_t {
  kLiquidSource = 1,
  kGasSource,
  kDrain,
  kImpulse,
  kCollider,
  kMatterSource
};

// All points within `radius` of a turned box: a sphere, a capsule or a box. Solvers take it in
// metres and world axes, with P as double, and kernels in cells.
template <class P>
struct BodyOf {
  BodyKind kind = BodyKind::kCollider;
  Vec3<P> centre;
  Vec3f half_size;
  float radius = 0;
  Quaternionf rotation = Quaternionf::Identity();
  Vec3f velocity, spin;  // Of the body, or of what it emits. The spin is in radians a second.
  float outward = 0;     // A speed away from its centre.
  float smoke = 0, heat_k = 0, fuel = 0;
  uint64_t id = 0;      // The caller's, to know a collider's load by.
  float substance = 1;  // Its true volume, over the one that it has been grown to.

  // Negative inside. `offset` is from the centre.
  template <class T>
  LW_INLINE T Distance(const Vec3<T>& offset) const {
    const Quaternion<T> back{T(rotation.w), Broadcast<T>(-rotation.v)};
    const Vec3<T> own = Rotate(back, offset);
    const Vec3<T> past = Vec3<T>{Abs(own.x), Abs(own.y), Abs(own.z)} - Broadcast<T>(half_size);
    const T zero(0.0f);
    return Length(Vec3<T>{Max(past.x, zero), Max(past.y, zero), Max(past.z, zero)}) +
           Min(Max(past.x, Max(past.y, past.z)), zero) - radius;
  }
  // Outward. Inside the box, only the nearest side counts.
  template <class T>
  LW_INLINE Vec3<T> NormalAt(const Vec3<T>& offset) const {
    const Quaternion<T> turn{T(rotation.w), Broadcast<T>(rotation.v)};
    const Vec3<T> own = Rotate(Conjugate(turn), offset);
    const Vec3<T> past = Vec3<T>{Abs(own.x), Abs(own.y), Abs(own.z)} - Broadcast<T>(half_size);
    const T zero(0.0f), least = Min(Max(past.x, Max(past.y, past.z)) - 1e-6f, zero);
    const auto away = [&](const T& at, const T& by) {
      return Select(at < zero, T(-1.0f), T(1.0f)) * Max(by - least, zero);
    };
    return Rotate(
        turn, Normalized(Vec3<T>{away(own.x, past.x), away(own.y, past.y), away(own.z, past.z)}));
  }
  template <class T>
  LW_INLINE Vec3<T> VelocityAt(const Vec3<T>& offset) const {
    return Broadcast<T>(velocity) + Cross(Broadcast<T>(spin), offset) +
           Normalized(offset) * T(outward);
  }

  float TopSpeed() const {
    return Length(velocity) + Length(spin) * (Length(half_size) + radius) + Abs(outward);
  }
  float LeastWidth() const {
    return 2 * (Min(half_size.x, Min(half_size.y, half_size.z)) + radius);
  }
  float Volume() const {
    const Vec3f& h = half_size;
    return 8 * h.x * h.y * h.z +
           3.14159265f * radius * radius * (2 * (h.x + h.y + h.z) + radius * 4 / 3);
  }
  Bounds bounds() const {
    Vec3d reach{radius, radius, radius};
    for (int axis = 0; axis < 3; ++axis) {
      Vec3f edge;
      edge[axis] = half_size[axis];
      reach += Magnitudes(Cast<double>(Rotate(rotation, edge)));
    }
    return {Cast<double>(centre) - reach, Cast<double>(centre) + reach};
  }
  // Grown along any of its axes on which it is thinner.
  BodyOf AtLeast(float width) const {
    BodyOf grown = *this;
    if (half_size == Vec3f{} || radius > 0) grown.radius = Max(radius, width / 2);
    for (int axis = 0; axis < 3; ++axis)
      grown.half_size[axis] = Max(half_size[axis], width / 2 - grown.radius);
    grown.substance = Volume() / Max(grown.Volume(), 1e-20f);
    return grown;
  }
};

using Body = BodyOf<double>;
using CellBody = BodyOf<float>;

inline bool SameCollider(const CellBody& a, const CellBody& b) {
  return a.id == b.id && a.centre == b.centre && a.half_size == b.half_size &&
         a.radius == b.radius && a.rotation.w == b.rotation.w && a.rotation.v == b.rotation.v &&
         a.velocity == b.velocity && a.spin == b.spin;
}

// What the fluid's pressure does to a collider. The torque is about its centre.
struct BodyLoad {
  uint64_t id = 0;
  Vec3d force_n, torque_nm;
};

}  // namespace leeward
