// A world's volumes as tiles: for each, one picture at every level, and its state at the last.
#pragma once

#include <mutex>

#include "server/layers/volumes/volume.h"

namespace leeward {

using Volumes = std::vector<std::unique_ptr<Volume>>;

class VolumeTiles final : public TileSource {
 public:
  static constexpr uint32_t kLastId = (1 << 18) - 1;

  // The list must outlive it.
  VolumeTiles(const Volumes& volumes, std::shared_ptr<const Terrain> terrain);

  // Call it whenever the list has changed.
  void Relist();

  const TileLayout& layout() const override { return layout_; }
  bool HasTile(int level, const Vec3i& place) const override {
    return level < layout_.levels && place.y == 0 && place.z == 0;
  }
  double FloorAt(double x, double y) const override { return FloorOf(*terrain_, x, y); }
  TileGroups Groups() const override;
  std::unique_ptr<Tile> MakeTile(int level, const Vec3i& place) const override;
  void Capture(std::span<Tile* const> tiles) override;

 private:
  const Volumes& volumes_;
  const std::shared_ptr<const Terrain> terrain_;
  const TileLayout layout_;
  mutable std::mutex mutex_;
  TileGroups groups_;
};

}  // namespace leeward
