// Loads `terrain.cover`.
#pragma once

#include "server/assets/placement.h"
#include "server/assets/terrain.h"

namespace leeward {

// Adds it to the terrain and its hash. `placement` and `frame` are those of the terrain's
// heightmap.
absl::Status AddCover(const v1::Cover& description, const Placement& placement,
                      const std::optional<MapFrame>& frame, int64_t max_bytes, Terrain& terrain);

}  // namespace leeward
