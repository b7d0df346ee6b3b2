// A world's volumes as tiles: for each, one quantised field at every level, and its state at the
// last.
#pragma once

#include "server/layers/tiles/group_tiles.h"
#include "server/layers/volumes/volume.h"

namespace leeward {

using Volumes = std::vector<std::unique_ptr<Volume>>;

class VolumeTiles final : public GroupTiles {
 public:
  // The list must outlive it.
  VolumeTiles(const Volumes& volumes, std::shared_ptr<const Terrain> terrain);

  // Call it whenever the list or a window has changed.
  void Relist();

  std::unique_ptr<Tile> MakeTile(int level, const Vec3i& place) const override;

 private:
  const Volumes& volumes_;
};

// Of a quantised field.
std::unique_ptr<Mirror> MakeVolumeMirror(int level);

}  // namespace leeward
