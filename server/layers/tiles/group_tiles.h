// The tiles of a layer whose things are each sent whole: quantised fields at some levels, and a
// small state at the last.
#pragma once

#include <functional>
#include <mutex>

#include "server/layers/common/places.h"
#include "server/layers/tiles/coded_tile.h"

namespace leeward {

// It is always sent whole.
class StateTile final : public Coded<CapturedTile, WholeCoder> {
 public:
  // It gives the payload, or "" for no change.
  explicit StateTile(std::function<std::string()> read) : read_(std::move(read)) {}

  void Capture() override { fresh_ = read_(); }
  bool Update(TileVersion now) override { return coder_.Update(fresh_, now); }

 private:
  const std::function<std::string()> read_;
  std::string fresh_;
};

class GroupTiles : public TileSource {
 public:
  static constexpr uint32_t kLastId = (1 << 18) - 1;

  GroupTiles(std::shared_ptr<const Terrain> terrain, int state_level, int most_groups)
      : terrain_(std::move(terrain)),
        layout_{.cells = {1, 1, 1},
                .levels = state_level + 1,
                .gameplay_level = state_level,
                .grouped = true,
                .most_groups = most_groups} {}

  const TileLayout& layout() const final { return layout_; }
  bool HasTile(int level, const Vec3i& place) const override {
    return level < layout_.levels && place.y == 0 && place.z == 0;
  }
  double FloorAt(double x, double y) const final { return FloorOf(*terrain_, x, y); }
  // Only between rounds.
  void SetTerrain(std::shared_ptr<const Terrain> terrain) { terrain_ = std::move(terrain); }
  TileGroups Groups() const final {
    const std::lock_guard lock(mutex_);
    return groups_;
  }
  // MakeTile must make CapturedTiles, whose things may be gone.
  void Capture(std::span<Tile* const> tiles) final {
    for (Tile* tile : tiles) static_cast<CapturedTile*>(tile)->Capture();
  }

 protected:
  void SetGroups(std::vector<TileGroup> groups) {
    auto shared = std::make_shared<const std::vector<TileGroup>>(std::move(groups));
    const std::lock_guard lock(mutex_);
    groups_ = std::move(shared);
  }

 private:
  std::shared_ptr<const Terrain> terrain_;
  const TileLayout layout_;
  mutable std::mutex mutex_;
  TileGroups groups_;
};

}  // namespace leeward
