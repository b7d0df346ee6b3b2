// The second side that a modelling program gives a sheet, so that it is drawn from behind.
#pragma once

#include <span>
#include <vector>

#include "kernels/geometry/triangle_mesh.h"

namespace leeward {

// For each triangle, whether it is of a smooth patch that lies against an earlier one and faces the
// other way, or of the rim between the two. They may be a fiftieth of the mesh's size apart, up to
// 5 cm, and be cut into other triangles. `welded` is Weld's.
std::vector<bool> FindBackFaces(const Triangles& mesh, std::span<const uint32_t> welded);

}  // namespace leeward
