// What the world's other layers are doing around a volume.
#pragma once

#include "kernels/grid/mac_grid.h"
#include "server/assets/terrain.h"
#include "server/layers/layer.h"

namespace leeward {

// They must outlive its use.
struct Neighbours {
  Layer* wind = nullptr;
  std::vector<Layer*> water;  // In the order in which they sample.

  // The gusty wind at a world time, from the box's eight corners. There must be wind.
  absl::StatusOr<Surroundings> WindAround(const VolumeBox& box, const Terrain& terrain,
                                          double time_s) const;
  absl::StatusOr<Surroundings> WaterAround(const VolumeBox& box, const Terrain& terrain,
                                           double time_s) const;
};

}  // namespace leeward
