// What the world's other layers are doing around a volume.
#pragma once

#include "kernels/grid/mac_grid.h"
#include "server/layers/layer.h"

namespace leeward {

// The smallest of the wind's cells about a box. It is infinite if there are none.
double FinestWindCellIn(const Tick& tick, const Bounds& box_m, const Terrain& terrain);
// The gusty wind on a box's sides, from points that are as close as those cells warrant.
Surroundings WindAround(const Tick& tick, const VolumeBox& box, double wind_cell_m,
                        const Terrain& terrain);
// The same all through some bounds, but coarsely.
Surroundings WindWithin(const Tick& tick, const Bounds& bounds_m, const Terrain& terrain);
Surroundings WaterAround(const Tick& tick, const VolumeBox& box, const Terrain& terrain);

}  // namespace leeward
