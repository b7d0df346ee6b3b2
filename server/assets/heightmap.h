// A source of samples on a grid: a file of some format, or a generator. Opening one reads only what
// describes it, so that its size can be refused before memory is allocated.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <istream>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "kernels/math/vector.h"
#include "kernels/status.h"

namespace leeward {

namespace v1 {
class Terrain;
}

inline constexpr double kFootM = 0.3048;
inline constexpr double kUsSurveyFootM = 1200.0 / 3937;

// Where a grid lies on a planet.
struct MapFrame {
  std::string system;  // As WKT. It is empty if the file names none.
  // As GDAL's: a corner (column, row) is at x = t0 + column t1 + row t2, y = t3 + column t4 + row
  // t5.
  std::array<double, 6> transform{};
  int64_t columns = 0;
  int64_t rows = 0;
};

// What a source says of itself. None of it has been checked.
struct HeightmapHeader {
  int64_t columns = 0;
  int64_t rows = 0;
  std::optional<Vec2d> spacing_m;
  // Whether samples are the centres of cells, as in a map, or the vertices of a mesh.
  bool cell_centred = false;
  bool north_first = true;
  std::optional<MapFrame> frame;

  // A height is (value * scale + offset) * unit_m. A picture's values have no unit.
  double scale = 1;
  double offset = 0;
  std::optional<double> unit_m;
  // The value that the top of height_range_m stands for, if the format has one.
  std::optional<double> full_scale;
  bool has_colours = false;  // It has three of 8 bits, whether or not they differ.

  // The memory that reading needs besides its output.
  double scratch_bytes = 0;
  std::string format;  // With its coordinate system, for people.
  std::vector<std::string> warnings;
  // What was assumed for the spacing and for the unit, if anything.
  std::string spacing_guess;
  std::string unit_guess;
};

// A rectangle of samples. Rows count in the source's own order.
struct Window {
  int64_t column = 0;
  int64_t row = 0;
  int64_t columns = 0;
  int64_t rows = 0;

  bool Contains(int64_t x, int64_t y) const {
    return x >= column && x < column + columns && y >= row && y < row + rows;
  }
  int64_t Index(int64_t x, int64_t y) const { return (y - row) * columns + x - column; }
  // What both have. It has no columns if that is nothing.
  Window Within(const Window& other) const {
    const int64_t x = std::max(column, other.column), y = std::max(row, other.row);
    const int64_t width = std::min(column + columns, other.column + other.columns) - x;
    const int64_t height = std::min(row + rows, other.row + other.rows) - y;
    return width > 0 && height > 0 ? Window{x, y, width, height} : Window{};
  }
};

class Heightmap {
 public:
  virtual ~Heightmap() = default;

  // Writes the stored values, row by row, with NaN for those that the file marks as missing. Call
  // it once.
  virtual absl::Status Read(const Window& window, std::span<float> values) = 0;

  // In place of that: all of it, a row at a time and in order. A large one need then not be held.
  using RowSink = std::function<void(int64_t row, std::span<const float> values)>;
  virtual absl::Status Scan(const RowSink& take) { return ScanBy(header.rows, take); }

  HeightmapHeader header;

 protected:
  // Inline, since GDAL's module has none of the server's code.
  absl::Status ScanBy(int64_t rows_at_once, const RowSink& take) {
    std::vector<float> values(header.columns * std::min(rows_at_once, header.rows));
    for (int64_t first = 0; first < header.rows; first += rows_at_once) {
      const int64_t rows = std::min(rows_at_once, header.rows - first);
      LW_RETURN_IF_ERROR(Read({0, first, header.columns, rows}, values));
      for (int64_t y = 0; y < rows; ++y)
        take(first + y, std::span(values).subspan(y * header.columns, header.columns));
    }
    return absl::OkStatus();
  }
};

using OpenedHeightmap = absl::StatusOr<std::unique_ptr<Heightmap>>;

struct RasterFile {
  std::string path;  // Only its extension and its name are used.
  std::shared_ptr<std::istream> stream;
  // By what follows the stem in their names, in lower case, such as ".prj" or ".tif.aux.xml".
  std::map<std::string, std::shared_ptr<std::istream>> sidecars;
};

// What is wanted of a file.
struct RasterRequest {
  enum class Pixels {
    kGrey,     // Colours must be equal.
    kPacked,   // 65536 R + 256 G + B.
    kClasses,  // As kGrey, but a palette gives its indices, and values are never blended.
    kChannel,  // That alone.
  };

  int64_t max_bytes = 0;
  Pixels pixels = Pixels::kGrey;
  int channel = 0;
  std::optional<double> nodata;  // Besides the file's own.
  // The caller knows the spacing, so the samples are to stay on their own grid.
  bool as_stored = false;
  // The corners of the part that will be kept, in metres from the south-west.
  std::optional<std::pair<Vec2d, Vec2d>> crop_m;
  // A map is put on this grid, and not on one of its own.
  std::optional<MapFrame> onto;
};

inline constexpr char kHasColours[] =
    "the picture has colours. If they encode heights, give terrain.encoding: terrain_rgb or "
    "terrarium; if not, export it in grey, or classes with a palette";

OpenedHeightmap OpenExr(const RasterFile& file, const RasterRequest& request);
OpenedHeightmap OpenPng(const RasterFile& file, const RasterRequest& request);
OpenedHeightmap OpenRaw(const RasterFile& file, const v1::Terrain& description);
OpenedHeightmap OpenProcedural(const v1::Terrain& description);

absl::Status CheckMemory(double needed_bytes, int64_t max_bytes, const char* remedy);

}  // namespace leeward
