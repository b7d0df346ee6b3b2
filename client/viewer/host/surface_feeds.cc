// Wet surfaces, as poses and textures.
#include "client/viewer/host/reply.h"
#include "kernels/status.h"

namespace leeward::viewer {
namespace {

constexpr size_t kMostSurfaces = 32;

// The request has the revision of each texture that the page holds, by id.
absl::StatusOr<Reply> Surfaces(LwClient client, const Json& request) {
  std::vector<LwSurface> surfaces(kMostSurfaces);
  size_t count = 0;
  LW_RETURN_IF_ERROR(
      Check(lw_list_surfaces(client, nullptr, surfaces.data(), surfaces.size(), &count)));
  Reply reply(Json{{"surfaces", Json::array()}});
  for (const LwSurface& surface : std::span(surfaces).first(count)) {
    Json shown = {{"id", surface.id},
                  {"side", surface.side},
                  {"revision", surface.revision},
                  {"position", ToJson(surface.position)},
                  {"rotation", surface.rotation},
                  {"drips", reply.Floats({surface.drips, size_t{4} * surface.drip_count})}};
    if (request.value(std::to_string(surface.id), 0U) != surface.revision) {
      std::vector<float> texels(size_t{2} * surface.side * surface.side);
      LW_RETURN_IF_ERROR(Check(
          lw_fill_surface_texture(client, surface.id, surface.side, texels.data(), texels.size())));
      shown["texels"] = reply.Floats(texels);
    }
    reply.json["surfaces"].push_back(shown);
  }
  return reply;
}

}  // namespace

void AddSurfaceFeeds(LwClient client, Feeds& feeds) {
  feeds["surfaces"] = std::bind_front(Surfaces, client);
}

}  // namespace leeward::viewer
