#include "server/assets/placed_mesh.h"

#include <xxhash.h>

#include "kernels/status.h"
#include "server/assets/mesh_file.h"
#include "server/assets/solid_list.h"

namespace leeward {

absl::StatusOr<Triangles> ReadScaledMesh(const std::string& path, const std::vector<double>& scale,
                                         v1::Solid::Up up, int64_t max_bytes) {
  if (path.empty()) return Invalid("no mesh file is named; give an OBJ, glTF or GLB file");
  v1::Solid solid;
  solid.set_mesh(path);
  solid.mutable_scale()->Assign(scale.begin(), scale.end());
  solid.set_up(up);
  LW_ASSIGN_OR_RETURN(const Affine placement, PlaceSolid(solid, {}));
  LW_ASSIGN_OR_RETURN(Triangles mesh, ReadMeshFile(path, max_bytes));
  for (Vec3d& vertex : mesh.vertices) vertex = placement(vertex);
  if (Dot(placement.x, Cross(placement.y, placement.z)) > 0) return mesh;
  for (auto& corners : mesh.corners) std::swap(corners[1], corners[2]);
  for (auto& uvs : mesh.uvs) std::swap(uvs[1], uvs[2]);
  return mesh;
}

uint64_t HashOf(const Triangles& mesh) {
  uint64_t hash = 0;
  for (const auto bytes :
       {std::as_bytes(std::span(mesh.vertices)), std::as_bytes(std::span(mesh.corners)),
        std::as_bytes(std::span(mesh.uvs))})
    hash = XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash);
  return hash;
}

}  // namespace leeward
