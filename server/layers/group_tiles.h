// The tiles of a layer whose things are each sent whole: pictures at some levels, and a small state
// at the last.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "server/layers/places.h"
#include "server/stream/tile_source.h"

namespace leeward {

class GroupTile : public Tile {
 public:
  // On the simulation's thread. Its thing may be gone.
  virtual void Capture() = 0;
  TileVersion version() const final { return version_; }

 protected:
  TileVersion version_ = 0;
};

// It is always sent whole.
class StateTile final : public GroupTile {
 public:
  // It gives the payload, or "" for no change.
  explicit StateTile(std::function<std::string()> read) : read_(std::move(read)) {}

  void Capture() override { fresh_ = read_(); }
  bool Update(TileVersion now) override {
    if (fresh_.empty() || fresh_ == bytes_) return false;
    bytes_ = fresh_;
    version_ = now;
    return true;
  }
  TileVersion After(TileVersion /*from*/) const override { return 0; }
  std::string EncodeWhole() const override { return bytes_; }
  std::string EncodeDifference(TileVersion /*from*/, TileVersion /*to*/) const override {
    return bytes_;
  }

 private:
  const std::function<std::string()> read_;
  std::string fresh_, bytes_;
};

// It keeps its last few states, so that a client which has missed some still gets a difference.
template <class State>
class HistoryTile : public GroupTile {
 public:
  TileVersion After(TileVersion from) const final {
    const auto found = history_.find(from);
    return found != history_.end() && from != version_ ? std::next(found)->first : 0;
  }
  std::string EncodeWhole() const final { return Encode(nullptr, *newest()); }
  std::string EncodeDifference(TileVersion from, TileVersion to) const final {
    return Encode(&history_.at(from), history_.at(to));
  }

 protected:
  // With no state before it, the payload is whole.
  virtual std::string Encode(const State* before, const State& after) const = 0;

  const State* newest() const { return history_.empty() ? nullptr : &history_.rbegin()->second; }
  // Returns whether it is new.
  bool Keep(TileVersion now, State state) {
    if (newest() != nullptr && state == *newest()) return false;
    history_.insert_or_assign(version_ = now, std::move(state));
    if (history_.size() > kKept) history_.erase(history_.begin());
    return true;
  }

 private:
  static constexpr size_t kKept = 6;

  std::map<TileVersion, State> history_;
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
  bool HasTile(int level, const Vec3i& place) const final {
    return level < layout_.levels && place.y == 0 && place.z == 0;
  }
  double FloorAt(double x, double y) const final { return FloorOf(*terrain_, x, y); }
  TileGroups Groups() const final {
    const std::lock_guard lock(mutex_);
    return groups_;
  }
  // MakeTile must make GroupTiles.
  void Capture(std::span<Tile* const> tiles) final {
    for (Tile* tile : tiles) static_cast<GroupTile*>(tile)->Capture();
  }

 protected:
  void SetGroups(std::vector<TileGroup> groups) {
    auto shared = std::make_shared<const std::vector<TileGroup>>(std::move(groups));
    const std::lock_guard lock(mutex_);
    groups_ = std::move(shared);
  }

 private:
  const std::shared_ptr<const Terrain> terrain_;
  const TileLayout layout_;
  mutable std::mutex mutex_;
  TileGroups groups_;
};

}  // namespace leeward
