// What the world's other layers are doing around a volume.
#pragma once

#include "kernels/grid/mac_grid.h"
#include "server/layers/layer.h"

namespace leeward {

// The gusty wind, from the box's eight corners.
Surroundings WindAround(const Tick& tick, const VolumeBox& box, const Terrain& terrain);
Surroundings WaterAround(const Tick& tick, const VolumeBox& box, const Terrain& terrain);

}  // namespace leeward
