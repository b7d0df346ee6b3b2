// What is fixed for all of a world's streams.
#pragma once

#include <algorithm>
#include <vector>

#include "leeward/v1/frames.pb.h"
#include "server/stream/tile_source.h"

namespace leeward {

inline constexpr double kDefaultBudgetKbps = 128;

struct StreamLimits {
  int max_places = 64;
  double max_budget_kbps = 20'000;
  const char* budget_flag = "--max-budget-kbps";
  int max_watched_tiles = 16'384;
  // A client whose write takes longer is cut off.
  double max_stall_s = 30;
  int encoding_threads = 1;
};

struct StreamSettings {
  v1::WorldInfo world;
  // One for each of the world's layers.
  std::vector<TileSource*> sources;
  StreamLimits limits;
  // Of a request. A relay is told.
  int max_message_bytes = 1 << 20;
  // The sources are a relay's. Their tiles cost nothing to refresh, and change when the server's
  // do.
  bool mirrored = false;

  int LastLevel(int layer) const { return sources[layer]->layout().levels - 1; }
  int GameplayLevel(int layer) const {
    const int own = sources[layer]->layout().gameplay_level;
    return std::min(own >= 0 ? own : static_cast<int>(world.gameplay_level()), LastLevel(layer));
  }
  // That one, or a region's.
  bool IsGameplay(int layer, int level) const {
    return level == GameplayLevel(layer) ||
           (layer < world.layers_size() &&
            std::ranges::count(world.layers(layer).wind().gameplay_regions(), level,
                               &v1::WindInfo::RegionLevel::level) > 0);
  }
  // Serialised, for a stream's first frame. `terrain` may be null.
  std::string WorldWith(const v1::TerrainInfo* terrain) const {
    if (terrain == nullptr) return world.SerializeAsString();
    v1::WorldInfo now = world;
    *now.mutable_terrain() = *terrain;
    return now.SerializeAsString();
  }
  double frame_s() const { return world.tick_s() * world.ticks_per_frame(); }
};

}  // namespace leeward
