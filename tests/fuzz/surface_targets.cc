// Meshes on their way to a texel graph, and the wet surfaces' part of what a client receives.
#include <google/protobuf/text_format.h>

#include "client/wetness/wet_cache.h"
#include "kernels/surface/texel_graph.h"
#include "server/assets/mesh_file.h"
#include "tests/fuzz/group_frames.h"

namespace leeward::testing {
namespace {

std::vector<std::string> MeshSeeds() {
  return {
      "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 1\nvt 0 0\nvt .9 .1\nvt 1 1\nvt .2 .7\nvt 1.2 -.3\n"
      "f 1/1 2/2 3/3\nf 1/5 3/2 4/4\nf 1/1 4/4 2/2\n"};
}

absl::StatusOr<bool> RunMesh(std::string_view input) {
  const absl::StatusOr<Triangles> mesh = ParseObj(std::string(input), 1 << 24);
  if (!mesh.ok() || surface::BakeBytes(*mesh, 8).value_or(INT64_MAX) > 1 << 22) return false;
  const absl::StatusOr<surface::TexelGraph> graph = surface::Bake(*mesh, 8);
  if (!graph.ok()) return false;
  double sum = graph->area_m2;
  for (const auto& cell : graph->cells) sum += Length(cell.normal) + cell.centre_m.x;
  for (const auto& link : graph->links) sum += link.conductance + link.across_m.x;
  if (!std::isfinite(sum)) return absl::InternalError("a texel graph is not finite");
  return true;
}

std::vector<v1::Frame> MakeFrames() {
  std::vector<surface::Texture> textures(3, surface::Texture(16));
  const auto payload = [&](int index) {
    std::fill_n(textures[index].codes.begin() + 40, 30, 20 + index);
    v1::SurfaceTile tile;
    google::protobuf::TextFormat::ParseFromString(
        "drips {position_m: [1, 2, 3]} motion {spin_radps {z: 1} lifetime_s: 9}", &tile);
    tile.set_picture(surface::EncodeChange(textures[index - 1], textures[index]));
    return surface::kTileHeader + tile.SerializeAsString();
  };
  const std::string whole = payload(1);
  return GroupFrames("wetness {surfaces {id: 1 resolution: 16}}", surface::kMotionLevel, whole,
                     payload(2));
}

absl::StatusOr<bool> RunFrame(std::string_view input) {
  static const v1::Frame first = MakeFrames()[0];
  WetCache wet;
  absl::StatusOr<bool> accepted = ApplyAfter(first, input, wet);
  const WetCache::Reader held(wet.published());
  for (const auto& [id, surface] : held->groups) {
    if ((surface.motion && !IsFinite(surface.motion->At(1).ToWorld({1, 1, 1}))) ||
        (surface.texture && std::ranges::max(surface.texture->codes) > surface::kTopCode))
      return absl::InternalError("a surface is out of range");
  }
  return accepted;
}

std::vector<std::string> FrameSeeds() {
  return {MakeFrames()[0].SerializeAsString(), MakeFrames()[1].SerializeAsString()};
}

}  // namespace

std::vector<FuzzTarget> SurfaceTargets() {
  return {{"texel_bake", MeshSeeds, RunMesh}, {"surface_frame", FrameSeeds, RunFrame}};
}

}  // namespace leeward::testing
