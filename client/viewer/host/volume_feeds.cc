// Liquids and matter as meshes, and gases as textures.
#include "client/viewer/host/reply.h"
#include "kernels/status.h"

namespace leeward::viewer {
namespace {

constexpr size_t kMostVolumes = 8, kMostDrops = 8192, kFirstVertices = 1 << 15;

template <class Item>
std::span<const float> FloatsOf(const std::vector<Item>& items, size_t count) {
  return {reinterpret_cast<const float*>(items.data()), count * sizeof(Item) / sizeof(float)};
}

Json Describe(const LwVolume& volume) {
  return {{"id", volume.id},
          {"name", volume.name},
          {"material", volume.material},
          {"corner", ToJson(volume.corner)},
          {"spacing", volume.spacing},
          {"cells", {volume.width, volume.height, volume.depth}}};
}

LwStatus AddLiquid(LwClient client, const LwVolume& volume, Reply& reply) {
  std::vector<LwVector> vertices(kFirstVertices), normals;
  std::vector<uint32_t> indices(6 * kFirstVertices);
  std::vector<LwDrop> drops(kMostDrops);
  LwLiquidMesh mesh{};
  const auto make = [&] {
    normals.resize(vertices.size());
    mesh = {sizeof mesh,
            static_cast<uint32_t>(vertices.size()),
            static_cast<uint32_t>(indices.size()),
            kMostDrops,
            vertices.data(),
            normals.data(),
            indices.data(),
            drops.data()};
    return lw_mesh_liquid(client, nullptr, volume.id, &mesh);
  };
  LwStatus status = make();
  if (status == LW_RESOURCE_EXHAUSTED) {
    vertices.resize(size_t{2} * mesh.vertex_count);
    indices.resize(size_t{2} * mesh.index_count);
    status = make();
  }
  if (status != LW_OK) return status;
  Json liquid = Describe(volume);
  liquid.update({{"origin", ToJson(mesh.origin)},
                 {"vertices", reply.Floats(FloatsOf(vertices, mesh.vertex_count))},
                 {"normals", reply.Floats(FloatsOf(normals, mesh.vertex_count))},
                 {"triangles", reply.Indices({indices.data(), mesh.index_count})},
                 {"drops", reply.Floats(FloatsOf(drops, mesh.drop_count))}});
  reply.json["liquids"].push_back(liquid);
  return LW_OK;
}

LwStatus AddGas(LwClient client, LwVolume volume, Reply& reply) {
  const auto floats = [&] { return size_t{4} * volume.width * volume.height * volume.depth; };
  std::vector<float> texels(floats());
  const LwStatus status = lw_fill_gas_texture(client, nullptr, volume.id, &volume, texels.data(),
                                              nullptr, texels.size() / 4);
  if (status != LW_OK) return status;
  Json gas = Describe(volume);
  gas["texels"] = reply.Floats({texels.data(), floats()});
  reply.json["gases"].push_back(gas);
  return LW_OK;
}

// It fails if a volume goes or changes its level meanwhile. The page then asks again.
absl::StatusOr<Reply> Volumes(LwClient client, const Json&) {
  LwVolume volumes[kMostVolumes];
  size_t count = 0;
  LW_RETURN_IF_ERROR(Check(lw_list_volumes(client, volumes, kMostVolumes, &count)));
  Reply reply({{"liquids", Json::array()}, {"gases", Json::array()}});
  for (const LwVolume& volume : std::span(volumes, count)) {
    LW_RETURN_IF_ERROR(Check(volume.kind == LW_VOLUME_GAS ? AddGas(client, volume, reply)
                                                          : AddLiquid(client, volume, reply)));
  }
  return reply;
}

}  // namespace

void AddVolumeFeeds(LwClient client, Feeds& feeds) {
  feeds["volumes"] = std::bind_front(Volumes, client);
}

}  // namespace leeward::viewer
