// A raster's grid in a coordinate system, and the grid in true metres that stands for it.
#pragma once

#include <ogr_spatialref.h>

#include <array>
#include <optional>

#include "server/assets/heightmap.h"

namespace leeward::gdal {

struct Grid {
  OGRSpatialReference system = OGRSpatialReference();  // Horizontal. It may be empty.
  std::array<double, 6> transform{0, 1, 0, 0, 0, 1};
  int64_t columns = 0;
  int64_t rows = 0;
  double unit_m = 1;  // Of its system's lengths, if it has any.

  static Grid From(const MapFrame& frame);
  MapFrame Frame() const;

  Vec2d PointAt(const Vec2d& pixel) const;
  // If its pixels are some of the other's, which those are.
  std::optional<Window> AlignedIn(const Grid& other) const;
  // The other's pixels that a part of this one covers. Nothing if it has no place there.
  std::optional<Window> BoundsIn(const Grid& other, const Window& part) const;
  // If it is in degrees, by whole turns of longitude.
  void MoveNear(const Grid& other);
  Grid Part(const Window& window) const;
};

struct TrueGrid {
  Grid grid;
  Vec2d spacing_m;
  bool is_warped = false;
};

// The grid itself if it is north up and square on the ground, and one spacing is true to 1% for
// what is kept of it. Otherwise one that is. `middle_y` is that of the grid's middle.
absl::StatusOr<TrueGrid> InTrueMetres(const Grid& stored, double middle_y,
                                      const RasterRequest& request);

}  // namespace leeward::gdal
