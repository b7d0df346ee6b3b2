// A description's solids, checked, read and placed on its ground.
#pragma once

#include <cstdint>

#include <absl/status/status.h>

#include "server/assets/terrain.h"

namespace leeward {

namespace v1 {
class Solid;
}

// Checks it, and gives the way from its own axes to the world's.
absl::StatusOr<Affine> PlaceSolid(const v1::Solid& description, const Terrain& terrain);

// Fills in the terrain's solids, and adds to its hash and warnings. Its ground must be complete.
absl::Status AddSolids(const v1::Terrain& description, int64_t max_bytes, Terrain& terrain);

}  // namespace leeward
