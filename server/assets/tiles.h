// The tiles of a terrain tool's export, which have no coordinates, as one heightmap.
#pragma once

#include <functional>

#include "server/assets/heightmap.h"

namespace leeward {

// Their names end in _x0_y0 and so on. Their seams show whether neighbours share their edge
// samples, and whether y counts in the order of the rows or against it.
OpenedHeightmap OpenTiles(std::vector<RasterFile> files, int64_t max_bytes,
                          std::function<OpenedHeightmap(const RasterFile&)> open);

}  // namespace leeward
