// A world's deformables as tiles: for each, its vertices, and the loads on its pins.
#pragma once

#include "server/layers/deformables/deformable.h"
#include "server/layers/tiles/group_tiles.h"

namespace leeward {

class DeformableTiles final : public GroupTiles {
 public:
  // The list must outlive it.
  DeformableTiles(const Deformables& list, std::shared_ptr<const Terrain> terrain);

  // Call it whenever one has come, gone or moved.
  void Relist();
  std::unique_ptr<Tile> MakeTile(int level, const Vec3i& place) const override;

 private:
  const Deformables& list_;
};

std::unique_ptr<Mirror> MakeVertexMirror();

}  // namespace leeward
