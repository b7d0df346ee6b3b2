// The C functions for cloth, rope, hair and soft bodies.
#include "client/api/handles.h"

namespace leeward {
namespace {

using Held = DeformableCache::Reader;

absl::StatusOr<HeldDeformable::Moment> Show(const GameClient& game, const LwSampleOptions* options,
                                            uint32_t id) {
  LW_ASSIGN_OR_RETURN(const SampleOptions read, ReadSampleOptions(options));
  const Held held(game.client->deformables().published());
  const auto found = held->groups.find(id);
  if (found != held->groups.end() && !found->second.versions.empty())
    return found->second.At(held->clock.TickAt(read.time_s), held->clock.ticks_per_frame);
  return absl::NotFoundError(absl::StrFormat(
      "the client has no deformable %d; it may be gone or out of reach, so list them again", id));
}

// Each is the mean of its triangles', by their areas. The vertices must be in the mesh.
void FillNormals(const deform::Topology& topology, float handedness, LwDeformableMesh& mesh) {
  const auto of = [](const LwVector& v) { return Vec3f{v.x, v.y, v.z}; };
  const auto to = [](const Vec3f& v) { return LwVector{v.x, v.y, v.z}; };
  std::fill_n(mesh.normals, mesh.vertex_count, LwVector{});
  for (size_t first = 0; topology.corners == 3 && first < topology.indices.size(); first += 3) {
    const std::span corners = std::span(topology.indices).subspan(first, 3);
    const Vec3f a = of(mesh.vertices[corners[0]]);
    const Vec3f area =
        Cross(of(mesh.vertices[corners[1]]) - a, of(mesh.vertices[corners[2]]) - a) * handedness;
    for (const uint32_t corner : corners)
      mesh.normals[corner] = to(of(mesh.normals[corner]) + area);
  }
  for (LwVector& normal : std::span(mesh.normals, mesh.vertex_count))
    normal = to(Normalized(of(normal)));
}

absl::Status FillMesh(const HeldDeformable::Moment& moment, const Space& space,
                      LwDeformableMesh& mesh) {
  const deform::Topology& topology = moment.after.skin->codec.topology();
  const Vec3d origin_m = moment.PlaceOf(0);
  mesh.vertex_count = topology.rests.size();
  mesh.index_count = topology.indices.size();
  mesh.topology = moment.after.skin->info.topology();
  mesh.origin = space.PointToGame(origin_m, false);
  if (mesh.vertices == nullptr || mesh.vertex_count > mesh.vertex_capacity ||
      (mesh.indices != nullptr && mesh.index_count > mesh.index_capacity)) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "the mesh has %d vertices and %d indices, which do not fit; give it room for them",
        mesh.vertex_count, mesh.index_count));
  }
  for (size_t vertex = 0; vertex < mesh.vertex_count; ++vertex) {
    mesh.vertices[vertex] = space.VectorToGame(Cast<float>(moment.PlaceOf(vertex) - origin_m));
    if (mesh.rests != nullptr)
      mesh.rests[vertex] = space.VectorToGame(
          Cast<float>(Cast<double>(topology.rests[vertex]) * deform::kRestStepM));
  }
  if (mesh.normals != nullptr) FillNormals(topology, space.handedness(), mesh);
  if (mesh.indices == nullptr) return absl::OkStatus();
  std::ranges::copy(topology.indices, mesh.indices);
  // A mirror reverses them, and the cross product of two edges must still point outward.
  for (size_t first = 0;
       topology.corners == 3 && space.handedness() < 0 && first < mesh.index_count; first += 3)
    std::swap(mesh.indices[first + 1], mesh.indices[first + 2]);
  return absl::OkStatus();
}

}  // namespace

extern "C" {

LW_API LwStatus lw_list_deformables(LwClient client, LwDeformable* deformables, size_t capacity,
                                    size_t* count) {
  return WithClient(client, [&](const GameClient& game) {
    if (count == nullptr || (deformables == nullptr && capacity > 0))
      return Invalid("count or deformables is NULL; give both");
    const Held held(game.client->deformables().published());
    *count = 0;
    for (const auto& [id, each] : held->groups) {
      if (each.versions.empty() || *count == capacity) continue;
      const auto& [info, codec] = *each.versions.back().skin;
      LwDeformable& out = deformables[(*count)++] = {
          .id = id,
          .kind = info.kind(),
          .vertex_count = static_cast<uint32_t>(codec.topology().rests.size()),
          .index_count = static_cast<uint32_t>(codec.topology().indices.size()),
          .radius = static_cast<float>(info.radius_m() / game.CurrentSpace().metres_per_unit())};
      info.name().copy(out.name, sizeof out.name - 1);
    }
    return absl::OkStatus();
  });
}

LW_API LwStatus lw_mesh_deformable(LwClient client, const LwSampleOptions* options, uint32_t id,
                                   LwDeformableMesh* mesh) {
  return WithClient(client, [&](const GameClient& game) {
    LW_RETURN_IF_ERROR(CheckSize("mesh", mesh));
    mesh->vertex_count = mesh->index_count = 0;
    LW_ASSIGN_OR_RETURN(const HeldDeformable::Moment moment, Show(game, options, id));
    return FillMesh(moment, game.CurrentSpace(), *mesh);
  });
}

LW_API LwStatus lw_pin_load(LwClient client, const char* deformable, const char* pin,
                            LwPinLoad* load) {
  return WithClient(client, [&](const GameClient& game) {
    LW_RETURN_IF_ERROR(CheckSize("load", load));
    *load = {load->size};
    if (deformable == nullptr || pin == nullptr)
      return Invalid("deformable or pin is NULL; give both names");
    const Held held(game.client->deformables().published());
    const Space space = game.CurrentSpace();
    for (const auto& [id, each] : held->groups) {
      if (each.loads == nullptr || each.loads->info().name() != deformable) continue;
      for (const v1::PinLoad& given : each.loads->loads()) {
        if (given.name() != pin) continue;
        load->force_n =
            space.DirectionToGame({given.force_n(0), given.force_n(1), given.force_n(2)});
        load->torque_nm = space.DirectionToGame(
            Vec3f{given.torque_nm(0), given.torque_nm(1), given.torque_nm(2)} * space.handedness());
        return absl::OkStatus();
      }
    }
    return absl::NotFoundError(absl::StrFormat(
        "the client has no pin %.64s of %.64s; it may be out of reach, or yet to come", pin,
        deformable));
  });
}

}  // extern "C"
}  // namespace leeward
