// The wind as a source of tiles.
#pragma once

#include <map>
#include <set>

#include "kernels/wind/field.h"
#include "server/layers/common/resources.h"
#include "server/layers/wind/detail_driver.h"
#include "server/stream/tile_source.h"

namespace leeward {

class WindTiles final : public TileSource {
 public:
  // The field must outlive it, and the detail, if any. `quality` is the codec's. On a GPU,
  // tiles stay there while its quota has room.
  WindTiles(WindField& field, const WindSettings& settings, const DetailDriver* detail,
            double quality, std::shared_ptr<MemoryQuota> gpu_memory);

  const TileLayout& layout() const override { return field_.layout(); }
  bool HasTile(int level, const Vec3i& place) const override {
    return field_.finder().HasTile(level, place);
  }
  double FloorAt(double x, double y) const override { return field_.finder().FloorAt(x, y); }
  std::shared_ptr<const std::vector<TileBox>> DetailBoxes() const override {
    return detail_ != nullptr ? detail_->boxes() : nullptr;
  }
  std::vector<Vec3i> TilesBeside(const Vec3i& place) const override;
  std::unique_ptr<Tile> MakeTile(int level, const Vec3i& place) const override;
  void Refit(Tile& tile, int level, const Vec3i& place) const override;
  std::vector<NewBlast> TakeBlasts() override { return std::exchange(blasts_, {}); }
  void Capture(std::span<Tile* const> tiles) override;

  // Keeps the tick's blasts, with the wind that they meet. A second call does nothing.
  void NoteBlasts(const Tick& tick, float signal_mps);
  // Fills in where the levels that `info` lists begin.
  void DescribeHeights(v1::WindInfo& info) const;
  // Lists the regions' levels that are gameplay levels by default.
  void DescribeRegions(v1::WindInfo& info) const;

 private:
  WindField& field_;
  const DetailDriver* detail_;
  double quality_;
  std::shared_ptr<MemoryQuota> gpu_memory_;  // Null with no GPU.
  std::map<int, std::set<int>> beside_;      // By the x of a graph's tiles.
  std::vector<NewBlast> blasts_;
  uint64_t noted_tick_ = 0;
};

}  // namespace leeward
