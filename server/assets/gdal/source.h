// One file that GDAL has opened: its grid, its units, and its values with their masks.
#pragma once

#include <gdal_priv.h>

#include "server/assets/gdal/grid.h"
#include "server/assets/gdal/sandbox.h"

namespace leeward::gdal {

class Source {
 public:
  Source(const RasterFile& file, RasterRequest request)
      : mount_(file), request_(std::move(request)) {}

  absl::Status Open();
  // All but its spacing and frame.
  const HeightmapHeader& header() const { return header_; }
  const Grid& grid() const { return grid_; }
  void MoveNear(const Grid& other) { grid_.MoveNear(other); }
  bool is_map() const { return is_map_; }
  // From which its spacing is reckoned.
  double middle_y() const { return middle_y_; }

  // As Heightmap's, but any number of times.
  absl::Status Read(const Window& window, std::span<float> values);

 private:
  bool IsOf(std::string_view driver) const { return dataset_->GetDriverName() == driver; }
  bool IsCutShort() const;
  absl::Status ChooseBands();
  void ReadSystem();
  void ReadGrid();
  absl::Status ReadUnit();
  absl::Status ReadRows(const Window& window, std::span<float> values);

  Mount mount_;
  RasterRequest request_;
  GDALDatasetUniquePtr dataset_;
  GDALRasterBand* band_ = nullptr;
  std::vector<GDALRasterBand*> colours_;  // Green and blue, if the band is red.
  std::vector<GDALRasterBand*> masks_;    // 0 in any of them marks missing data.
  bool signed_bytes_ = false;
  HeightmapHeader header_;
  OGRSpatialReference whole_system_;  // With its heights.
  Grid grid_;
  bool is_map_ = false;
  double middle_y_ = 0;
};

}  // namespace leeward::gdal
