#include "server/layers/volumes/tiles.h"

#include "kernels/volume/codec.h"

namespace leeward {
namespace {

// No level is coarser than the first whose longest side has so few cells.
constexpr int kCoarsestSide = 12;
// In a frame, for each cell of a box's largest side.
constexpr double kUsualBytes = 1.3;

std::string Wrap(const v1::VolumeTile& tile) {
  return kVolumeTileHeader + tile.SerializeAsString();
}

class VolumeTile : public Tile {
 public:
  explicit VolumeTile(uint32_t given_id) : id(given_id) {}
  virtual void Capture(Volume& volume) = 0;
  TileVersion version() const final { return version_; }

  const uint32_t id;

 protected:
  TileVersion version_ = 0;
};

class PictureTile final : public VolumeTile {
 public:
  PictureTile(uint32_t given_id, int level) : VolumeTile(given_id), level_(level) {}

  void Capture(Volume& volume) override {
    if (!encoder_) info_ = volume.info();
    if (std::shared_ptr<const VolumeFields> fields = volume.Fields(); fields != seen_.lock())
      seen_ = fresh_ = std::move(fields);
  }
  bool Update(TileVersion now) override {
    const std::shared_ptr<const VolumeFields> fields = std::move(fresh_);
    if (!fields) return false;
    if (!encoder_) encoder_.emplace(fields->kind, fields->box, level_);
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
  const int level_;
  v1::VolumeInfo info_;
  std::shared_ptr<const VolumeFields> fresh_;
  std::weak_ptr<const VolumeFields> seen_;
  std::optional<VolumeEncoder> encoder_;
  TileVersion before_ = 0;
};

// It is always sent whole.
class StateTile final : public VolumeTile {
 public:
  using VolumeTile::VolumeTile;

  void Capture(Volume& volume) override {
    v1::VolumeTile tile;
    *tile.mutable_state() = volume.State();
    fresh_ = Wrap(tile);
  }
  bool Update(TileVersion now) override {
    if (fresh_ == bytes_) return false;
    bytes_ = fresh_;
    version_ = now;
    return true;
  }
  TileVersion After(TileVersion /*from*/) const override { return 0; }
  std::string EncodeWhole() const override { return bytes_; }
  std::string EncodeDifference(TileVersion /*from*/, TileVersion /*to*/) const override {
    return bytes_;
  }

 private:
  std::string fresh_, bytes_;
};

TileGroup GroupOf(const Volume& volume) {
  const VolumeBox& box = volume.settings().grid.box;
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
    : volumes_(volumes),
      terrain_(std::move(terrain)),
      layout_{.cells = {1, 1, 1},
              .levels = kVolumeStateLevel + 1,
              .gameplay_level = kVolumeStateLevel,
              .grouped = true} {}

void VolumeTiles::Relist() {
  auto groups = std::make_shared<std::vector<TileGroup>>();
  for (const std::unique_ptr<Volume>& volume : volumes_) groups->push_back(GroupOf(*volume));
  const std::lock_guard lock(mutex_);
  groups_ = std::move(groups);
}

TileGroups VolumeTiles::Groups() const {
  const std::lock_guard lock(mutex_);
  return groups_;
}

std::unique_ptr<Tile> VolumeTiles::MakeTile(int level, const Vec3i& place) const {
  if (level == kVolumeStateLevel) return std::make_unique<StateTile>(place.x);
  return std::make_unique<PictureTile>(place.x, level);
}

void VolumeTiles::Capture(std::span<Tile* const> tiles) {
  for (Tile* given : tiles) {
    auto& tile = *static_cast<VolumeTile*>(given);
    const auto volume =
        std::ranges::find(volumes_, tile.id, [](const auto& each) { return each->info().id(); });
    if (volume != volumes_.end()) tile.Capture(**volume);
  }
}

}  // namespace leeward
