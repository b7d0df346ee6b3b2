// From the files of a raster to the reader of their format.
#pragma once

#include <filesystem>

#include "server/assets/heightmap.h"

namespace leeward {

inline constexpr int kMostRasterFiles = 256;

// The files beside a raster that describe it, such as its .prj, by their endings.
std::map<std::string, std::filesystem::path> SidecarsOf(const std::filesystem::path& path);

// With their sidecars, of which none may be a link out of its folder. Messages start with a path.
absl::StatusOr<std::vector<RasterFile>> RastersOnDisk(const std::vector<std::string>& paths);
RasterFile RasterInMemory(std::string name, std::string bytes);

// Several files are maps that lie side by side, or tiles that are named for their places. Only the
// description's `raw` is used.
OpenedHeightmap OpenRaster(std::vector<RasterFile> files, const RasterRequest& request,
                           const v1::Terrain& description);

// What messages call them.
std::string NameOfRaster(std::span<const RasterFile> files);

}  // namespace leeward
