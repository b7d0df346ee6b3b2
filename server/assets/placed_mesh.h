// A mesh file's triangles with z up, at an instance's scale.
#pragma once

#include "leeward/v1/terrain.pb.h"
#include "server/assets/terrain.h"

namespace leeward {

// A mirrored one still faces outward.
absl::StatusOr<Triangles> ReadScaledMesh(const std::string& path, const std::vector<double>& scale,
                                         v1::Solid::Up up, int64_t max_bytes);

uint64_t HashOf(const Triangles& mesh);

}  // namespace leeward
