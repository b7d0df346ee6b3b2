// Other owners' bodies, as motions and parts.
#include "client/viewer/host/reply.h"
#include "kernels/status.h"

namespace leeward::viewer {
namespace {

constexpr size_t kMostDrawnBodies = 1024;

Json DescribePart(const LwPart& part) {
  return {{"kind", part.kind},
          {"position", ToJson(part.position)},
          {"orientation", ToJson(part.orientation)},
          {"size", ToJson(part.box_size)},
          {"radius", part.radius},
          {"length", part.length},
          {"area", part.area_m2},
          {"span", part.span != LW_UNSET ? part.span : std::sqrt(part.area_m2)},
          {"thrust", part.thrust_n}};
}

// The request has the revision of each body whose parts the page holds, by id.
absl::StatusOr<Reply> Bodies(LwClient client, const Json& request) {
  std::vector<LwBodyInfo> bodies(kMostDrawnBodies, {.size = sizeof(LwBodyInfo)});
  size_t count = 0;
  const LwStatus listed = lw_list_bodies(client, nullptr, bodies.data(), bodies.size(), &count);
  if (listed != LW_RESOURCE_EXHAUSTED) LW_RETURN_IF_ERROR(Check(listed));
  bodies.resize(std::min(count, bodies.size()));
  Reply reply(Json{{"bodies", Json::array()}});
  for (const LwBodyInfo& body : bodies) {
    Json shown = MotionOf(body);
    shown.update({{"id", body.id}, {"revision", body.revision}});
    const bool held = request.value(std::to_string(body.id), Json()) == body.revision;
    std::vector<LwPart> parts(held ? 0 : body.part_count, lw_default_part(0));
    // If it has gone or grown meanwhile, the page's next request finds that.
    if (!held && lw_list_parts(client, body.id, parts.data(), parts.size(), &count) == LW_OK) {
      shown["parts"] = Json::array();
      for (const LwPart& part : std::span(parts).first(count))
        shown["parts"].push_back(DescribePart(part));
    }
    reply.json["bodies"].push_back(std::move(shown));
  }
  return reply;
}

}  // namespace

void AddBodyFeeds(LwClient client, Feeds& feeds) {
  feeds["bodies"] = std::bind_front(Bodies, client);
}

}  // namespace leeward::viewer
