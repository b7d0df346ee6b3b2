// The point of a triangle that is nearest to another.
#pragma once

#include <array>

#include "kernels/math/vector.h"

namespace leeward {

inline Vec3d NearestOn(const std::array<Vec3d, 3>& corners, const Vec3d& point) {
  const Vec3d normal = Normalized(Cross(corners[1] - corners[0], corners[2] - corners[0]));
  bool inside = normal != Vec3d{};
  Vec3d nearest = corners[0];
  for (int edge = 0; edge < 3; ++edge) {
    const Vec3d &from = corners[edge], along = corners[(edge + 1) % 3] - from;
    inside &= Dot(Cross(along, point - from), normal) >= 0;
    const Vec3d on = from + along * Clamp(Dot(point - from, along) / Dot(along, along), 0.0, 1.0);
    if (Dot(on - point, on - point) < Dot(nearest - point, nearest - point)) nearest = on;
  }
  return inside ? point - normal * Dot(point - corners[0], normal) : nearest;
}

}  // namespace leeward
