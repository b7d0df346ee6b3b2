#include "server/layers/water/surface_tiles.h"

#include <algorithm>

namespace leeward {
namespace {

constexpr double kOpenSeaM = 100'000;
constexpr double kMostTiles = 1 << 18;
// The sixteenth is left for the ocean's own use.
constexpr int kMostLevels = 15;
constexpr size_t kTilesAtOnce = 128;

class FilledTile final : public Coded<CapturedTile, SurfaceEncoder> {
 public:
  FilledTile(SurfaceFormat format, SurfaceTiles::Filler fill, bool may_cut)
      : Coded(format), may_cut_(may_cut), fill_(std::move(fill)), planes_(format.size()) {}

  void SetFiller(SurfaceTiles::Filler fill) { fill_ = std::move(fill); }
  void Capture() override { fresh_ |= fill_(planes_); }
  std::optional<Demand> Weigh() override {
    if (!may_cut_) return std::nullopt;
    Take();
    return coder_.demand();
  }
  bool Update(TileVersion now) override {
    Take();
    return coder_.Publish(now, TakeCut());
  }

 private:
  void Take() {
    if (std::exchange(fresh_, false)) coder_.Take(planes_);
  }

  const bool may_cut_;
  SurfaceTiles::Filler fill_;
  SurfaceTile planes_;
  bool fresh_ = true;
};

}  // namespace

SurfaceGrid SurfaceGrid::WithAllLevels() const {
  SurfaceGrid grid = *this;
  while (grid.levels < kMostLevels &&
         std::ldexp(kSurfaceSpan * spacing_m, grid.levels - 1) < std::max(size_m.x, size_m.y)) {
    ++grid.levels;
  }
  return grid;
}

SurfaceGrid SurfaceGrid::WithOpenSea() const {
  const double tile_m = kSurfaceSpan * spacing_m, margin_m = tile_m * std::ceil(kOpenSeaM / tile_m);
  return {{first_m.x - margin_m, first_m.y - margin_m},
          {size_m.x + 2 * margin_m, size_m.y + 2 * margin_m},
          spacing_m,
          levels,
          reach_m};
}

bool SurfaceGrid::Fits() const {
  return std::max(size_m.x, size_m.y) < kMostTiles * kSurfaceSpan * spacing_m;
}

SurfaceTiles::SurfaceTiles(const SurfaceGrid& grid, SurfaceFormat format, FillerMaker make_filler,
                           std::function<void()> finish)
    : grid_(grid),
      format_(format),
      make_filler_(std::move(make_filler)),
      finish_(std::move(finish)) {
  const double cell_m = grid.spacing_m * kSurfaceSpan / kTileSide;
  const auto cells = [&](double length_m) {
    return std::max(static_cast<int>(std::ceil(length_m / cell_m)), 1);
  };
  layout_ = {.origin_m = {grid.first_m.x, grid.first_m.y},
             .cell_m = cell_m,
             .cells = {cells(grid.size_m.x), cells(grid.size_m.y), 1},
             .levels = grid.levels,
             .gameplay_level = 0,
             .reach_m = grid.reach_m};
}

bool SurfaceTiles::HasTile(int level, const Vec3i& place) const {
  if (level < 0 || level >= layout_.levels) return false;
  const Vec3i tiles = layout_.Tiles(level);
  return place.x >= 0 && place.y >= 0 && place.x < tiles.x && place.y < tiles.y && place.z == 0;
}

std::unique_ptr<Tile> SurfaceTiles::MakeTile(int level, const Vec3i& place) const {
  // Players can make ripples as busy as they like. A river's level must never be a guess.
  const bool may_cut = format_.data() == kRippleFormat;
  return std::make_unique<FilledTile>(format_, make_filler_(level, place), may_cut);
}

void SurfaceTiles::Refit(Tile& tile, int level, const Vec3i& place) const {
  if (auto* filled = dynamic_cast<FilledTile*>(&tile))
    filled->SetFiller(make_filler_(level, place));
}

void SurfaceTiles::Capture(std::span<Tile* const> tiles) {
  for (size_t index = 0; index < tiles.size(); ++index) {
    static_cast<CapturedTile*>(tiles[index])->Capture();
    if ((index + 1) % kTilesAtOnce == 0 || index + 1 == tiles.size()) finish_();
  }
}

SurfaceTiles::Filler ConstantFiller(int level, const Vec3i& place,
                                    std::function<float(const Place2&, int)> value) {
  return [level, place, value = std::move(value), done = false](SurfaceTile& tile) mutable {
    if (std::exchange(done, true)) return false;
    for (int channel = 0; channel < std::ssize(tile); ++channel) {
      for (int node = 0; node < kSurfaceNodes; ++node)
        tile[channel][node] = value(SurfaceGrid::NodeOf(level, place, node), channel);
    }
    return true;
  };
}

BrickWatch::BrickWatch(std::span<const Place2> cells) : bricks_(cells.size()) {
  std::ranges::transform(cells, bricks_.begin(), &Place2::brick);
  std::ranges::sort(bricks_, std::less());
  bricks_.erase(std::ranges::unique(bricks_).begin(), bricks_.end());
  bricks_.shrink_to_fit();
}

bool BrickWatch::HasNews(const std::function<bool(const Place2&)>& is_awake, int64_t revision) {
  if (std::exchange(revision_, revision) == revision) return false;
  const bool awake = std::ranges::any_of(bricks_, std::cref(is_awake));
  return std::exchange(awake_, awake) || awake;
}

}  // namespace leeward
