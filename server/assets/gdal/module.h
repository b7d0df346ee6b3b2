// What the module libleeward_gdal.so offers. GDAL and its hundred libraries load only with it.
#pragma once

#include "server/assets/heightmap.h"

namespace leeward {

// Opens the files as one map. GDAL reads those streams, and nothing else.
using OpenMaps = void (*)(std::span<const RasterFile> files, const RasterRequest& request,
                          OpenedHeightmap& opened);
inline constexpr char kOpenMaps[] = "LeewardOpenMaps";

}  // namespace leeward
