// Vectors to and from the contract's.
#pragma once

#include "kernels/math/vector.h"
#include "leeward/v1/geometry.pb.h"

namespace leeward {

inline void Assign(const Vec3d& from, v1::Vec3& to) {
  to.set_x(from.x);
  to.set_y(from.y);
  to.set_z(from.z);
}

inline Vec3d VectorOf(const v1::Vec3& v) { return {v.x(), v.y(), v.z()}; }

}  // namespace leeward
