// Water: a grid of rivers and ripples, the ocean's textures, and the whole surface at points.
#include <array>
#include <bit>

#include "client/viewer/host/reply.h"
#include "kernels/status.h"

namespace leeward::viewer {
namespace {

constexpr uint32_t kLongestSide = 512;

// Three RGBA textures: height, depth and the flow east and north; whether it is sea, its kind and
// the slopes; and the shores, whose three texels each have a square of their own.
absl::StatusOr<Reply> Grid(LwClient client, const Json& request) {
  const LwPoint first = PointOf(request.at("first"));
  const double spacing = request.at("spacing");
  const uint32_t side = request.at("side");
  if (side > kLongestSide) return Invalid("side is %d; give at most %d", side, kLongestSide);
  LwSampleOptions options = lw_default_sample_options();
  options.base_water = true;
  std::vector<LwPoint> points(side);
  std::vector<LwWater> waters(side);
  std::vector<LwShore> row_shores(side);
  std::vector<float> levels, surfaces, shores(size_t{12} * side * side);
  for (uint32_t row = 0; row < side; ++row) {
    for (uint32_t i = 0; i < side; ++i)
      points[i] = {first.x + i * spacing, first.y + row * spacing};
    LW_RETURN_IF_ERROR(
        Check(lw_query_water(client, &options, points.data(), side, waters.data(), nullptr)));
    LW_RETURN_IF_ERROR(
        Check(lw_query_shore(client, &options, points.data(), side, row_shores.data())));
    for (size_t i = 0; i < side; ++i) {
      const auto values = std::bit_cast<std::array<float, 12>>(row_shores[i]);
      for (size_t texel = 0; texel < 3; ++texel)
        std::copy_n(&values[4 * texel], 4, &shores[4 * ((texel * side + row) * side + i)]);
    }
    for (const LwWater& water : waters) {
      const float up = std::max(water.normal.z, 0.1f);
      levels.insert(levels.end(), {static_cast<float>(water.height), water.depth, water.velocity.x,
                                   water.velocity.y});
      surfaces.insert(surfaces.end(),
                      {water.kind == LW_WATER_SEA ? 1.0f : 0.0f, static_cast<float>(water.kind),
                       -water.normal.x / up, -water.normal.y / up});
    }
  }
  Reply reply;
  reply.json = {{"levels", reply.Floats(levels)},
                {"surfaces", reply.Floats(surfaces)},
                {"shores", reply.Floats(shores)}};
  return reply;
}

absl::StatusOr<Reply> Ocean(LwClient client, const Json&) {
  LwOcean ocean{.size = sizeof(LwOcean)};
  LW_RETURN_IF_ERROR(Check(lw_fill_ocean_textures(client, nullptr, &ocean, nullptr, 0)));
  std::vector<float> texels(size_t{12} * ocean.cascades * ocean.resolution * ocean.resolution);
  LW_RETURN_IF_ERROR(
      Check(lw_fill_ocean_textures(client, nullptr, &ocean, texels.data(), texels.size())));
  Reply reply;
  reply.json = {{"resolution", ocean.resolution}, {"cascades", ocean.cascades},
                {"level", ocean.sea_level},       {"sizes", ocean.size_m},
                {"offsets", ocean.offset},        {"texels", reply.Floats(texels)}};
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
