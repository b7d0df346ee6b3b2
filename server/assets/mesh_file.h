// The triangles of mesh files, in each file's own axes and units.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "kernels/geometry/triangle_mesh.h"

namespace leeward {

inline constexpr int64_t kMaxMeshFileBytes = 256 << 20;

// Each reader gives at least one triangle, with finite vertices and any UVs, and refuses a mesh
// that would need more memory than `max_bytes` to read or to make into a TriangleMesh.
absl::StatusOr<Triangles> ReadMeshFile(const std::filesystem::path& path, int64_t max_bytes);
absl::StatusOr<Triangles> ParseObj(std::string bytes, int64_t max_bytes);
// As text or as GLB. Other files are read only from within `folder`, and not at all if it is empty.
absl::StatusOr<Triangles> ParseGltf(std::string_view bytes, const std::filesystem::path& folder,
                                    int64_t max_bytes);

bool IsGltf(const std::filesystem::path& path);
// The memory that a TriangleMesh of these keeps.
int64_t MeshBytes(const Triangles& triangles);

// For the readers.
inline constexpr Vec2d kNoUv{NAN, NAN};
absl::Status CheckMeshMemory(double needed_bytes, int64_t max_bytes);
absl::Status CheckMeshSize(size_t vertices, size_t triangles, int64_t max_bytes);
absl::Status CheckVertex(const Vec3d& vertex);

}  // namespace leeward
