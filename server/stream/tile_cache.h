// The tiles that any client watches, and their payloads, which all clients share.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/stream/rations.h"
#include "server/stream/settings.h"

namespace leeward {

struct WatchedTile {
  struct Payload {
    TileVersion from = 0;  // 0 for the whole tile.
    TileVersion to = 0;
    std::string bytes;
    mutable bool asked_for = true;  // False while it has only been encoded ahead.
  };

  // The bytes that take a client from one version to another, if they have been encoded.
  const std::string* Find(TileVersion from, TileVersion to) const;

  // For each watcher, in each of its frames. A low budget counts for a while.
  void NoteBudget(double kbps, uint64_t tick) {
    constexpr uint64_t kTicksKept = 32;
    if (kbps > least_kbps && budget_tick != 0 && tick < budget_tick + kTicksKept) return;
    least_kbps = kbps;
    budget_tick = tick;
  }

  uint64_t key = 0;
  uint64_t area = 0;  // Of a gameplay tile: the key of the one at the layer's own gameplay level.
  int layer = 0;
  int level = 0;
  bool gameplay = false;
  bool water = false;  // Of the gameplay level of a layer that has its own.
  bool grouped = false;
  bool coarsest = false;
  bool detail = false;
  bool fine = false;      // Finer than the gameplay level, and not of a detail volume.
  bool outdated = false;  // Its ground has changed.
  bool rested = false;    // It missed its last capture for that.
  int watchers = 0;
  TileVersion version = 0;  // 0 until its first capture.
  int64_t due_round = 0;
  // Until it starts: the earliest that a watcher has given it, and whether it must wait among few.
  float turn = 0;
  bool waits = false;
  double least_kbps = kDefaultBudgetKbps;
  uint64_t budget_tick = 0;
  // The sizes last encoded. They tell a client's budget what to expect.
  int whole_bytes = 0;
  int difference_bytes = 0;
  std::unique_ptr<Tile> tile;
  std::vector<Payload> payloads;
};

// A round is Capture, Update, any number of the other calls, then Plan. One thread at a time.
class TileCache {
 public:
  explicit TileCache(const StreamSettings& settings);

  // The tile stays at its address until every Watch is matched by a Release.
  // Tiles start in the order of their turns: see Shares.
  WatchedTile* Watch(uint64_t key, float turn = 0, bool waits = false);
  bool HasStarted(uint64_t key) const;
  static void Release(WatchedTile* tile) { --tile->watchers; }

  // Forgets what nobody watches, and chooses the tiles that the next round refreshes.
  void Plan();
  // On the simulation's thread. Returns whether there were any tiles.
  bool Capture();
  // With several threads, it also encodes the differences that clients are likely to ask for.
  void Update(TileVersion tick);

  // Valid until the tile's next Encode or Update.
  const std::string& Encode(WatchedTile& tile, TileVersion from, TileVersion to);
  // Whether this round has encoded so much that what is only for looks should wait.
  bool Exhausted() const;
  // The same, for tiles like this one. Detail volumes have a share of their own.
  bool ExhaustedFor(const WatchedTile& tile) const;
  // A client that is more ticks than this behind on a gameplay tile gets the whole tile.
  uint64_t longest_chain_ticks() const { return longest_chain_ticks_; }

  int64_t live_tiles() const { return live_tiles_; }
  int64_t encodes() const { return encodes_; }
  // How often a tile has had to hold back part of its change.
  int64_t coarsened() const { return coarsened_; }

 private:
  // On several threads, if there are enough tiles. It is told whether there are.
  template <class Work>
  void ForEachPlanned(const Work& work);
  void CutChanges();
  // Returns whether it has encoded one.
  bool Update(WatchedTile& tile, TileVersion tick, bool encodes_ahead) const;
  void Outdate(int layer, std::span<const Bounds> boxes);
  void Refit(std::vector<WatchedTile*>& outdated);
  void Refresh(std::vector<WatchedTile*>& due);
  void Activate(std::vector<WatchedTile*>& waiting);
  int Period(const WatchedTile& tile) const;

  const StreamSettings& settings_;
  const uint64_t longest_chain_ticks_;
  std::unordered_map<uint64_t, WatchedTile> tiles_;
  std::vector<WatchedTile*> planned_;
  std::vector<std::optional<Demand>> demands_;  // Theirs.
  int64_t round_ = 0;
  int64_t live_tiles_ = 0;
  int64_t encodes_ = 0, coarsened_ = 0;
  int optional_encodes_ = 0;
  int detail_encodes_ = 0;
};

}  // namespace leeward
