// The still water that a river's description starts with, and the floor that it gives the world.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "server/layers/layer.h"
#include "server/layers/river/settings.h"

namespace leeward {

struct FirstWater {
  // Negative where it is dry.
  double DepthAt(const RiverBed& bed, const Place2& cell, double bed_m) const;
  // Of the still water in the cells along the edges. What a file of depths gives may be flowing.
  std::map<Place2, double> EdgeLevels(const RiverBed& bed) const;

  double level_m = -1e6;                           // Everywhere.
  absl::flat_hash_map<uint64_t, double> levels_m;  // Of the lakes' cells, by their keys.
  Terrain depths;                                  // With no columns if there is no file.
};

absl::StatusOr<FirstWater> ReadFirstWater(const v1::World& world, const RiverSettings& settings,
                                          const LayerContext& context);
absl::Status TooWet(const RiverSettings& settings);

// The context's terrain with this world's lakes, in place of any that it has. Worlds with the same
// ground and lakes share one.
absl::StatusOr<std::shared_ptr<const Terrain>> WithLakes(const v1::World& world,
                                                         const LayerContext& context);

}  // namespace leeward
