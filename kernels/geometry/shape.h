// The simple shapes. Everything that places one, in any layer or in the library, asks this file.
#pragma once

#include <optional>

#include "kernels/geometry/bounds_tree.h"
#include "kernels/math/dual_quaternion.h"

namespace leeward {

// Checkpoints store these numbers. A rounded box is all within `radius` of ± half_size: a box, a
// sphere or a capsule.
enum class BasicShapeKind : int32_t { kRoundedBox, kCone };

// Centred on its own origin. A capsule and a cone lie along its own z, and a cone widens upward.
template <class Real>
struct BasicShape {
  using Kind = BasicShapeKind;

  Vec3<Real> half_size;
  Real radius = 0;
  Kind kind = Kind::kRoundedBox;

  static BasicShape Sphere(Real radius) { return {{}, radius}; }
  static BasicShape Box(const Vec3<Real>& size) { return {size / Real{2}}; }
  // The length is between the centres of its ends.
  static BasicShape Capsule(Real radius, Real length) { return {{0, 0, length / 2}, radius}; }
  static BasicShape Cone(Real radius, Real length) {
    return {{0, 0, length / 2}, radius, Kind::kCone};
  }

  // From a v1::Shape, unchecked. Nothing if that has no kind.
  template <class Message>
  static std::optional<BasicShape> From(const Message& given) {
    const auto f = [](double value) { return static_cast<Real>(value); };
    const auto& size = given.box().size_m();
    if (given.has_sphere()) return Sphere(f(given.sphere().radius_m()));
    if (given.has_box()) return Box({f(size.x()), f(size.y()), f(size.z())});
    if (given.has_cone()) return Cone(f(given.cone().radius_m()), f(given.cone().length_m()));
    if (!given.has_capsule()) return std::nullopt;
    return Capsule(f(given.capsule().radius_m()), f(given.capsule().length_m()));
  }
  template <class Message>
  void AssignTo(Message& message) const {
    const auto assign_long = [&](auto* round) {
      round->set_radius_m(radius);
      round->set_length_m(2 * half_size.z);
    };
    if (kind == Kind::kCone) return assign_long(message.mutable_cone());
    if (half_size == Vec3<Real>{}) return message.mutable_sphere()->set_radius_m(radius);
    if (radius > 0) return assign_long(message.mutable_capsule());
    auto& size = *message.mutable_box()->mutable_size_m();
    size.set_x(2 * half_size.x);
    size.set_y(2 * half_size.y);
    size.set_z(2 * half_size.z);
  }

  // Negative inside. Outside a cone's rim and tip it errs on the short side.
  template <class T>
  LW_INLINE T Distance(const Vec3<T>& own) const {
    const T zero(0.0f);
    if (kind == Kind::kCone) return Max(PastSlant(own), Abs(own.z) - half_size.z);
    const Vec3<T> past = PastSides(own);
    return Length(Vec3<T>{Max(past.x, zero), Max(past.y, zero), Max(past.z, zero)}) +
           Min(Max(past.x, Max(past.y, past.z)), zero) - radius;
  }
  // Outward. Inside, only the nearest side counts.
  template <class T>
  LW_INLINE Vec3<T> NormalAt(const Vec3<T>& own) const {
    const T zero(0.0f);
    const auto sign = [&](const T& at) { return Select(at < zero, T(-1.0f), T(1.0f)); };
    if (kind == Kind::kCone) {
      const Vec3<T> out = Normalized(Vec3<T>{own.x, own.y, zero}) * T(2 * half_size.z);
      return Select(PastSlant(own) > Abs(own.z) - half_size.z,
                    Normalized(Vec3<T>{out.x, out.y, T(-radius)}),
                    Vec3<T>{zero, zero, sign(own.z)});
    }
    const Vec3<T> past = PastSides(own);
    const T least = Min(Max(past.x, Max(past.y, past.z)) - 1e-6f, zero);
    const auto away = [&](const T& at, const T& by) { return sign(at) * Max(by - least, zero); };
    return Normalized(Vec3<T>{away(own.x, past.x), away(own.y, past.y), away(own.z, past.z)});
  }

  // Half the sides of the box around it.
  Vec3<Real> HalfExtents() const {
    return half_size + Vec3<Real>{radius, radius, kind == Kind::kCone ? 0 : radius};
  }
  // How far its farthest point is from its origin.
  Real Reach() const {
    return kind == Kind::kCone ? std::hypot(radius, half_size.z) : Length(half_size) + radius;
  }
  Real LeastWidth() const {
    const Vec3<Real> half = HalfExtents();
    return 2 * Min(half.x, Min(half.y, half.z));
  }
  Real GreatestWidth() const {
    const Vec3<Real> half = HalfExtents();
    return 2 * Max(half.x, Max(half.y, half.z));
  }
  Real Volume() const {
    const Vec3<Real>& h = half_size;
    const Real disc = 3.14159265f * radius * radius;
    if (kind == Kind::kCone) return disc * 2 * h.z / 3;
    return 8 * h.x * h.y * h.z + disc * (2 * (h.x + h.y + h.z) + radius * 4 / 3);
  }
  // Of its shadow, for a unit direction in its own axes. A cone's is exact along and across it.
  float AreaSeenAlong(const Vec3f& way) const {
    const Vec3f& h = half_size;
    const float disc = 3.14159265f * radius * radius;
    const float side = 2 * radius * h.z * std::hypot(way.x, way.y);
    if (kind == Kind::kCone) return disc * Abs(way.z) + side;
    return 4 * (h.y * h.z * Abs(way.x) + h.x * h.z * Abs(way.y) + h.x * h.y * Abs(way.z)) +
           2 * side + disc;
  }
  Bounds BoundsAt(const Vec3d& centre, const Quaternionf& rotation) const {
    const bool cone = kind == Kind::kCone;
    Vec3d reach = cone ? Vec3d{} : Vec3d{radius, radius, radius};
    for (int axis = 0; axis < 3; ++axis) {
      Vec3f edge;
      edge[axis] = (cone ? HalfExtents() : half_size)[axis];
      reach += Magnitudes(Cast<double>(Rotate(rotation, edge)));
    }
    return {centre - reach, centre + reach};
  }

  BasicShape Scaled(Real by) const { return {half_size * by, radius * by, kind}; }
  // Grown along any of its axes on which it is thinner.
  BasicShape AtLeast(Real width) const {
    if (kind == Kind::kCone) return Cone(Max(radius, width), 2 * Max(half_size.z, width));
    BasicShape grown = *this;
    if (half_size == Vec3<Real>{} || radius > 0) grown.radius = Max(radius, width / 2);
    for (int axis = 0; axis < 3; ++axis)
      grown.half_size[axis] = Max(half_size[axis], width / 2 - grown.radius);
    return grown;
  }

  friend bool operator==(const BasicShape&, const BasicShape&) = default;

 private:
  template <class T>
  LW_INLINE Vec3<T> PastSides(const Vec3<T>& own) const {
    return {Abs(own.x) - half_size.x, Abs(own.y) - half_size.y, Abs(own.z) - half_size.z};
  }
  template <class T>
  LW_INLINE T PastSlant(const Vec3<T>& own) const {
    const Real length = 2 * half_size.z, slant = Sqrt(radius * radius + length * length);
    return Sqrt(own.x * own.x + own.y * own.y) * (length / slant) -
           (own.z + half_size.z) * (radius / slant);
  }
};

using Shape = BasicShape<float>;

}  // namespace leeward
