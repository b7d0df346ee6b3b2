// The bodies' part of what a client receives.
#include <google/protobuf/text_format.h>

#include "client/bodies/body_cache.h"
#include "tests/fuzz/group_frames.h"

namespace leeward::testing {
namespace {

// A boat, whole and then with its sail trimmed, with its loads.
std::vector<v1::Frame> MakeFrames() {
  v1::BodyTile whole, change;
  google::protobuf::TextFormat::ParseFromString(
      "name: 'a' part_count: 3 mass_kg: 9 load {liquid {force_n: [1, 2, 3]}}"
      "parts {index: 0 part {mesh {} boxes_m: [0, 0, 0, 1, 2, 3]}}"
      "parts {index: 1 part {shape {cone {radius_m: 1 length_m: 2}} orientation {x: 1}}}"
      "parts {index: 2 part {foil {area_m2: 2}}}",
      &whole);
  google::protobuf::TextFormat::ParseFromString(
      "part_count: 3 parts {index: 2 part {foil {area_m2: 2 curve {angle_deg: 5 lift: 1}}}}",
      &change);
  for (const int64_t value : PackMotion({2, 0, {{}, {1, 2, 3}, {0, 0, 1}}})) {
    whole.add_motion(value);
    change.add_motion(value + 1);
  }
  return GroupFrames("bodies {}", kBodyLoadLevel, kBodyTileHeader + whole.SerializeAsString(),
                     kBodyTileHeader + change.SerializeAsString());
}

absl::StatusOr<bool> RunFrame(std::string_view input) {
  static const v1::Frame first = MakeFrames()[0];
  BodyCache cache;
  absl::StatusOr<bool> accepted = ApplyAfter(first, input, cache);
  const BodyCache::Reader held(cache.published());
  for (const auto& [id, body] : held->groups) {
    if (!body.watched()) continue;
    Vec3d sum = body.At(3, held->clock).pose.ToWorld({1, 1, 1}) + body.loads.sum().force_n;
    for (const Probe& probe : *body.form->probes) sum += Cast<double>(probe.drag_m2);
    for (const Foil& foil : body.form->model.foils)
      sum += Cast<double>(foil.ForceIn({-1, 1, 0}, 1));
    if (!IsFinite(sum) || body.form->probes->size() > kMostProbes)
      return absl::InternalError("a body is out of range");
  }
  return accepted;
}

std::vector<std::string> FrameSeeds() {
  return {MakeFrames()[0].SerializeAsString(), MakeFrames()[1].SerializeAsString()};
}

}  // namespace

std::vector<FuzzTarget> BodyTargets() { return {{"body_frame", FrameSeeds, RunFrame}}; }

}  // namespace leeward::testing
