// Joins the vertices that a mesh file repeats along its seams.
#pragma once

#include <span>
#include <vector>

#include "kernels/geometry/bounds_tree.h"

namespace leeward {

// There must be a point.
Bounds BoundsOf(std::span<const Vec3d> points);

// For each vertex, the first one that is at its place, to a millionth of the mesh's size.
std::vector<uint32_t> Weld(std::span<const Vec3d> vertices);

}  // namespace leeward
