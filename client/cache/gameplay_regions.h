// Where a world has gameplay tiles finer than its gameplay level.
#pragma once

#include <vector>

#include <absl/container/flat_hash_map.h>

#include "kernels/codec/tile.h"

namespace leeward {

namespace v1 {
class WindInfo;
}
class TileIndex;

class GameplayRegions {
 public:
  GameplayRegions() = default;
  // Of a checked world.
  explicit GameplayRegions(const v1::WindInfo& wind);

  // A bit for each of their levels.
  uint32_t levels() const { return levels_; }
  // Whether a client with more tiles than these might sample the point at a level finer than
  // `level`. Its true height is within `doubt_m` of the given one.
  bool MayBeFiner(const TileLayout& layout, const TileIndex& held, int level, const Vec3d& point_m,
                  double doubt_m) const;

 private:
  bool LacksATile(const TileLayout& layout, const TileIndex& held, int level, const Vec3d& point_m,
                  double doubt_m) const;

  uint32_t levels_ = 0;
  absl::flat_hash_map<uint64_t, std::vector<int>> columns_;  // Their tiles' z, by ColumnKey.
};

}  // namespace leeward
