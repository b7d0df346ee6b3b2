#include "client/deformables/deformable_cache.h"

#include "client/cache/frame_check.h"
#include "kernels/status.h"

namespace leeward {
namespace {

// Twice what a server sends.
constexpr size_t kMostDeformables = 128;
constexpr size_t kKeptVersions = 12;

absl::Status Senseless() {
  return absl::DataLossError(
      "the server sent a deformable that makes no sense; check that its version matches");
}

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

absl::Status DeformableCache::Apply(const v1::Frame& frame, const WindCache& wind) {
  if (frame.has_world()) {
    const auto& layers = frame.world().layers();
    const auto layer = std::ranges::find_if(layers, &v1::LayerInfo::has_deformables);
    layer_ = layer != layers.end() ? static_cast<int>(layer->index()) : -1;
    held_ = {};
  } else if (layer_ < 0) {
    return absl::OkStatus();
  }
  held_.clock.Follow(frame, wind);
  for (const uint64_t key : frame.dropped()) Drop(TileKey::Unpack(key));
  for (const v1::TileUpdate& update : frame.tiles()) {
    if (TileKey::Unpack(update.key()).layer == layer_) LW_RETURN_IF_ERROR(Take(frame, update));
  }
  published_.Publish(held_);
  return absl::OkStatus();
}

void DeformableCache::Drop(const TileKey& key) {
  const auto found = held_.deformables.find(key.place.x);
  if (key.layer != layer_ || found == held_.deformables.end()) return;
  HeldDeformable& held = found->second;
  key.level == deform::kLoadLevel ? held.loads.reset() : held.versions.clear();
  if (held.loads == nullptr && held.versions.empty()) held_.deformables.erase(found);
}

absl::Status DeformableCache::Take(const v1::Frame& frame, const v1::TileUpdate& update) {
  const TileKey key = TileKey::Unpack(update.key());
  v1::DeformableTile tile;
  LW_RETURN_IF_ERROR(OpenGroupTile(update.payload(), deform::kTileHeader, "deformable", tile));
  HeldDeformable& held = held_.deformables[key.place.x];
  if (key.level > deform::kLoadLevel || held_.deformables.size() > kMostDeformables)
    return Senseless();
  if (key.level == deform::kLoadLevel) {
    if (!std::ranges::all_of(tile.loads(), IsSaneLoad<v1::PinLoad>)) return Senseless();
    held.loads = std::make_shared<const v1::DeformableTile>(std::move(tile));
    return absl::OkStatus();
  }
  const TileVersion tick = frame.tick() - update.age();
  const HeldDeformable::Version last =
      held.versions.empty() ? HeldDeformable::Version{} : held.versions.back();
  std::shared_ptr<const HeldDeformable::Skin> skin = last.skin;
  if (tile.has_info()) {
    LW_ASSIGN_OR_RETURN(deform::Topology topology, deform::DecodeTopology(tile.topology()));
    if (!std::isfinite(tile.info().radius_m())) return Senseless();
    if (skin == nullptr || skin->info.topology() != tile.info().topology() ||
        skin->codec.topology() != topology)
      skin = std::make_shared<const HeldDeformable::Skin>(
          HeldDeformable::Skin{tile.info(), deform::VertexCodec(std::move(topology))});
  } else if (skin == nullptr || update.span() == 0 || last.tick != tick - update.span()) {
    return absl::DataLossError(
        "a deformable changes from a version that is not held; start a new stream");
  }
  LW_ASSIGN_OR_RETURN(
      std::vector<Vec3i> steps,
      skin->codec.Decode(tile.has_info() ? nullptr : last.steps.get(), tile.vertices()));
  held.versions.push_back(
      {tick, std::move(skin), std::make_shared<const std::vector<Vec3i>>(std::move(steps))});
  if (held.versions.size() > kKeptVersions) held.versions.erase(held.versions.begin());
  return absl::OkStatus();
}

}  // namespace leeward
