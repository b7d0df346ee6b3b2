// A terrain's solids as triangles, for clients to draw.
#pragma once

#include <cstddef>
#include <set>

#include "leeward/v1/service.pb.h"
#include "server/assets/terrain.h"

namespace leeward {

// Adds no more than `max_bytes` to the response, and 100,000 triangles besides boxes. A solid that
// does not fit is given as its box, and if even the boxes do not fit, the last are left out. With
// `names`, it adds only the solids that have one of them.
void AddSolidMeshes(const Terrain& terrain, size_t max_bytes, v1::GetGeometryResponse& response,
                    const std::set<std::string>* names = nullptr);

}  // namespace leeward
