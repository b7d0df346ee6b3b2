// A world's wet surfaces as tiles: for each, a texture at several levels, and its motion.
#pragma once

#include "server/layers/tiles/group_tiles.h"
#include "server/layers/wetness/instance.h"

namespace leeward {

// A surface's id is its place here, counted from 1. The list does not change once the world runs.
using WetSurfaces = std::vector<std::unique_ptr<WetSurface>>;

class WetTiles final : public GroupTiles {
 public:
  // The list must outlive it.
  WetTiles(const WetSurfaces& surfaces, std::shared_ptr<const Terrain> terrain);

  // Call it whenever one has moved.
  void Relist(double time_s);
  bool HasTile(int level, const Vec3i& place) const override;
  std::unique_ptr<Tile> MakeTile(int level, const Vec3i& place) const override;

 private:
  const WetSurfaces& surfaces_;
};

// Of a texture. Null if the layer has no such one.
std::unique_ptr<Mirror> MakeWetMirror(const v1::WetnessInfo& layer, const TileKey& key);

}  // namespace leeward
