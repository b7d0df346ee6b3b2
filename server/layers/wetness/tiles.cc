#include "server/layers/wetness/tiles.h"

#include "kernels/status.h"
#include "kernels/surface/atlas.h"

namespace leeward {
namespace {

constexpr int kMostNear = 16, kCoarsestSide = 32;
constexpr double kUsualBytesATexel = 0.02, kReachSizes = 30;
constexpr int kFramesADripList = 10;

struct Shown {
  // Drips that have not changed are left out. A list that has emptied is one drip with no place.
  std::string Encode(const Shown* before) const {
    v1::SurfaceTile tile;
    tile.set_picture(before != nullptr
                         ? surface::EncodeChange(before->texture, texture)
                         : surface::EncodeChange(surface::Texture(texture.side), texture));
    const bool same = before != nullptr && before->drips == drips;
    if (!same && drips.empty()) tile.add_drips();
    return surface::kTileHeader + tile.SerializeAsString() + (same ? "" : drips);
  }
  absl::Status Apply(std::string_view payload) {
    LW_ASSIGN_OR_RETURN(auto tile, OpenPayload<v1::SurfaceTile>(payload, surface::kTileHeader));
    LW_RETURN_IF_ERROR(surface::ApplyChange(tile.picture(), texture));
    tile.clear_picture();
    if (!tile.drips().empty()) drips = tile.SerializeAsString();
    return absl::OkStatus();
  }

  surface::Texture texture{0};
  std::string drips;  // A serialised SurfaceTile, which joins any other that it is appended to.

  friend bool operator==(const Shown&, const Shown&) = default;
};

bool HasTexture(uint32_t resolution, int level) {
  return resolution >> level >= surface::kBlockSide && resolution >> level <= surface::kLongestSide;
}

class TextureTile final : public Coded<CapturedTile, HistoryCoder<Shown>> {
 public:
  TextureTile(WetSurface& surface, int level)
      : surface_(surface), atlas_(surface.baked().texels.graph(), level) {}

  void Capture() override {
    if (auto fields = surface_.ReadFields(); fields != seen_.lock())
      seen_ = fresh_ = std::move(fields);
  }

  bool Update(TileVersion now) override {
    const std::shared_ptr<const WetSurface::Fields> fields = std::move(fresh_);
    if (!fields) return false;
    Shown shown =
        coder_.newest() != nullptr ? *coder_.newest() : Shown{surface::Texture(atlas_.side())};
    atlas_.Paint(fields->film_mm, surface_.info().capacity_mm(), 0, shown.texture);
    atlas_.Paint(fields->soaked_mm, surface_.info().soak_mm(), 1, shown.texture);
    if (++drips_age_ >= kFramesADripList || shown.drips.empty() || fields->drips.empty()) {
      v1::SurfaceTile tile;
      tile.mutable_drips()->Add(fields->drips.begin(), fields->drips.end());
      shown.drips = tile.SerializeAsString();
      drips_age_ = 0;
    }
    return coder_.Update(std::move(shown), now);
  }

 private:
  WetSurface& surface_;
  const surface::Atlas atlas_;
  std::shared_ptr<const WetSurface::Fields> fresh_;
  std::weak_ptr<const WetSurface::Fields> seen_;
  int drips_age_ = 0;
};

}  // namespace

WetTiles::WetTiles(const WetSurfaces& surfaces, std::shared_ptr<const Terrain> terrain)
    : GroupTiles(std::move(terrain), surface::kMotionLevel, kMostNear), surfaces_(surfaces) {}

void WetTiles::Relist(double time_s) {
  std::vector<TileGroup> groups;
  for (const std::unique_ptr<WetSurface>& surface : surfaces_) {
    const surface::TexelGraph& graph = surface->baked().texels.graph();
    const Bounds bounds = surface->BoundsAt(time_s);
    const auto cells = static_cast<double>(graph.cells.size());
    const double reach_m = surface->settings().reach_m;
    TileGroup& group = groups.emplace_back(TileGroup{
        static_cast<int>(surface->info().id()), bounds.low, bounds.high,
        std::sqrt(graph.area_m2 / cells),
        reach_m > 0 ? reach_m : kReachSizes * Length(graph.bounds.high - graph.bounds.low),
        kUsualBytesATexel * cells});
    while (graph.resolution >> group.first_level > surface::kLongestSide) ++group.first_level;
    while (graph.resolution >> group.last_level > kCoarsestSide) ++group.last_level;
  }
  SetGroups(std::move(groups));
}

bool WetTiles::HasTile(int level, const Vec3i& place) const {
  return GroupTiles::HasTile(level, place) && place.x >= 1 && place.x <= std::ssize(surfaces_) &&
         (level == surface::kMotionLevel ||
          HasTexture(surfaces_[place.x - 1]->info().resolution(), level));
}

std::unique_ptr<Tile> WetTiles::MakeTile(int level, const Vec3i& place) const {
  WetSurface& surface = *surfaces_[place.x - 1];
  if (level < surface::kMotionLevel) return std::make_unique<TextureTile>(surface, level);
  return std::make_unique<StateTile>(
      [&surface] { return surface::kTileHeader + surface.State().SerializeAsString(); });
}

std::unique_ptr<Mirror> MakeWetMirror(const v1::WetnessInfo& layer, const TileKey& key) {
  const auto found = std::ranges::find(layer.surfaces(), key.place.x, &v1::SurfaceInstance::id);
  if (found == layer.surfaces().end() || !HasTexture(found->resolution(), key.level))
    return nullptr;
  return std::make_unique<MirrorOf<HistoryCoder<Shown>>>(
      Shown{surface::Texture(static_cast<int>(found->resolution() >> key.level))});
}

}  // namespace leeward
