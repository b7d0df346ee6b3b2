// A description's solids, checked, read and placed on its ground.
#pragma once

#include <cstdint>

#include <absl/status/status.h>

#include "server/assets/terrain.h"

namespace leeward {

namespace v1 {
class Solid;
}

inline constexpr int kMaxSolids = 100'000;

// Checks it, and gives the way from its own axes to the world's.
absl::StatusOr<Affine> PlaceSolid(const v1::Solid& description, const Terrain& terrain);

struct MadeSolid {
  Solid solid;
  uint64_t digest = 0;  // Of all but its name.
  int64_t bytes = 0;
};
// A mesh that is null is read from its file, which may take up to `max_bytes`.
absl::StatusOr<MadeSolid> MakeSolid(const v1::Solid& description, const Terrain& terrain,
                                    std::shared_ptr<const TriangleMesh> mesh, int64_t max_bytes);

// Fills in the terrain's solids, and adds to its hash and warnings. Its ground must be complete.
absl::Status AddSolids(const v1::Terrain& description, int64_t max_bytes, Terrain& terrain);

}  // namespace leeward
