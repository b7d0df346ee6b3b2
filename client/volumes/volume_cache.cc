#include "client/volumes/volume_cache.h"

namespace leeward {
namespace {

constexpr size_t kKeptVersions = 3;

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

// While the server changes a volume's level it sends both. The newcomer is the one to show.
absl::Status VolumeTileDecoder::Take(const GroupUpdate& update, const Tile& tile, Levels& levels,
                                     Held& held) {
  if (update.level == kVolumeStateLevel) {
    if (!std::ranges::all_of(tile.state().loads(), IsSaneLoad<v1::ColliderLoad>))
      return Senseless(kThing);
    held.state = std::make_shared<const v1::VolumeState>(tile.state());
    return absl::OkStatus();
  }
  std::optional<VolumeDecoder>& decoder = levels[update.level];
  if (update.whole) {
    const std::optional<VolumeBox> box = BoxOf(tile.info(), update.level);
    if (!box) return Senseless(kThing);
    decoder.emplace(static_cast<VolumeKind>(tile.info().kind()), *box, update.level);
    held.info = std::make_shared<const v1::VolumeInfo>(tile.info());
  }
  LW_ASSIGN_OR_RETURN(QuantisedVolume quantised, decoder->Apply(tile.picture()));
  const int shown = held.versions.empty() ? update.level : held.versions.back().level;
  if (!update.newcomer && shown != update.level && levels.contains(shown)) return absl::OkStatus();
  held.versions.push_back({static_cast<double>(update.frame_tick), update.level,
                           std::make_shared<const QuantisedVolume>(std::move(quantised))});
  update.ForgetOld(held.versions, kKeptVersions);
  return absl::OkStatus();
}

void VolumeTileDecoder::Drop(int level, const Levels& levels, Held& held) {
  if (level == kVolumeStateLevel) held.state = HeldVolume().state;
  if (levels.begin()->first == kVolumeStateLevel) held = {.state = held.state};
}

}  // namespace leeward
