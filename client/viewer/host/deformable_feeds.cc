// Cloth, rope, hair and soft bodies, as meshes.
#include "client/viewer/host/reply.h"
#include "kernels/status.h"

namespace leeward::viewer {
namespace {

constexpr size_t kMostDeformables = 128;

std::span<const float> FloatsOf(const std::vector<LwVector>& vectors, size_t count) {
  return {&vectors.data()->x, 3 * count};
}

// It fails if one goes or tears meanwhile. The page then asks again.
absl::StatusOr<Reply> Deformables(LwClient client, const Json&) {
  std::vector<LwDeformable> listed(kMostDeformables);
  size_t count = 0;
  LW_RETURN_IF_ERROR(Check(lw_list_deformables(client, listed.data(), listed.size(), &count)));
  Reply reply(Json{{"deformables", Json::array()}});
  for (const LwDeformable& each : std::span(listed).first(count)) {
    std::vector<LwVector> vertices(each.vertex_count), normals = vertices, rests = vertices;
    std::vector<uint32_t> indices(each.index_count);
    LwDeformableMesh mesh{sizeof mesh,    each.vertex_count, each.index_count, vertices.data(),
                          normals.data(), rests.data(),      indices.data()};
    LW_RETURN_IF_ERROR(Check(lw_mesh_deformable(client, nullptr, each.id, &mesh)));
    reply.json["deformables"].push_back(
        {{"id", each.id},
         {"name", each.name},
         {"kind", each.kind},
         {"radius", each.radius},
         {"origin", ToJson(mesh.origin)},
         {"vertices", reply.Floats(FloatsOf(vertices, mesh.vertex_count))},
         {"normals", reply.Floats(FloatsOf(normals, mesh.vertex_count))},
         {"rests", reply.Floats(FloatsOf(rests, mesh.vertex_count))},
         {"corners", reply.Indices({indices.data(), mesh.index_count})}});
  }
  return reply;
}

}  // namespace

void AddDeformableFeeds(LwClient client, Feeds& feeds) {
  feeds["deformables"] = std::bind_front(Deformables, client);
}

}  // namespace leeward::viewer
