#include "client/volumes/volume_cache.h"

#include "client/cache/frame_check.h"
#include "kernels/status.h"

namespace leeward {
namespace {

// Twice what a server sends.
constexpr size_t kMostVolumes = 16, kMostFields = 32;
constexpr size_t kKeptVersions = 3;

absl::Status Senseless() {
  return absl::DataLossError(
      "the server sent a volume that makes no sense; check that its version matches");
}

std::optional<VolumeBox> BoxOf(const v1::VolumeInfo& info, int level) {
  const Vec3<uint32_t> cells{info.cells_x(), info.cells_y(), info.cells_z()};
  const VolumeBox box{ToVector(info.origin_m()), info.cell_m(), Cast<int>(cells)};
  const bool sane = info.kind() != v1::VOLUME_KIND_UNSPECIFIED &&
                    v1::VolumeKind_IsValid(info.kind()) &&
                    Length(box.origin_m) + std::abs(info.ground_m()) < 1e10 && box.cell_m >= 1e-4 &&
                    box.cell_m <= 1e5 && std::max({cells.x - 1, cells.y - 1, cells.z - 1}) < 4096 &&
                    box.Coarser(level).count() <= kMostQuantisedCells;
  return sane ? std::optional(box) : std::nullopt;
}

}  // namespace

absl::Status VolumeCache::Apply(const v1::Frame& frame, const WindCache& wind) {
  if (frame.has_world()) {
    const v1::WorldInfo& world = frame.world();
    const auto layer = std::ranges::find_if(world.layers(), &v1::LayerInfo::has_volumes);
    layer_ = layer != world.layers().end() ? static_cast<int>(layer->index()) : -1;
    held_ = {};
    followed_.clear();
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

void VolumeCache::Drop(uint64_t packed) {
  TileKey key = TileKey::Unpack(packed);
  if (key.layer != layer_) return;
  followed_.erase(packed);
  const auto volume = held_.volumes.find(key.place.x);
  if (volume == held_.volumes.end()) return;
  if (key.level == kVolumeStateLevel) volume->second.state = HeldVolume().state;
  bool has_field = false;
  for (key.level = 0; key.level < kVolumeStateLevel; ++key.level)
    has_field |= followed_.contains(key.Pack());
  if (has_field) return;
  volume->second = {.state = volume->second.state};
  if (volume->second.state->ByteSizeLong() == 0) held_.volumes.erase(volume);
}

absl::Status VolumeCache::Take(const v1::Frame& frame, const v1::TileUpdate& update) {
  const TileKey key = TileKey::Unpack(update.key());
  v1::VolumeTile tile;
  LW_RETURN_IF_ERROR(OpenGroupTile(update.payload(), kVolumeTileHeader, "volume", tile));
  if (key.level > kVolumeStateLevel) return Senseless();
  HeldVolume& volume = held_.volumes[key.place.x];
  if (held_.volumes.size() > kMostVolumes || followed_.size() > kMostFields) return Senseless();
  if (key.level < kVolumeStateLevel) return TakeField(frame, update, tile, volume);
  if (!std::ranges::all_of(tile.state().loads(), IsSaneLoad<v1::ColliderLoad>)) return Senseless();
  volume.state = std::make_shared<const v1::VolumeState>(tile.state());
  return absl::OkStatus();
}

// While the server changes a volume's level it sends both. The newcomer is the one to show.
absl::Status VolumeCache::TakeField(const v1::Frame& frame, const v1::TileUpdate& update,
                                    const v1::VolumeTile& tile, HeldVolume& volume) {
  TileKey key = TileKey::Unpack(update.key());
  const int level = key.level;
  const TileVersion version = frame.tick() - update.age();
  const bool newcomer = !followed_.contains(update.key());
  if (update.span() == 0) {
    const std::optional<VolumeBox> box = BoxOf(tile.info(), level);
    if (!box) return Senseless();
    followed_.erase(update.key());
    followed_.emplace(update.key(), Followed{VolumeDecoder(
                                        static_cast<VolumeKind>(tile.info().kind()), *box, level)});
    volume.info = std::make_shared<const v1::VolumeInfo>(tile.info());
  } else if (newcomer || volume.info == nullptr ||
             followed_.at(update.key()).version != version - update.span()) {
    return absl::DataLossError(
        "a volume changes from a version that is not held; start a new stream");
  }
  Followed& followed = followed_.at(update.key());
  followed.version = version;
  LW_ASSIGN_OR_RETURN(QuantisedVolume quantised, followed.decoder.Apply(tile.picture()));
  if (!newcomer && !volume.versions.empty()) {
    key.level = volume.versions.back().level;
    if (key.level != level && followed_.contains(key.Pack())) return absl::OkStatus();
  }
  volume.versions.push_back({static_cast<double>(frame.tick()), level,
                             std::make_shared<const QuantisedVolume>(std::move(quantised))});
  if (volume.versions.size() > kKeptVersions) volume.versions.erase(volume.versions.begin());
  return absl::OkStatus();
}

}  // namespace leeward
