// What the world's other layers are doing around a volume, at a world time.
#pragma once

#include "kernels/grid/mac_grid.h"
#include "server/layers/neighbours.h"

namespace leeward {

// The gusty wind, from the box's eight corners.
absl::StatusOr<Surroundings> WindAround(const Neighbours& neighbours, const VolumeBox& box,
                                        const Terrain& terrain, double time_s);
absl::StatusOr<Surroundings> WaterAround(const Neighbours& neighbours, const VolumeBox& box,
                                         const Terrain& terrain, double time_s);

}  // namespace leeward
