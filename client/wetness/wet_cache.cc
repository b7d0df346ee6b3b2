#include "client/wetness/wet_cache.h"

#include <bit>

#include "client/cache/frame_check.h"
#include "kernels/status.h"

namespace leeward {
namespace {

// Twice what a server sends.
constexpr size_t kMostTextures = 64;

absl::Status Senseless() {
  return absl::DataLossError(
      "the server sent a surface that makes no sense; check that its version matches");
}

bool IsSane(const v1::Drip& drip) {
  const auto& at_m = drip.position_m();
  return at_m.size() == 3 && Length(Vec3f{at_m[0], at_m[1], at_m[2]}) < 1e9f &&
         std::isfinite(drip.ml_per_s());
}

}  // namespace

absl::Status WetCache::Apply(const v1::Frame& frame, const WindCache& wind) {
  if (frame.has_world()) {
    LW_RETURN_IF_ERROR(Start(frame.world()));
  } else if (layer_ < 0) {
    return absl::OkStatus();
  }
  held_.clock.Follow(frame, wind);
  for (const uint64_t key : frame.dropped()) Drop(key);
  for (const v1::TileUpdate& update : frame.tiles()) {
    if (TileKey::Unpack(update.key()).layer == layer_) LW_RETURN_IF_ERROR(Take(frame, update));
  }
  published_.Publish(held_);
  return absl::OkStatus();
}

absl::Status WetCache::Start(const v1::WorldInfo& world) {
  held_ = {};
  followed_.clear();
  infos_.clear();
  const auto layer = std::ranges::find_if(world.layers(), &v1::LayerInfo::has_wetness);
  layer_ = layer != world.layers().end() ? static_cast<int>(layer->index()) : -1;
  if (layer_ < 0) return absl::OkStatus();
  for (const v1::SurfaceInstance& info : layer->wetness().surfaces()) {
    if (!std::has_single_bit(info.resolution()) ||
        !(Abs(info.capacity_mm()) + Abs(info.soak_mm()) < 1e9))
      return Senseless();
    infos_[info.id()] = std::make_shared<const v1::SurfaceInstance>(info);
  }
  return absl::OkStatus();
}

void WetCache::Drop(uint64_t packed) {
  const TileKey key = TileKey::Unpack(packed);
  if (key.layer != layer_) return;
  followed_.erase(packed);
  const auto surface = held_.surfaces.find(key.place.x);
  if (surface == held_.surfaces.end()) return;
  HeldSurface& held = surface->second;
  if (key.level == surface::kMotionLevel) held.motion.reset();
  if (key.level != held.level) return;
  // What it shows is going, so any other level that is followed takes over.
  held.texture = nullptr;
  for (int level = surface::kMotionLevel; level-- > 0;) {
    const auto other = followed_.find(TileKey{layer_, level, key.place}.Pack());
    if (other != followed_.end())
      held = {held.info, held.motion, other->second.texture, held.drips, level, ++revision_};
  }
}

absl::Status WetCache::Take(const v1::Frame& frame, const v1::TileUpdate& update) {
  const TileKey key = TileKey::Unpack(update.key());
  v1::SurfaceTile tile;
  LW_RETURN_IF_ERROR(OpenGroupTile(update.payload(), surface::kTileHeader, "surface", tile));
  const auto info = infos_.find(key.place.x);
  if (info == infos_.end() || key.level > surface::kMotionLevel) return Senseless();
  HeldSurface& surface = held_.surfaces[key.place.x];
  surface.info = info->second;
  if (key.level < surface::kMotionLevel) return TakeTexture(frame, update, tile, surface);
  const Motion motion = Motion::From(tile.motion(), tile.since_s());
  if (!motion.IsSane()) return Senseless();
  surface.motion = motion;
  return absl::OkStatus();
}

// While the server changes a surface's level it sends both. The newcomer is the one to show.
absl::Status WetCache::TakeTexture(const v1::Frame& frame, const v1::TileUpdate& update,
                                   const v1::SurfaceTile& tile, HeldSurface& surface) {
  const int level = TileKey::Unpack(update.key()).level;
  const uint32_t side = surface.info->resolution() >> level;
  const TileVersion version = frame.tick() - update.age();
  const auto followed = followed_.find(update.key());
  const bool newcomer = followed == followed_.end();
  if (side < surface::kBlockSide || side > surface::kLongestSide ||
      followed_.size() > kMostTextures)
    return Senseless();
  if (update.span() != 0 && (newcomer || followed->second.version != version - update.span()))
    return absl::DataLossError(
        "a surface changes from a version that is not held; start a new stream");
  auto texture = update.span() == 0 ? std::make_shared<surface::Texture>(side)
                                    : std::make_shared<surface::Texture>(*followed->second.texture);
  LW_RETURN_IF_ERROR(surface::ApplyChange(tile.picture(), *texture));
  followed_[update.key()] = {texture, version};
  if (!newcomer && level != surface.level) return absl::OkStatus();
  surface = {surface.info, surface.motion, std::move(texture), surface.drips, level, ++revision_};
  if (tile.drips().empty()) return absl::OkStatus();
  auto drips = std::make_shared<std::vector<v1::Drip>>();
  std::ranges::copy_if(tile.drips(), std::back_inserter(*drips), IsSane);
  drips->resize(std::min<size_t>(drips->size(), kMostDrips));
  surface.drips = std::move(drips);
  return absl::OkStatus();
}

}  // namespace leeward
