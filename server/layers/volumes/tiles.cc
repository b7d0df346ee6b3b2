#include "server/layers/volumes/tiles.h"

#include "kernels/volume/codec.h"

namespace leeward {
namespace {

// No level is coarser than the first whose longest side has so few cells.
constexpr int kCoarsestSide = 12;
constexpr int kMostNear = 8;
// In a frame, for each cell of a box's largest side.
constexpr double kUsualBytes = 1.3;

std::string Wrap(const v1::VolumeTile& tile) {
  return kVolumeTileHeader + tile.SerializeAsString();
}

// Null if it is gone.
Volume* Find(const Volumes& volumes, uint32_t id) {
  const auto found =
      std::ranges::find(volumes, id, [](const auto& each) { return each->info().id(); });
  return found != volumes.end() ? found->get() : nullptr;
}

class PictureTile final : public GroupTile {
 public:
  PictureTile(const Volumes& volumes, uint32_t id, int level)
      : volumes_(volumes), id_(id), level_(level) {}

  void Capture() override {
    Volume* const volume = Find(volumes_, id_);
    if (volume == nullptr) return;
    std::shared_ptr<const VolumeFields> fields = volume->Fields();
    if (fields == seen_.lock()) return;
    seen_ = fresh_ = std::move(fields);
    fresh_info_ = volume->info();
  }
  bool Update(TileVersion now) override {
    const std::shared_ptr<const VolumeFields> fields = std::move(fresh_);
    if (!fields) return false;
    // A window that has moved is sent whole.
    if (fields->box != std::exchange(box_, fields->box)) {
      encoder_.emplace(fields->kind, box_, level_);
      info_ = fresh_info_;
      version_ = 0;
    }
    if (!encoder_->Update(MakePicture(*fields, level_))) return false;
    before_ = std::exchange(version_, now);
    return true;
  }
  TileVersion After(TileVersion from) const override {
    return from != 0 && from == before_ ? version_ : 0;
  }
  std::string EncodeWhole() const override {
    v1::VolumeTile tile;
    *tile.mutable_info() = info_;
    tile.set_picture(encoder_->EncodeWhole());
    return Wrap(tile);
  }
  std::string EncodeDifference(TileVersion /*from*/, TileVersion /*to*/) const override {
    v1::VolumeTile tile;
    tile.set_picture(encoder_->EncodeDifference());
    return Wrap(tile);
  }

 private:
  const Volumes& volumes_;
  const uint32_t id_;
  const int level_;
  v1::VolumeInfo info_, fresh_info_;
  VolumeBox box_;
  std::shared_ptr<const VolumeFields> fresh_;
  std::weak_ptr<const VolumeFields> seen_;
  std::optional<VolumeEncoder> encoder_;
  TileVersion before_ = 0;
};

TileGroup GroupOf(const Volume& volume) {
  const VolumeBox& box = volume.window();
  const auto [x, y, z] = box.cells;
  TileGroup group{static_cast<int>(volume.info().id()),
                  box.origin_m,
                  box.FarCorner(),
                  box.cell_m,
                  volume.settings().reach_m,
                  kUsualBytes * std::max({x * y, x * z, y * z})};
  while (box.Coarser(group.first_level).count() > kMostPictureCells) ++group.first_level;
  while (group.last_level + 1 < kVolumeStateLevel && std::max({x, y, z}) > kCoarsestSide
                                                                               << group.last_level)
    ++group.last_level;
  return group;
}

}  // namespace

VolumeTiles::VolumeTiles(const Volumes& volumes, std::shared_ptr<const Terrain> terrain)
    : GroupTiles(std::move(terrain), kVolumeStateLevel, kMostNear), volumes_(volumes) {}

void VolumeTiles::Relist() {
  std::vector<TileGroup> groups(volumes_.size());
  std::ranges::transform(volumes_, groups.begin(),
                         [](const auto& volume) { return GroupOf(*volume); });
  SetGroups(std::move(groups));
}

std::unique_ptr<Tile> VolumeTiles::MakeTile(int level, const Vec3i& place) const {
  if (level < kVolumeStateLevel) return std::make_unique<PictureTile>(volumes_, place.x, level);
  return std::make_unique<StateTile>([this, id = place.x] {
    const Volume* const volume = Find(volumes_, id);
    if (volume == nullptr) return std::string();
    v1::VolumeTile tile;
    *tile.mutable_state() = volume->State();
    return Wrap(tile);
  });
}

}  // namespace leeward
