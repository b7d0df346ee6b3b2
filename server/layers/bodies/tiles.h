// A world's bodies as tiles. kernels/bodies/wire.h says who gets which.
#pragma once

#include "server/layers/bodies/door_loads.h"
#include "server/layers/tick.h"
#include "server/layers/tiles/group_tiles.h"

namespace leeward {

class BodyTiles final : public GroupTiles {
 public:
  // The scene must outlive it.
  BodyTiles(const Scene& scene, std::shared_ptr<const Terrain> terrain);

  void SetDoors(DoorLoads::Loads loads) { on_doors_ = std::move(loads); }
  // Call it in each tick.
  void Relist();

  std::unique_ptr<Tile> MakeTile(int level, const Vec3i& place) const override;

 private:
  const Scene& scene_;
  DoorLoads::Loads on_doors_;
  std::vector<TileGroup> listed_;
  absl::flat_hash_map<uint32_t, double>
      loaded_s_;  // When each that has lately had a load last did.
};

std::unique_ptr<Mirror> MakeBodyMirror(int level);

}  // namespace leeward
