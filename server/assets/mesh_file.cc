#include "server/assets/mesh_file.h"

#include <cmath>
#include <sstream>
#include <utility>

#include "input/reading.h"
#include "kernels/status.h"
#include "server/assets/heightmap.h"

namespace leeward {
namespace {

constexpr size_t kMaxTriangles = 4'000'000;
constexpr size_t kMaxVertices = 3 * kMaxTriangles;
constexpr double kMaxCoordinate = 1e9;
// A triangle's corners and its share of the tree: afterwards, and while that is built.
constexpr int64_t kBytesPerTriangle = 80;
constexpr double kPeakBytesPerTriangle = 352;

absl::StatusOr<Triangles> Parse(std::string bytes, const std::filesystem::path& path,
                                int64_t max_bytes) {
  std::istringstream start(bytes.substr(0, 100));
  LW_RETURN_IF_ERROR(CheckHasContent(start));
  if (!IsGltf(path)) return ParseObj(std::move(bytes), max_bytes);
  return ParseGltf(bytes, path.has_parent_path() ? path.parent_path() : ".", max_bytes);
}

}  // namespace

bool IsGltf(const std::filesystem::path& path) {
  return ExtensionOf(path) == ".gltf" || ExtensionOf(path) == ".glb";
}

absl::StatusOr<Triangles> ReadMeshFile(const std::filesystem::path& path, int64_t max_bytes) {
  if (!IsGltf(path) && ExtensionOf(path) != ".obj") {
    return Invalid("%s: the extension %s is not that of a mesh; use .obj, .gltf or .glb",
                   path.string(), Quoted(ExtensionOf(path)));
  }
  std::error_code error;
  if (const auto size = std::filesystem::file_size(path, error);
      !error && size <= kMaxMeshFileBytes) {
    const absl::Status fits = CheckMeshMemory(static_cast<double>(size), max_bytes);
    if (!fits.ok()) return InFile(path.string(), fits);
  }
  LW_ASSIGN_OR_RETURN(std::string bytes, ReadSmallFile(path, kMaxMeshFileBytes));
  absl::StatusOr<Triangles> triangles = Parse(std::move(bytes), path, max_bytes);
  if (!triangles.ok()) return InFile(path.string(), triangles.status());
  triangles->vertices.shrink_to_fit();
  triangles->corners.shrink_to_fit();
  return triangles;
}

int64_t MeshBytes(const Triangles& triangles) {
  return std::ssize(triangles.vertices) * int64_t{sizeof(Vec3d)} +
         std::ssize(triangles.uvs) * int64_t{3 * sizeof(Vec2d)} +
         std::ssize(triangles.corners) * kBytesPerTriangle;
}

absl::Status CheckMeshMemory(double needed_bytes, int64_t max_bytes) {
  return CheckMemory(needed_bytes, max_bytes, "use a simpler mesh");
}

absl::Status CheckMeshSize(size_t vertices, size_t triangles, int64_t max_bytes) {
  if (vertices > kMaxVertices || triangles > kMaxTriangles) {
    return Invalid("there are over %d triangles or %d vertices; use a simpler mesh", kMaxTriangles,
                   kMaxVertices);
  }
  return CheckMeshMemory(2.0 * sizeof(Vec3d) * static_cast<double>(vertices) +
                             kPeakBytesPerTriangle * static_cast<double>(triangles),
                         max_bytes);
}

absl::Status CheckVertex(const Vec3d& vertex) {
  if (Length(vertex) <= kMaxCoordinate) return absl::OkStatus();
  return Invalid(
      "a vertex is at (%g, %g, %g), and must be within %g of the origin; repair the mesh", vertex.x,
      vertex.y, vertex.z, kMaxCoordinate);
}

}  // namespace leeward
