#include "server/layers/wetness/baked_mesh.h"

#include "server/assets/mesh_file.h"
#include "server/assets/placed_mesh.h"
#include "server/scene/checks.h"

namespace leeward {
namespace {

// Unless all are missing, which the bake refuses. Returns how many triangles had none.
int64_t CollapseMissingUvs(Triangles& mesh) {
  const auto is_missing = [](const std::array<Vec2d, 3>& uvs) {
    return std::ranges::any_of(uvs, [](const Vec2d& uv) { return !std::isfinite(uv.x + uv.y); });
  };
  const int64_t count = std::ranges::count_if(mesh.uvs, is_missing);
  if (count == std::ssize(mesh.uvs)) return 0;
  std::ranges::replace_if(mesh.uvs, is_missing, std::array<Vec2d, 3>{});
  return count;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const BakedMesh>> BakedMesh::Load(const v1::Surface& description,
                                                                 int resolution,
                                                                 const LayerContext& context) {
  LW_ASSIGN_OR_RETURN(
      Triangles mesh,
      ReadScaledMesh(description.mesh(), {description.scale().begin(), description.scale().end()},
                     description.up(), context.memory->left().host_bytes));
  if (const int64_t count = CollapseMissingUvs(mesh); count > 0) {
    context.warn(
        absl::StrFormat("surface %s: %d of its %d triangles have no UVs, so its texture cannot "
                        "show them; unwrap them",
                        description.name(), count, mesh.corners.size()));
  }
  const uint64_t hash = HashOf(mesh) + resolution;
  const std::string key = absl::StrFormat("texels %016x", hash);
  if (auto known = context.shared->Find<BakedMesh>(key)) return known;

  const absl::StatusOr<int64_t> bytes = surface::BakeBytes(mesh, resolution);
  LW_RETURN_IF_ERROR(Within(description.mesh() + ": ", bytes.status()));
  // It is baked on the host, and what then goes to a GPU is less.
  const Footprint need{*bytes + MeshBytes(mesh), context.device->is_gpu() ? *bytes : 0};
  LW_ASSIGN_OR_RETURN(LayerHome home,
                      LayerHome::Take(context, "its bake", need, "lower its resolution"));
  LW_ASSIGN_OR_RETURN(surface::TexelGraph graph, surface::Bake(mesh, resolution));
  auto baked =
      std::make_shared<BakedMesh>(std::move(home), std::move(mesh), std::move(graph), hash);
  baked->home.device->Wait();
  LW_RETURN_IF_ERROR(baked->home.device->status());
  baked->home.memory.Resize(baked->footprint());
  return context.shared->Add<BakedMesh>(key, std::move(baked));
}

Footprint BakedMesh::footprint() const {
  return Footprint::On(home.device->is_gpu(), home.device->allocated_bytes(),
                       texels.host_bytes() + MeshBytes(mesh.triangles()));
}

v1::SurfaceMesh BakedMesh::ToMessage() const {
  const Triangles& triangles = mesh.triangles();
  v1::SurfaceMesh message;
  std::map<std::tuple<uint32_t, double, double>, uint32_t> indices;
  for (size_t triangle = 0; triangle < triangles.corners.size(); ++triangle) {
    for (int corner = 0; corner < 3; ++corner) {
      const uint32_t vertex = triangles.corners[triangle][corner];
      const auto [u, v] = triangles.uvs[triangle][corner];
      const auto [entry, is_new] = indices.try_emplace({vertex, u, v}, indices.size());
      message.add_indices(entry->second);
      if (!is_new) continue;
      for (int axis = 0; axis < 3; ++axis)
        message.add_vertices_m(static_cast<float>(triangles.vertices[vertex][axis]));
      for (const double value : {u, v}) message.add_uvs(static_cast<float>(value));
    }
  }
  return message;
}

}  // namespace leeward
