// A finished map, with streamlines, axes and a legend.
#pragma once

#include <span>

#include <absl/status/statusor.h>

#include "client/cli/wind_map.h"
#include "leeward/v1/service.pb.h"

namespace leeward::cli {

// The bytes of a PNG file. Its height follows from the map's shape. The grids must not be empty.
absl::StatusOr<std::string> DrawMap(const WindMap& map, int width_px,
                                    std::span<const v1::SolidMesh* const> solids = {});

}  // namespace leeward::cli
