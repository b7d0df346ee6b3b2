// Chooses a world's cells: their size at the ground, their extent and their levels.
#pragma once

#include "server/layers/wind/settings.h"

namespace leeward {

// The site must have its ground, surface and solids. Fills its grid, regions and levels, and the
// settings' tile scheme, detail, size and cores.
absl::Status ChooseCells(const v1::Wind& wind, const Terrain& terrain, WindSettings& settings);
// Once the site's ground has them. The cells keep their size and places, and the ceiling rises if
// it must.
absl::Status FitCellsToLakes(const v1::Wind& wind, const Lakes& lakes, WindSettings& settings);

// About what stepping takes in a wind of 10 m/s, whatever the world's, so that its matches all get
// the same cells.
double CoresFor(double updates, double cell_m);

}  // namespace leeward
