// The deformables' part of what a client receives.
#include <google/protobuf/text_format.h>

#include "client/deformables/deformable_cache.h"
#include "tests/fuzz/group_frames.h"

namespace leeward::testing {
namespace {

// A square, whole and then changed, with its loads.
std::vector<v1::Frame> MakeFrames() {
  const deform::VertexCodec codec(
      {{}, 3, {{0, 0, 0}, {9, 0, 0}, {0, 9, 0}, {9, 9, 0}}, {0, 1, 2, 2, 1, 3}});
  const std::vector<Vec3i> before = codec.topology().rests,
                           after{{1, 1, 1}, {9, 0, 4}, {0, 7, 0}, {9, 9, 9}};
  v1::DeformableTile whole, change;
  google::protobuf::TextFormat::ParseFromString(
      "info {name: 'a'} loads {force_n: [1, 2, 3] torque_nm: [4, 5, 6]}", &whole);
  whole.set_topology(EncodeTopology(codec.topology()));
  whole.set_vertices(codec.Encode(nullptr, before));
  change.set_vertices(codec.Encode(&before, after));
  return GroupFrames("deformables {}", deform::kLoadLevel,
                     deform::kTileHeader + whole.SerializeAsString(),
                     deform::kTileHeader + change.SerializeAsString());
}

absl::StatusOr<bool> RunFrame(std::string_view input) {
  static const v1::Frame first = MakeFrames()[0];
  DeformableCache cache;
  absl::StatusOr<bool> accepted = ApplyAfter(first, input, cache);
  const DeformableCache::Reader held(cache.published());
  for (const auto& [id, each] : held->groups) {
    if (each.versions.empty()) continue;
    const HeldDeformable::Moment moment = each.At(3, 2);
    for (const uint32_t index : moment.after.skin->codec.topology().indices) {
      if (index >= moment.before.steps->size() || !IsFinite(moment.PlaceOf(index)))
        return absl::InternalError("a vertex is out of range");
    }
  }
  return accepted;
}

std::vector<std::string> FrameSeeds() {
  return {MakeFrames()[0].SerializeAsString(), MakeFrames()[1].SerializeAsString()};
}

}  // namespace

std::vector<FuzzTarget> DeformableTargets() { return {{"deformable_frame", FrameSeeds, RunFrame}}; }

}  // namespace leeward::testing
