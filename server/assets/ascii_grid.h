// Rasters that are text: ESRI ASCII grids, and lists of x, y and z.
#pragma once

#include <string>

#include <absl/status/statusor.h>

namespace leeward {

// GDAL reads these, but takes a word that is no number for 0, and a wrong count of them for right.
// So they are checked here, and a grid is written again in the one form that GDAL knows.
absl::StatusOr<std::string> TidyTextRaster(std::string text, bool must_be_grid);

}  // namespace leeward
