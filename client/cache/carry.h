// Carries a gameplay tile's newer change into the finer tiles under it, until their own comes.
#pragma once

#include <array>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "client/cache/snapshot.h"

namespace leeward {

// A fine tile that has not changed may be late, or just steady. So a cell takes what its parent has
// gained since the tile's last version, but no more than would make their means equal.
class Carrier {
 public:
  // Call it with each version that a tile gets.
  void Note(const WindWorld& world, const TileKey& key, const FlowTile& tile);
  void Forget(uint64_t key);

  // Once a frame: the fine tiles that are now to show something else.
  std::vector<uint64_t> TakeOutdated(const WindWorld& world);
  // Adds the change to such a tile's last version.
  void AddTo(const WindWorld& world, const TileKey& key, FlowTile& tile) const;

 private:
  // One for each of the parent's cells that a fine tile covers.
  using Patch = std::vector<Vec3f>;
  struct Parent {
    std::array<Vec3f, kTileCells> velocities;
    bool changed = false;
  };
  struct Fine {
    Patch means;
    Patch basis;  // The parent's, at the end of the frame that brought those. Empty until then.
    Patch carried;
  };

  absl::flat_hash_map<uint64_t, std::unique_ptr<Parent>> parents_;
  absl::flat_hash_map<uint64_t, Fine> fines_;
};

}  // namespace leeward
