// All that water queries read, as it stood after one frame. It never changes once published.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "client/cache/snapshot.h"
#include "kernels/codec/surface_codec.h"
#include "kernels/ocean/seabed.h"
#include "kernels/ocean/swell.h"

namespace leeward {

// One layer of surface tiles.
struct SurfaceLayer {
  int index = -1;  // -1 if the world has no such layer.
  Vec3d first_m;
  double spacing_m = 1;
  Vec3i tiles;  // At level 0.
  int levels = 0;

  bool exists() const { return index >= 0; }
  friend bool operator==(const SurfaceLayer&, const SurfaceLayer&) = default;
};

// What stays the same throughout an epoch.
struct WaterWorld {
  SurfaceLayer river, seabed, coast, swell, ripples;
  OceanParams ocean;
  Seabed floor;
  double start_time_s = 0, tick_s = 1, ticks_per_frame = 1;
};

// A tile reaches each version at its tick, from the one before a frame earlier.
struct SurfaceHistory {
  struct Version {
    double tick = 0;
    std::shared_ptr<const SurfaceTile> tile;
  };

  std::vector<Version> versions;    // Oldest first, and never empty.
  double whole_from_tick = kNever;  // From this tick on, no version is missing.
  bool stale = false;               // It came from an earlier stream.
};

struct WaterSnapshot {
  std::shared_ptr<const WaterWorld> world;  // Null before the first frame, and if it has no water.
  bool dry = false;                         // The world is known to have none.
  absl::flat_hash_map<uint64_t, std::shared_ptr<const SurfaceHistory>> tiles;
  std::shared_ptr<const SeaHistory> sea;  // Null until it has come.
  bool sea_is_stale = false;
  ClockReading clock;
  // Between these ticks the finest level is as every other client has it.
  double oldest_tick = 0, complete_tick = 0;
};

// Frames of the swell around the present.
struct SwellWindow {
  int64_t first = 0;
  std::vector<std::shared_ptr<const SwellFrame>> frames;  // One that is yet to be made is null.

  const SwellFrame* Find(int64_t index) const {
    return index >= first && index - first < std::ssize(frames) ? frames[index - first].get()
                                                                : nullptr;
  }
};

}  // namespace leeward
