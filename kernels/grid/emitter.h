// What games put into volumes: sources, drains, impulses and colliders.
#pragma once

#include <cstdint>

#include "kernels/geometry/shape.h"

namespace leeward {

// The numbers are those of the contract.
enum class VolumeEmitterKind : int32_t {
  kLiquidSource = 1,
  kGasSource,
  kDrain,
  kImpulse,
  kCollider,
  kMatterSource
};

// Solvers take it in metres and world axes, with P as double, and kernels in cells.
template <class P>
struct VolumeEmitterOf {
  VolumeEmitterKind kind = VolumeEmitterKind::kCollider;
  Vec3<P> centre;
  Shape shape;
  Quaternionf rotation = Quaternionf::Identity();
  Vec3f velocity, spin;  // Of a collider, or of what it emits. The spin is in radians a second.
  float outward = 0;     // A speed away from its centre.
  float smoke = 0, heat_k = 0, fuel = 0;
  uint64_t id = 0;          // The caller's, to know a collider's load by.
  bool teleported = false;  // It has jumped here, and swept nothing on the way.
  float substance = 1;      // Its true volume, over the one that it has been grown to.

  // Negative inside. `offset` is from the centre.
  template <class T>
  LW_INLINE T Distance(const Vec3<T>& offset) const {
    const Quaternion<T> back{T(rotation.w), Broadcast<T>(-rotation.v)};
    return shape.Distance(Rotate(back, offset));
  }
  // Outward.
  template <class T>
  LW_INLINE Vec3<T> NormalAt(const Vec3<T>& offset) const {
    const Quaternion<T> turn{T(rotation.w), Broadcast<T>(rotation.v)};
    return Rotate(turn, shape.NormalAt(Rotate(Conjugate(turn), offset)));
  }
  template <class T>
  LW_INLINE Vec3<T> VelocityAt(const Vec3<T>& offset) const {
    return Broadcast<T>(velocity) + Cross(Broadcast<T>(spin), offset) +
           Normalized(offset) * T(outward);
  }

  float TopSpeed() const { return Length(velocity) + Length(spin) * shape.Reach() + Abs(outward); }
  Bounds bounds() const { return shape.BoundsAt(Cast<double>(centre), rotation); }
  VolumeEmitterOf AtLeast(float width) const {
    VolumeEmitterOf grown = *this;
    grown.shape = shape.AtLeast(width);
    grown.substance = shape.Volume() / Max(grown.shape.Volume(), 1e-20f);
    return grown;
  }
};

using VolumeEmitter = VolumeEmitterOf<double>;
using CellEmitter = VolumeEmitterOf<float>;

inline bool SameCollider(const CellEmitter& a, const CellEmitter& b) {
  return a.id == b.id && a.centre == b.centre && a.shape == b.shape &&
         a.rotation.w == b.rotation.w && a.rotation.v == b.rotation.v && a.velocity == b.velocity &&
         a.spin == b.spin;
}

// What the fluid's pressure does to a collider. The torque is about its centre.
struct ColliderLoad {
  uint64_t id = 0;
  Vec3d force_n, torque_nm;
};

}  // namespace leeward
