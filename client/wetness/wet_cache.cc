#include "client/wetness/wet_cache.h"

#include <bit>

namespace leeward {
namespace {

bool IsSane(const v1::Drip& drip) {
  const auto& at_m = drip.position_m();
  return at_m.size() == 3 && Length(Vec3f{at_m[0], at_m[1], at_m[2]}) < 1e9f &&
         std::isfinite(drip.ml_per_s());
}

}  // namespace

absl::Status WetTileDecoder::Start(const v1::LayerInfo& layer) {
  infos_.clear();
  for (const v1::SurfaceInstance& info : layer.wetness().surfaces()) {
    if (!std::has_single_bit(info.resolution()) ||
        !(Abs(info.capacity_mm()) + Abs(info.soak_mm()) < 1e9))
      return Senseless(kThing);
    infos_[info.id()] = std::make_shared<const v1::SurfaceInstance>(info);
  }
  return absl::OkStatus();
}

void WetTileDecoder::Show(int level, std::shared_ptr<const surface::Texture> texture, Held& held) {
  held.texture = std::move(texture);
  held.level = level;
  held.revision = ++revision_;
}

// While the server changes a surface's level it sends both. The newcomer is the one to show.
absl::Status WetTileDecoder::Take(const GroupUpdate& update, const Tile& tile, Levels& levels,
                                  Held& held) {
  const auto info = infos_.find(update.id);
  if (info == infos_.end()) return Senseless(kThing);
  held.info = info->second;
  if (update.level == surface::kMotionLevel) {
    held.motion = Motion::From(tile.motion(), tile.since_s());
    return held.motion->IsSane() ? absl::OkStatus() : Senseless(kThing);
  }
  const uint32_t side = held.info->resolution() >> update.level;
  if (side < surface::kBlockSide || side > surface::kLongestSide) return Senseless(kThing);
  auto texture = update.whole ? std::make_shared<surface::Texture>(side)
                              : std::make_shared<surface::Texture>(*levels[update.level]);
  LW_RETURN_IF_ERROR(surface::ApplyChange(tile.picture(), *texture));
  levels[update.level] = texture;
  if (!update.newcomer && update.level != held.level) return absl::OkStatus();
  Show(update.level, std::move(texture), held);
  if (tile.drips().empty()) return absl::OkStatus();
  auto drips = std::make_shared<std::vector<v1::Drip>>();
  std::ranges::copy_if(tile.drips(), std::back_inserter(*drips), IsSane);
  drips->resize(std::min<size_t>(drips->size(), kMostDrips));
  held.drips = std::move(drips);
  return absl::OkStatus();
}

// If what it shows has gone, the finest other level takes over. The motion's has no texture.
void WetTileDecoder::Drop(int level, const Levels& levels, Held& held) {
  if (level == surface::kMotionLevel) {
    held.motion.reset();
  } else if (level == held.level) {
    Show(levels.begin()->first, levels.begin()->second, held);
  }
}

}  // namespace leeward
