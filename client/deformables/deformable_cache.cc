#include "client/deformables/deformable_cache.h"

namespace leeward {
namespace {

constexpr size_t kKeptVersions = 12;

}  // namespace

// Across a tear, the new vertices have no earlier places. It shows whichever skin is nearer in
// time.
HeldDeformable::Moment HeldDeformable::At(double tick, double ticks_per_frame) const {
  size_t after = 0;
  while (after + 1 < versions.size() && static_cast<double>(versions[after].tick) < tick - 1e-3)
    ++after;
  const Version &second = versions[after], &first = versions[after > 0 ? after - 1 : 0];
  const double share =
      Clamp(1 + (tick - static_cast<double>(second.tick)) / ticks_per_frame, 0.0, 1.0);
  if (first.skin == second.skin) return {first, second, share};
  return share < 0.5 ? Moment{first, first} : Moment{second, second};
}

void DeformableTileDecoder::Drop(int level, const Levels& /*levels*/, Held& held) {
  level == deform::kLoadLevel ? held.loads.reset() : held.versions.clear();
}

absl::Status DeformableTileDecoder::Take(const GroupUpdate& update, const Tile& tile,
                                         Levels& /*levels*/, Held& held) {
  if (update.level == deform::kLoadLevel) {
    if (!std::ranges::all_of(tile.loads(), IsSaneLoad<v1::PinLoad>)) return Senseless(kThing);
    held.loads = std::make_shared<const v1::DeformableTile>(tile);
    return absl::OkStatus();
  }
  const HeldDeformable::Version last =
      held.versions.empty() ? HeldDeformable::Version{} : held.versions.back();
  std::shared_ptr<const HeldDeformable::Skin> skin = last.skin;
  if (tile.has_info()) {
    LW_ASSIGN_OR_RETURN(deform::Topology topology, deform::DecodeTopology(tile.topology()));
    if (!std::isfinite(tile.info().radius_m())) return Senseless(kThing);
    if (skin == nullptr || skin->info.topology() != tile.info().topology() ||
        skin->codec.topology() != topology)
      skin = std::make_shared<const HeldDeformable::Skin>(
          HeldDeformable::Skin{tile.info(), deform::VertexCodec(std::move(topology))});
  } else if (skin == nullptr || update.whole) {
    return Senseless(kThing);
  }
  LW_ASSIGN_OR_RETURN(
      std::vector<Vec3i> steps,
      skin->codec.Decode(tile.has_info() ? nullptr : last.steps.get(), tile.vertices()));
  held.versions.push_back({update.version, std::move(skin),
                           std::make_shared<const std::vector<Vec3i>>(std::move(steps))});
  update.ForgetOld(held.versions, kKeptVersions);
  return absl::OkStatus();
}

}  // namespace leeward
