#include "server/layers/wetness/tiles.h"

#include "kernels/surface/atlas.h"

namespace leeward {
namespace {

constexpr int kMostNear = 16, kCoarsestSide = 32;
constexpr double kUsualBytesATexel = 0.02, kReachSizes = 30;
constexpr int kFramesADripList = 10;

struct Shown {
  surface::Picture picture;
  std::string drips;  // A serialised SurfaceTile, which joins any other that it is appended to.

  friend bool operator==(const Shown&, const Shown&) = default;
};

class PictureTile final : public HistoryTile<Shown> {
 public:
  PictureTile(WetSurface& surface, int level)
      : surface_(surface), atlas_(surface.baked().texels.graph(), level) {}

  void Capture() override {
    if (auto fields = surface_.ReadFields(); fields != seen_.lock())
      seen_ = fresh_ = std::move(fields);
  }

  bool Update(TileVersion now) override {
    const std::shared_ptr<const WetSurface::Fields> fields = std::move(fresh_);
    if (!fields) return false;
    Shown shown = newest() != nullptr ? *newest() : Shown{surface::Picture(atlas_.side())};
    atlas_.Paint(fields->film_mm, surface_.info().capacity_mm(), 0, shown.picture);
    atlas_.Paint(fields->soaked_mm, surface_.info().soak_mm(), 1, shown.picture);
    if (++drips_age_ >= kFramesADripList || shown.drips.empty() || fields->drips.empty()) {
      v1::SurfaceTile tile;
      tile.mutable_drips()->Add(fields->drips.begin(), fields->drips.end());
      shown.drips = tile.SerializeAsString();
      drips_age_ = 0;
    }
    return Keep(now, std::move(shown));
  }

 private:
  // Drips that have not changed are left out. A list that has emptied is one drip with no place.
  std::string Encode(const Shown* before, const Shown& after) const override {
    v1::SurfaceTile tile;
    tile.set_picture(before != nullptr
                         ? surface::EncodeChange(before->picture, after.picture)
                         : surface::EncodeChange(surface::Picture(atlas_.side()), after.picture));
    const bool same = before != nullptr && before->drips == after.drips;
    if (!same && after.drips.empty()) tile.add_drips();
    return surface::kTileHeader + tile.SerializeAsString() + (same ? "" : after.drips);
  }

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

std::unique_ptr<Tile> WetTiles::MakeTile(int level, const Vec3i& place) const {
  WetSurface& surface = *surfaces_[place.x - 1];
  if (level < surface::kMotionLevel) return std::make_unique<PictureTile>(surface, level);
  return std::make_unique<StateTile>(
      [&surface] { return surface::kTileHeader + surface.State().SerializeAsString(); });
}

}  // namespace leeward
