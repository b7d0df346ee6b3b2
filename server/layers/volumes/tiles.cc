#include "server/layers/volumes/tiles.h"

#include "kernels/status.h"
#include "kernels/volume/codec.h"
#include "server/stream/vectors.h"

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

class FieldCoder {
 public:
  explicit FieldCoder(int level) : level_(level) {}

  // A window that has moved is sent whole.
  bool Update(const VolumeFields& fields, const v1::VolumeInfo& info, TileVersion now) {
    if (fields.box != box_) Start(fields.kind, fields.box, info);
    if (!encoder_->Update(Quantise(fields, level_))) return false;
    before_ = std::exchange(version_, now);
    return true;
  }
  absl::Status Follow(std::string_view payload, TileVersion version) {
    LW_ASSIGN_OR_RETURN(const auto tile, OpenPayload<v1::VolumeTile>(payload, kVolumeTileHeader));
    if (const v1::VolumeInfo& info = tile.info(); !encoder_) {
      const Vec3<uint32_t> cells{info.cells_x(), info.cells_y(), info.cells_z()};
      if (std::max({cells.x - 1, cells.y - 1, cells.z - 1}) >= kLongestSide)
        return absl::DataLossError("a volume's first quantised field has no box");
      Start(static_cast<VolumeKind>(info.kind()),
            {VectorOf(info.origin_m()), info.cell_m(), Cast<int>(cells)}, info);
    }
    before_ = std::exchange(version_, version);
    return encoder_->Follow(tile.picture());
  }

  TileVersion version() const { return version_; }
  TileVersion After(TileVersion from) const { return from != 0 && from == before_ ? version_ : 0; }
  std::string EncodeWhole() const {
    v1::VolumeTile tile;
    *tile.mutable_info() = info_;
    tile.set_picture(encoder_->EncodeWhole());
    return Wrap(tile);
  }
  std::string EncodeDifference(TileVersion /*from*/, TileVersion /*to*/) const {
    v1::VolumeTile tile;
    tile.set_picture(encoder_->EncodeDifference());
    return Wrap(tile);
  }

 private:
  static constexpr uint32_t kLongestSide = 4096;

  void Start(VolumeKind kind, const VolumeBox& box, const v1::VolumeInfo& info) {
    box_ = box;
    info_ = info;
    version_ = 0;
    encoder_ = std::make_unique<VolumeEncoder>(kind, box, level_);
  }

  const int level_;
  v1::VolumeInfo info_;
  VolumeBox box_;
  std::unique_ptr<VolumeEncoder> encoder_;
  TileVersion before_ = 0, version_ = 0;
};

class FieldTile final : public Coded<CapturedTile, FieldCoder> {
 public:
  FieldTile(const Volumes& volumes, uint32_t id, int level)
      : Coded(level), volumes_(volumes), id_(id) {}

  void Capture() override {
    Volume* const volume = Find(volumes_, id_);
    if (volume == nullptr) return;
    std::shared_ptr<const VolumeFields> fields = volume->Fields();
    if (fields == seen_.lock()) return;
    seen_ = fresh_ = std::move(fields);
    info_ = volume->info();
  }
  bool Update(TileVersion now) override {
    const std::shared_ptr<const VolumeFields> fields = std::move(fresh_);
    return fields && coder_.Update(*fields, info_, now);
  }

 private:
  const Volumes& volumes_;
  const uint32_t id_;
  v1::VolumeInfo info_;
  std::shared_ptr<const VolumeFields> fresh_;
  std::weak_ptr<const VolumeFields> seen_;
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
  while (box.Coarser(group.first_level).count() > kMostQuantisedCells) ++group.first_level;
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
  if (level < kVolumeStateLevel) return std::make_unique<FieldTile>(volumes_, place.x, level);
  return std::make_unique<StateTile>([this, id = place.x] {
    const Volume* const volume = Find(volumes_, id);
    if (volume == nullptr) return std::string();
    v1::VolumeTile tile;
    *tile.mutable_state() = volume->State();
    return Wrap(tile);
  });
}

std::unique_ptr<Mirror> MakeVolumeMirror(int level) {
  return std::make_unique<MirrorOf<FieldCoder>>(level);
}

}  // namespace leeward
