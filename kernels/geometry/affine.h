// A linear map and then a move, in doubles.
#pragma once

#include "kernels/geometry/bounds_tree.h"
#include "kernels/math/vector.h"

namespace leeward {

struct Affine {
  // Where the unit vectors and the origin go.
  Vec3d x{1, 0, 0}, y{0, 1, 0}, z{0, 0, 1}, origin{};

  Vec3d Direction(const Vec3d& v) const { return x * v.x + y * v.y + z * v.z; }
  Vec3d operator()(const Vec3d& point) const { return Direction(point) + origin; }
  Bounds operator()(const Bounds& box) const {
    const Vec3d centre = (*this)(box.Centre());
    const Vec3d half = box.HalfSize();
    const Vec3d reach = Magnitudes(x) * half.x + Magnitudes(y) * half.y + Magnitudes(z) * half.z;
    return {centre - reach, centre + reach};
  }
  // `first`, and then this.
  Affine operator*(const Affine& first) const {
    return {Direction(first.x), Direction(first.y), Direction(first.z), (*this)(first.origin)};
  }
  Affine Inverse() const {
    const double determinant = Dot(x, Cross(y, z));
    const Vec3d a = Cross(y, z) / determinant;
    const Vec3d b = Cross(z, x) / determinant;
    const Vec3d c = Cross(x, y) / determinant;
    Affine inverse{{a.x, b.x, c.x}, {a.y, b.y, c.y}, {a.z, b.z, c.z}};
    inverse.origin = -inverse.Direction(origin);
    return inverse;
  }
};

}  // namespace leeward
