// All that sampling reads, as it stood after one frame. It never changes once published.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "client/cache/gameplay_regions.h"
#include "client/cache/server_clock.h"
#include "client/cache/tile_cells.h"
#include "kernels/wind/blast_wave.h"
#include "kernels/wind/gusts.h"

namespace leeward {

inline constexpr double kNever = std::numeric_limits<double>::infinity();

// What stays the same throughout an epoch.
struct WindWorld {
  int layer = -1;  // -1 if the world has no wind.
  TileLayout layout;
  Surface surface;
  float inflow_roughness_m = 0;
  double lowest_floor_m = 0;
  int gameplay_level = 0;
  double start_time_s = 0, tick_s = 1, ticks_per_frame = 1;
  GustNoise noise{0};
  GameplayRegions regions;
  float max_push_mps = 0;
  // Where each of the levels over the ground's begins, about.
  std::vector<double> coarser_from_m;

  uint32_t gameplay_levels() const { return 1U << gameplay_level | regions.levels(); }
  bool IsGameplay(int level) const { return (gameplay_levels() >> level & 1) != 0; }
  double TimeOf(double tick) const { return start_time_s + tick * tick_s; }
};

// The weather at one frame.
struct WeatherMark {
  double tick = 0;
  Vec3f ambient_mps;
  float gustiness = 0;
  Vec3d drift_m;
};

struct TimedBlast {
  double time_s = 0;  // Of the world, at its start.
  BlastCause blast;
  BlastWave wave{blast};
};

// A tile reaches these cells at the tick, from its previous ones a frame earlier.
struct TimedCells {
  double tick = 0;
  std::shared_ptr<const TileCells> cells;
};

struct TileHistory {
  std::vector<TimedCells> versions;  // Oldest first, and never empty.
  // From this tick on, no version is missing. Only gameplay tiles have one.
  double whole_from_tick = kNever;
  // It came from an earlier stream, and nothing keeps it up to date.
  bool stale = false;
};

// Finds tiles by their column: the ground under a point is needed before its height is known.
class TileIndex {
 public:
  struct Entry {
    uint64_t column = 0;
    int z = 0;
    std::shared_ptr<const TileHistory> history;
  };
  struct Column {
    uint64_t key = 0;
    const float* floor_m = nullptr;  // Null in an empty slot.
    std::span<const Entry> tiles;
    // Itself, and the columns to its east, north and north-east, or null where one is missing.
    const Column* square[4] = {};
    // Bit i is set if `square[j & i]` is there for every j.
    int complete = 0;

    const Entry* Find(int z) const {
      // A column's tiles nearly always form one stack.
      const auto guess = static_cast<size_t>(z - tiles[0].z);
      if (guess < tiles.size() && tiles[guess].z == z) return &tiles[guess];
      for (const Entry& tile : tiles) {
        if (tile.z == z) return &tile;
      }
      return nullptr;
    }
  };

  static uint64_t ColumnKey(int level, int x, int y) {
    return static_cast<uint64_t>(level) << 40 | static_cast<uint64_t>(y) << 20 | x;
  }

  // Of a cell, by its place in the level. Nothing if the column is null, or lacks its tile.
  static std::optional<uint8_t> WallsIn(const Column* column, const Vec3i& cell) {
    const Entry* const tile = column != nullptr ? column->Find(cell.z >> 3) : nullptr;
    if (tile == nullptr) return std::nullopt;
    return tile->history->versions.back()
        .cells->walls[(cell.x & 7) + (cell.y & 7) * kTileSide + (cell.z & 7) * kTileColumns];
  }

  TileIndex() = default;
  explicit TileIndex(std::vector<Entry> entries);
  TileIndex(TileIndex&&) = default;
  TileIndex& operator=(TileIndex&&) = default;

  size_t size() const { return entries_.size(); }
  bool HasLevel(int level) const { return (levels_ >> level & 1) != 0; }
  // The index must have that level.
  const Column* Find(int level, int x, int y) const {
    const Column& slot = slots_[SlotOf(ColumnKey(level, x, y))];
    return slot.floor_m != nullptr ? &slot : nullptr;
  }

 private:
  // The key's slot, or the empty one where it would go.
  size_t SlotOf(uint64_t key) const {
    size_t slot = key * 0x9e3779b97f4a7c15 >> 40 & mask_;
    while (slots_[slot].floor_m != nullptr && slots_[slot].key != key) slot = (slot + 1) & mask_;
    return slot;
  }

  std::vector<Entry> entries_;
  std::vector<Column> slots_;
  size_t mask_ = 0;
  uint32_t levels_ = 0;
};

struct WindSnapshot {
  std::shared_ptr<const WindWorld> world;  // Null before the first frame.
  ClockReading clock;
  TileIndex tiles;
  std::vector<WeatherMark> weather;  // Oldest first.
  std::vector<TimedBlast> blasts;    // Oldest first, in an order that every client shares.
  // Between these ticks the gameplay level is as every other client has it.
  double oldest_tick = 0, complete_tick = 0;
  uint32_t fine_behind = 0;  // As in the frame.

  uint64_t epoch = 0, tick = 0;
  float lag_s = 0;
};

}  // namespace leeward
