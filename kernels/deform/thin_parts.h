// Keeps the parts of a mesh that are thinner than the cubes which fill it.
#pragma once

#include <vector>

#include "kernels/geometry/triangle_mesh.h"

namespace leeward::deform {

struct Cubes {
  Vec3d origin_m, step_m;
  Vec3i counts;

  int size() const { return counts.x * counts.y * counts.z; }
  Vec3i PlaceOf(int index) const {
    return {index % counts.x, index / counts.x % counts.y, index / counts.x / counts.y};
  }
  // -1 outside.
  int IndexOf(const Vec3i& at) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (at[axis] < 0 || at[axis] >= counts[axis]) return -1;
    }
    return at.x + counts.x * (at.y + counts.y * at.z);
  }
  // From a place in cubes.
  Vec3d PointAt(const Vec3d& at) const {
    return origin_m + Vec3d{at.x * step_m.x, at.y * step_m.y, at.z * step_m.z};
  }
};

// Also takes the cubes that hold surface which is far from all that are taken, and then the fewest
// that the surface runs through to join them all by faces.
void TakeThinParts(const TriangleMesh& mesh, const Cubes& cubes, std::vector<bool>& taken);

}  // namespace leeward::deform
