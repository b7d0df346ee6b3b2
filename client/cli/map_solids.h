// Solids on a map: their outlines, as seen from above.
#pragma once

#include <cairo.h>

#include <span>

#include "client/cli/wind_map.h"
#include "leeward/v1/service.pb.h"

namespace leeward::cli {

// The pen's origin is the map's north-west corner, and `per_m` its units in a metre.
void DrawSolids(cairo_t* pen, const WindMap& map, double per_m,
                std::span<const v1::SolidMesh* const> solids);

}  // namespace leeward::cli
