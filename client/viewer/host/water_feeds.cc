// Water: a grid of rivers and ripples, the ocean's textures, and the whole surface at points.
#include "client/viewer/host/reply.h"
#include "kernels/status.h"

namespace leeward::viewer {
namespace {

constexpr uint32_t kLongestSide = 512;

// Two RGBA textures: height, depth and the flow east and north; swell share, kind and the slopes.
absl::StatusOr<Reply> Grid(LwClient client, const Json& request) {
  const LwPoint first = PointOf(request.at("first"));
  const double spacing = request.at("spacing");
  const uint32_t side = request.at("side");
  if (side > kLongestSide) return Invalid("side is %d; give at most %d", side, kLongestSide);
  LwSampleOptions options = lw_default_sample_options();
  options.base_water = true;
  std::vector<LwPoint> points(side);
  std::vector<LwWater> waters(side);
  std::vector<float> levels, surfaces;
  for (uint32_t row = 0; row < side; ++row) {
    for (uint32_t i = 0; i < side; ++i)
      points[i] = {first.x + i * spacing, first.y + row * spacing};
    LW_RETURN_IF_ERROR(
        Check(lw_query_water(client, &options, points.data(), side, waters.data(), nullptr)));
    for (const LwWater& water : waters) {
      const float up = std::max(water.normal.z, 0.1f);
      levels.insert(levels.end(), {static_cast<float>(water.height), water.depth, water.velocity.x,
                                   water.velocity.y});
      surfaces.insert(surfaces.end(), {water.swell_share, static_cast<float>(water.kind),
                                       -water.normal.x / up, -water.normal.y / up});
    }
  }
  Reply reply;
  reply.json = {{"levels", reply.Floats(levels)}, {"surfaces", reply.Floats(surfaces)}};
  return reply;
}

absl::StatusOr<Reply> Ocean(LwClient client, const Json&) {
  LwOcean ocean{.size = sizeof(LwOcean)};
  LW_RETURN_IF_ERROR(Check(lw_fill_ocean_textures(client, nullptr, &ocean, nullptr, 0)));
  std::vector<float> texels(size_t{12} * ocean.cascades * ocean.resolution * ocean.resolution);
  LW_RETURN_IF_ERROR(
      Check(lw_fill_ocean_textures(client, nullptr, &ocean, texels.data(), texels.size())));
  Reply reply;
  reply.json = {{"resolution", ocean.resolution},
                {"cascades", ocean.cascades},
                {"sizes", ocean.size_m},
                {"offsets", ocean.offset},
                {"texels", reply.Floats(texels)}};
  return reply;
}

absl::StatusOr<Reply> Points(LwClient client, const Json& request) {
  Json waters = Json::array();
  for (const Json& at : request.at("points")) {
    const LwPoint point = PointOf(at);
    LwWater water;
    LW_RETURN_IF_ERROR(Check(lw_query_water(client, nullptr, &point, 1, &water, nullptr)));
    waters.push_back({{"kind", water.kind},
                      {"height", water.height},
                      {"depth", water.depth},
                      {"velocity", ToJson(water.velocity)}});
  }
  return Reply(Json{{"waters", waters}});
}

}  // namespace

void AddWaterFeeds(LwClient client, Feeds& feeds) {
  feeds["water-grid"] = std::bind_front(Grid, client);
  feeds["ocean"] = std::bind_front(Ocean, client);
  feeds["water"] = std::bind_front(Points, client);
}

}  // namespace leeward::viewer
