#include "server/stream/tile_cache.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <system_error>
#include <thread>
#include <tuple>

namespace leeward {
namespace {

// These bound a round's work, however many clients there are. The gameplay level is exempt from
// the last two, and a layer's one coarsest tile from the second. Detail volumes get as many again.
constexpr size_t kNewTilesPerRound = 96, kWaitingTilesPerRound = 16;
constexpr size_t kRefreshesPerRound = 128;
constexpr int kEncodesPerRound = 384;

// So many of the water's tiles take as long to start as one of the wind's.
constexpr size_t kSurfaceTilesAsOne = 4;
// Turns this near count as one.
constexpr float kTurnsTogether = 32;

// Fewer take less time than to start a thread.
constexpr int kLeastTilesPerThread = 16;

// Clients keep a second of history, so a longer chain would be of no use to them.
constexpr double kLongestChainS = 1.2;

}  // namespace

const std::string* WatchedTile::Find(TileVersion from, TileVersion to) const {
  for (const Payload& payload : payloads) {
    if (payload.from != from || payload.to != to) continue;
    payload.asked_for = true;
    return &payload.bytes;
  }
  return nullptr;
}

TileCache::TileCache(const StreamSettings& settings)
    : settings_(settings),
      longest_chain_ticks_(std::llround(kLongestChainS / settings.world.tick_s())) {}

WatchedTile* TileCache::Watch(uint64_t key, float turn, bool waits) {
  const auto [entry, is_new] = tiles_.try_emplace(key);
  WatchedTile& tile = entry->second;
  if (is_new) {
    const TileKey parts = TileKey::Unpack(key);
    tile.key = key;
    tile.due_round = round_;
    tile.layer = parts.layer;
    tile.level = parts.level;
    tile.turn = turn;
    tile.waits = waits;
    const int gameplay_level = settings_.GameplayLevel(parts.layer);
    tile.gameplay = settings_.IsGameplay(parts.layer, parts.level);
    if (tile.gameplay) {
      const Vec3i place = parts.place / (1 << (gameplay_level - parts.level));
      tile.area = TileKey{parts.layer, gameplay_level, place}.Pack();
    }
    tile.coarsest = parts.level == settings_.LastLevel(parts.layer);
    tile.detail = parts.level < settings_.sources[parts.layer]->layout().steady_level;
    const TileLayout& layout = settings_.sources[parts.layer]->layout();
    tile.water = tile.gameplay && layout.gameplay_level >= 0 && !layout.grouped;
    tile.grouped = layout.grouped;
    tile.fine = !tile.detail && !tile.grouped && !tile.gameplay && parts.level < gameplay_level;
  }
  tile.turn = std::min(tile.turn, turn);
  tile.waits &= waits;
  ++tile.watchers;
  return &tile;
}

bool TileCache::HasStarted(uint64_t key) const {
  const auto found = tiles_.find(key);
  return found != tiles_.end() && found->second.tile != nullptr;
}

// In rounds. Each level above the gameplay level doubles it, up to 8.
int TileCache::Period(const WatchedTile& tile) const {
  return 1 << std::clamp(tile.level - settings_.GameplayLevel(tile.layer), 0, 3);
}

void TileCache::Plan() {
  ++round_;
  std::erase_if(tiles_, [this](const auto& entry) {
    const bool unwatched = entry.second.watchers == 0;
    if (unwatched && entry.second.tile) --live_tiles_;
    return unwatched;
  });
  planned_.clear();
  std::vector<WatchedTile*> waiting;
  std::vector<WatchedTile*> due;
  std::vector<WatchedTile*> due_detail;
  std::vector<WatchedTile*> outdated;
  for (auto& [key, tile] : tiles_) {
    if (!tile.tile) {
      waiting.push_back(&tile);
    } else if (tile.outdated) {
      outdated.push_back(&tile);
    } else if (tile.gameplay || settings_.mirrored) {
      planned_.push_back(&tile);
    } else if (tile.coarsest && tile.due_round <= round_) {
      tile.due_round = round_ + Period(tile);
      planned_.push_back(&tile);
    } else if (tile.due_round <= round_) {
      (tile.detail ? due_detail : due).push_back(&tile);
    }
  }
  Refit(outdated);
  Refresh(due);
  Refresh(due_detail);
  Activate(waiting);
}

void TileCache::Outdate(int layer, std::span<const Bounds> boxes) {
  constexpr double kMarginCells = 2;
  const TileLayout& layout = settings_.sources[layer]->layout();
  for (auto& [key, tile] : tiles_) {
    if (tile.layer != layer || !tile.tile) continue;
    const double cell_m = layout.CellSize(tile.level), side_m = kTileSide * cell_m;
    const Vec3d low_m = layout.origin_m + Cast<double>(TileKey::Unpack(key).place) * side_m;
    const Bounds column{{low_m.x, low_m.y, -HUGE_VAL},
                        {low_m.x + side_m, low_m.y + side_m, HUGE_VAL}};
    tile.outdated |= std::ranges::any_of(
        boxes, std::bind_front(&Bounds::Overlaps, column.Grown(kMarginCells * cell_m)));
  }
}

void TileCache::Refit(std::vector<WatchedTile*>& outdated) {
  std::ranges::sort(outdated, {}, [](const WatchedTile* tile) {
    return std::pair(!tile->gameplay, tile->due_round);
  });
  size_t work = 0;
  for (WatchedTile* tile : outdated) {
    const TileSource& source = *settings_.sources[tile->layer];
    work += source.layout().gameplay_level >= 0 ? 1 : kSurfaceTilesAsOne;
    if (work > kNewTilesPerRound * kSurfaceTilesAsOne) break;
    source.Refit(*tile->tile, tile->level, TileKey::Unpack(tile->key).place);
    tile->outdated = false;
    tile->due_round = round_ + Period(*tile);
    planned_.push_back(tile);
  }
}

void TileCache::Refresh(std::vector<WatchedTile*>& due) {
  if (due.size() > kRefreshesPerRound) {
    std::ranges::nth_element(due, due.begin() + kRefreshesPerRound, {}, &WatchedTile::due_round);
    due.resize(kRefreshesPerRound);
  }
  for (WatchedTile* tile : due) {
    tile->due_round = round_ + Period(*tile);
    planned_.push_back(tile);
  }
}

// Starts on new tiles by subjects' turns, and then in the order in which clients need them.
void TileCache::Activate(std::vector<WatchedTile*>& waiting) {
  const int64_t limit = settings_.limits.max_watched_tiles;
  // The last quarter of the room is kept for the tiles that clients cannot do without.
  const auto has_no_room = [&](const WatchedTile* tile) {
    return live_tiles_ >= (tile->coarsest || tile->gameplay ? limit : limit - limit / 4);
  };
  std::erase_if(waiting, has_no_room);
  const size_t count = std::min(waiting.size(), kNewTilesPerRound * kSurfaceTilesAsOne);
  std::ranges::partial_sort(waiting, waiting.begin() + count, {}, [](const WatchedTile* tile) {
    return std::tuple(tile->waits, static_cast<int>(tile->turn / kTurnsTogether), !tile->coarsest,
                      !tile->gameplay, -tile->level, tile->due_round);
  });
  size_t waited = 0, work = 0;
  for (WatchedTile* tile : std::span(waiting).first(count)) {
    if (tile->waits && ++waited > kWaitingTilesPerRound) break;
    if (has_no_room(tile)) continue;
    const TileLayout& layout = settings_.sources[tile->layer]->layout();
    work += layout.gameplay_level >= 0 && !layout.grouped ? 1 : kSurfaceTilesAsOne;
    if (work > kNewTilesPerRound * kSurfaceTilesAsOne) break;
    tile->tile =
        settings_.sources[tile->layer]->MakeTile(tile->level, TileKey::Unpack(tile->key).place);
    // Tiles that start together come due in different rounds.
    tile->due_round = round_ + 1 + live_tiles_++ % Period(*tile);
    planned_.push_back(tile);
  }
}

bool TileCache::Capture() {
  for (int layer = 0; layer < std::ssize(settings_.sources); ++layer) {
    const std::vector<Bounds> boxes = settings_.sources[layer]->TakeOutdated();
    if (!boxes.empty()) Outdate(layer, boxes);
  }
  // An outdated tile misses one capture, but no more however often its ground changes.
  std::erase_if(planned_,
                [](WatchedTile* tile) { return tile->rested = tile->outdated && !tile->rested; });
  std::vector<Tile*> tiles;
  for (int layer = 0; layer < std::ssize(settings_.sources); ++layer) {
    tiles.clear();
    for (const WatchedTile* tile : planned_) {
      if (tile->layer == layer) tiles.push_back(tile->tile.get());
    }
    if (!tiles.empty()) settings_.sources[layer]->Capture(tiles);
  }
  return !planned_.empty();
}

template <class Work>
void TileCache::ForEachPlanned(const Work& work) {
  const int64_t threads = std::min<int64_t>(settings_.limits.encoding_threads,
                                            std::ssize(planned_) / kLeastTilesPerThread);
  std::atomic<size_t> next = 0;
  const auto take = [&] {
    for (size_t index = next++; index < planned_.size(); index = next++) work(index, threads > 1);
  };
  std::vector<std::jthread> others;
  try {
    while (std::ssize(others) + 1 < threads) others.emplace_back(take);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // The threads that did start do all of it.
  }
  take();
}

void TileCache::Update(TileVersion tick) {
  optional_encodes_ = detail_encodes_ = 0;
  if (!settings_.mirrored) CutChanges();
  std::atomic<int64_t> encoded = 0;
  ForEachPlanned([&](size_t index, bool several) {
    encoded += Update(*planned_[index], tick, several) ? 1 : 0;
  });
  encodes_ += encoded;
}

// Coarser levels change seldom, and can wait for a client's budget. A ring's new tile comes ahead
// of need, and so starts whole.
void TileCache::CutChanges() {
  demands_.assign(planned_.size(), std::nullopt);
  ForEachPlanned([&](size_t index, bool /*several*/) {
    WatchedTile& tile = *planned_[index];
    if (tile.level <= settings_.GameplayLevel(tile.layer) && (tile.version != 0 || tile.detail))
      demands_[index] = tile.tile->Weigh();
  });
  std::vector<Ration> rations;
  for (size_t index = 0; index < planned_.size(); ++index) {
    const WatchedTile& tile = *planned_[index];
    if (const std::optional<Demand>& demand = demands_[index])
      rations.push_back({TileKey::Unpack(tile.key), *demand, tile.least_kbps});
  }
  Apportion(rations, settings_);
  auto ration = rations.begin();
  for (size_t index = 0; index < planned_.size(); ++index) {
    if (!demands_[index]) continue;
    coarsened_ += ration->cut > 0 ? 1 : 0;
    planned_[index]->tile->SetCut(ration++->cut);
  }
}

bool TileCache::Update(WatchedTile& tile, TileVersion tick, bool encodes_ahead) const {
  if (!tile.tile->Update(tick)) return false;
  const TileVersion before = std::exchange(tile.version, tile.tile->version());
  // A client that took the last version holds it, and will want the difference from it.
  const bool wanted = std::ranges::any_of(tile.payloads, [&](const WatchedTile::Payload& payload) {
    return payload.to == before && payload.asked_for;
  });
  // Only the links of a chain are still of use once there is a newer version.
  std::erase_if(tile.payloads, [&](const WatchedTile::Payload& payload) {
    return !tile.gameplay || payload.from == 0 || payload.to + longest_chain_ticks_ < tick;
  });
  if (!encodes_ahead || !wanted || tile.tile->After(before) != tile.version) return false;
  tile.payloads.push_back(
      {before, tile.version, tile.tile->EncodeDifference(before, tile.version), false});
  tile.difference_bytes = static_cast<int>(tile.payloads.back().bytes.size());
  return true;
}

const std::string& TileCache::Encode(WatchedTile& tile, TileVersion from, TileVersion to) {
  if (const std::string* known = tile.Find(from, to)) return *known;
  ++encodes_;
  if (!tile.gameplay) ++(tile.detail ? detail_encodes_ : optional_encodes_);
  tile.payloads.push_back(
      {from, to, from == 0 ? tile.tile->EncodeWhole() : tile.tile->EncodeDifference(from, to)});
  const std::string& bytes = tile.payloads.back().bytes;
  (from == 0 ? tile.whole_bytes : tile.difference_bytes) = static_cast<int>(bytes.size());
  return bytes;
}

bool TileCache::Exhausted() const {
  return std::max(optional_encodes_, detail_encodes_) >= kEncodesPerRound;
}

bool TileCache::ExhaustedFor(const WatchedTile& tile) const {
  return (tile.detail ? detail_encodes_ : optional_encodes_) >= kEncodesPerRound;
}

}  // namespace leeward
