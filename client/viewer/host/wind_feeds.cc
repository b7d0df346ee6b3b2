// The wind, as the library's textures and at a point.
#include "client/viewer/host/reply.h"
#include "kernels/status.h"

namespace leeward::viewer {
namespace {

constexpr uint32_t kLongestSide = 64, kLongestSliceSide = 256;

// The box follows the ground, and rests on it.
absl::StatusOr<Reply> Textures(LwClient client, const Json& request) {
  LwSampleOptions options = lw_default_sample_options();
  options.above_ground = true;
  LwTexture box = lw_default_texture();
  box.width = box.height = request.at("side");
  box.depth = request.at("layers");
  if (std::max(box.width, box.depth) > kLongestSide)
    return Invalid("the box is too large; give it at most %d texels a side", kLongestSide);
  box.spacing = request.at("spacing");
  box.centre = PointOf(request.at("centre"));
  box.centre.z = box.spacing * box.depth / 2;
  box.gusty = true;
  std::vector<float> gusty(size_t{4} * box.width * box.height * box.depth), flows(4 * gusty.size());
  LwPoint corner;
  LW_RETURN_IF_ERROR(
      Check(lw_fill_flow_textures(client, &options, &box, flows.data(), flows.size(), &corner)));
  LW_RETURN_IF_ERROR(
      Check(lw_fill_texture(client, &options, &box, gusty.data(), gusty.size(), nullptr)));
  Reply reply;
  reply.json = {{"corner", ToJson(corner)},
                {"spacing", box.spacing},
                {"flows", reply.Floats(flows)},
                {"gusty", reply.Floats(gusty)}};
  return reply;
}

// One layer of the mean wind, at the centre's height above the ground.
absl::StatusOr<Reply> Slice(LwClient client, const Json& request) {
  LwSampleOptions options = lw_default_sample_options();
  options.above_ground = true;
  const uint32_t side = request.at("side");
  if (side > kLongestSliceSide)
    return Invalid("side is %d; give at most %d", side, kLongestSliceSide);
  const LwTexture box{sizeof box,           side, side, 1, PointOf(request.at("centre")),
                      request.at("spacing")};
  std::vector<float> texels(size_t{4} * side * side);
  LW_RETURN_IF_ERROR(
      Check(lw_fill_texture(client, &options, &box, texels.data(), texels.size(), nullptr)));
  Reply reply;
  reply.json["texels"] = reply.Floats(texels);
  return reply;
}

absl::StatusOr<Reply> Probe(LwClient client, const Json& request) {
  const LwPoint point = PointOf(request.at("at"));
  LwFlow flow;
  LwVector velocity;
  LwSampleInfo info;
  LW_RETURN_IF_ERROR(Check(lw_sample_flow(client, nullptr, &point, 1, &flow, &info)));
  LW_RETURN_IF_ERROR(Check(lw_sample_velocity(client, nullptr, &point, 1, &velocity, nullptr)));
  return Reply({{"twistAccel", flow.twist_accel},
                {"intensity", flow.intensity},
                {"density", flow.density},
                {"velocity", ToJson(velocity)},
                {"source", info.source},
                {"level", info.level}});
}

}  // namespace

void AddWindFeeds(LwClient client, Feeds& feeds) {
  feeds["wind"] = std::bind_front(Textures, client);
  feeds["slice"] = std::bind_front(Slice, client);
  feeds["probe"] = std::bind_front(Probe, client);
}

}  // namespace leeward::viewer
