// A source of surface tiles, for any of the water's layers.
#pragma once

#include <functional>

#include <absl/status/statusor.h>

#include "kernels/codec/surface_codec.h"
#include "kernels/graph/sheet.h"
#include "server/layers/tiles/coded_tile.h"

namespace leeward {

// Where a layer's nodes lie. Its gameplay level is 0.
struct SurfaceGrid {
  Vec2d first_m;
  Vec2d size_m;
  double spacing_m = 1;
  int levels = 1;
  double reach_m = 0;  // As a TileLayout's.

  // The same, with levels until one tile covers it.
  SurfaceGrid WithAllLevels() const;
  // The same, grown by whole tiles to a sailing distance all round.
  SurfaceGrid WithOpenSea() const;
  // False if its tiles' places would not fit in their keys.
  bool Fits() const;
  // The number of a tile's node among those of level 0.
  static Place2 NodeOf(int level, const Vec3i& place, int node) {
    return {(place.x * kSurfaceSpan + node % kSurfaceSide) << level,
            (place.y * kSurfaceSpan + node / kSurfaceSide) << level};
  }
  Vec2d PlaceOf(const Place2& node) const {
    return {first_m.x + node.x * spacing_m, first_m.y + node.y * spacing_m};
  }
};

class SurfaceTiles : public TileSource {
 public:
  // Brings a tile's planes, which start as zeros, up to date. False if it knows that none changed.
  using Filler = std::function<bool(SurfaceTile&)>;
  // Safe on any thread.
  using FillerMaker = std::function<Filler(int level, const Vec3i& place)>;

  // Fillers that read a device may leave their work to `finish`, which follows each batch of them.
  SurfaceTiles(
      const SurfaceGrid& grid, SurfaceFormat format, FillerMaker make_filler,
      std::function<void()> finish = [] {});

  const SurfaceGrid& grid() const { return grid_; }
  const TileLayout& layout() const override { return layout_; }
  bool HasTile(int level, const Vec3i& place) const override;
  double FloorAt(double /*x*/, double /*y*/) const override { return 0; }
  std::unique_ptr<Tile> MakeTile(int level, const Vec3i& place) const override;
  void Refit(Tile& tile, int level, const Vec3i& place) const override;
  void Capture(std::span<Tile* const> tiles) override;

 private:
  SurfaceGrid grid_;
  TileLayout layout_;
  SurfaceFormat format_;
  FillerMaker make_filler_;
  std::function<void()> finish_;
};

// For a tile that never changes. `value(node, channel)` takes the nodes of level 0.
SurfaceTiles::Filler ConstantFiller(int level, const Vec3i& place,
                                    std::function<float(const Place2&, int)> value);

// The tiles of a batch that have news, so that all their cells are read at once.
struct WaitingTiles {
  void Add(SurfaceTile& tile, std::span<const Place2> its_cells) {
    tiles.push_back(&tile);
    cells.insert(cells.end(), its_cells.begin(), its_cells.end());
  }

  std::vector<SurfaceTile*> tiles;
  std::vector<Place2> cells;  // One for each node of each.
};

// Tells a tile whether any of its cells can have changed.
class BrickWatch {
 public:
  explicit BrickWatch(std::span<const Place2> cells);
  // True the first time.
  bool HasNews(const std::function<bool(const Place2&)>& is_awake, int64_t revision);

 private:
  std::vector<Place2> bricks_;
  int64_t revision_ = -1;
  bool awake_ = true;
};

}  // namespace leeward
