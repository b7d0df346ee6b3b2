#include "server/assets/georeference.h"

#include <geotiff.h>
#include <geovalues.h>
#include <proj.h>
#include <xtiffio.h>

#include <cmath>
#include <numbers>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "input/reading.h"
#include "kernels/status.h"

namespace leeward {
namespace {

constexpr int kWebMercatorCode = 3857;
constexpr double kWebMercatorRadiusM = 6378137;

// The lengths of units, by EPSG code. PROJ's database is opened only for those that need it.
class UnitRegistry {
 public:
  UnitRegistry() {
    proj_log_func(context_.get(), nullptr, [](void*, int, const char*) {});
  }

  std::optional<double> OfUnit(int code) {
    if (code == Linear_Meter) return 1;
    if (code == Linear_Foot) return kFootM;
    if (code == Linear_Foot_US_Survey) return kUsSurveyFootM;
    double metres = 0;
    const char* category = nullptr;
    const bool found = proj_uom_get_info_from_database(
        context_.get(), "EPSG", std::to_string(code).c_str(), nullptr, &metres, &category);
    return found && std::string_view(category) == "linear" ? std::optional(metres) : std::nullopt;
  }

  // Of a projected or a vertical coordinate system.
  std::optional<double> OfSystem(int code) {
    const Object system(
        proj_create_from_database(context_.get(), "EPSG", std::to_string(code).c_str(),
                                  PJ_CATEGORY_CRS, 0, nullptr),
        proj_destroy);
    if (!system) return std::nullopt;
    const PJ_TYPE type = proj_get_type(system.get());
    if (type != PJ_TYPE_PROJECTED_CRS && type != PJ_TYPE_VERTICAL_CRS) return std::nullopt;
    const Object axes(proj_crs_get_coordinate_system(context_.get(), system.get()), proj_destroy);
    double metres = 0;
    const bool found =
        axes && proj_cs_get_axis_info(context_.get(), axes.get(), 0, nullptr, nullptr, nullptr,
                                      &metres, nullptr, nullptr, nullptr);
    return found ? std::optional(metres) : std::nullopt;
  }

 private:
  using Object = std::unique_ptr<PJ, decltype(&proj_destroy)>;

  std::unique_ptr<PJ_CONTEXT, decltype(&proj_context_destroy)> context_{proj_context_create(),
                                                                        proj_context_destroy};
};

class GeoKeys {
 public:
  explicit GeoKeys(TIFF* tiff) : keys_(GTIFNewEx(tiff, Ignore, nullptr), GTIFFree) {}

  bool valid() const { return keys_ != nullptr; }

  // 0, which is GeoTIFF's "undefined", where the key is missing.
  int Code(geokey_t key) const {
    unsigned short code = 0;
    GTIFKeyGetSHORT(keys_.get(), key, &code, 0, 1);
    return code;
  }

  // From the key for the unit, or else from that for the coordinate system.
  std::optional<double> UnitM(geokey_t unit_key, geokey_t system_key) const {
    if (Code(unit_key) == 0 && Code(system_key) == 0) return std::nullopt;
    UnitRegistry registry;
    return Code(unit_key) != 0 ? registry.OfUnit(Code(unit_key))
                               : registry.OfSystem(Code(system_key));
  }

  std::optional<double> Number(geokey_t key) const {
    double number = 0;
    if (GTIFKeyGetDOUBLE(keys_.get(), key, &number, 0, 1) == 0) return std::nullopt;
    return number;
  }

 private:
  static void Ignore(GTIF*, int, const char*, ...) {}

  std::unique_ptr<GTIF, decltype(&GTIFFree)> keys_;
};

std::span<const double> Doubles(TIFF* tiff, uint32_t tag) {
  uint16_t count = 0;
  const double* values = nullptr;
  if (TIFFGetField(tiff, tag, &count, &values) == 0 || values == nullptr) return {};
  return {values, count};
}

// libtiff passes a count with a tag that it does not know, and only newer ones know GDAL's.
std::string Text(TIFF* tiff, uint32_t tag) {
  const TIFFField* field = TIFFFindField(tiff, tag, TIFF_ASCII);
  const char* text = nullptr;
  if (field == nullptr) return "";
  if (TIFFFieldPassCount(field) == 0) {
    return TIFFGetField(tiff, tag, &text) != 0 && text != nullptr ? text : "";
  }
  uint32_t count = 0;
  if (TIFFGetField(tiff, tag, &count, &text) == 0 || text == nullptr) return "";
  return {text, std::find(text, text + count, '\0')};
}

// From GDAL's <Item name="SCALE" sample="0" role="scale">0.1</Item>.
std::string MetadataItem(const std::string& xml, const std::string& role) {
  const size_t start = xml.find('>', xml.find("role=\"" + role + "\""));
  if (start == std::string::npos) return "";
  return absl::AsciiStrToLower(xml.substr(start + 1, xml.find('<', start) - start - 1));
}

std::optional<double> UnitByName(const std::string& name) {
  if (name == "m" || absl::StartsWith(name, "met")) return 1;
  if (name == "cm") return 0.01;
  if (!absl::StrContains(name, "ft") && !absl::StrContains(name, "foot") &&
      !absl::StrContains(name, "feet")) {
    return std::nullopt;
  }
  return absl::StrContains(name, "us") ? kUsSurveyFootM : kFootM;
}

// In the map's own units.
struct Grid {
  Vec2d step;  // From column to column, and from row to row.
  double middle_y = 0;
};

absl::StatusOr<std::optional<Grid>> ReadGrid(TIFF* tiff, int64_t rows) {
  const std::span<const double> scale = Doubles(tiff, TIFFTAG_GEOPIXELSCALE);
  const std::span<const double> tie = Doubles(tiff, TIFFTAG_GEOTIEPOINTS);
  const std::span<const double> matrix = Doubles(tiff, TIFFTAG_GEOTRANSMATRIX);
  if (scale.size() >= 2) {
    return Grid{{scale[0], -scale[1]},
                tie.size() < 6 ? 0 : tie[4] - (rows / 2.0 - tie[1]) * scale[1]};
  }
  if (matrix.size() < 16) return std::nullopt;
  if (std::abs(matrix[1]) + std::abs(matrix[4]) > 1e-6 * std::abs(matrix[0])) {
    return Invalid("the raster is rotated; make it north-up, for example with gdalwarp");
  }
  return Grid{{matrix[0], matrix[5]}, matrix[7] + rows / 2.0 * matrix[5]};
}

absl::StatusOr<Vec2d> GeographicSpacing(const GeoKeys& keys, const Grid& grid) {
  const int unit = keys.Code(GeogAngularUnitsGeoKey);
  const double degrees = unit == Angular_Arc_Second ? 1.0 / 3600
                         : unit == Angular_Grad     ? 0.9
                         : unit == Angular_Radian   ? 180 / std::numbers::pi
                                                    : 1;
  if (!(std::abs(grid.middle_y * degrees) < 90)) {
    return Invalid(
        "the raster is in degrees, but its latitude is %g; correct its coordinate system",
        grid.middle_y * degrees);
  }
  return DegreesToMetres({grid.step.x * degrees, std::abs(grid.step.y) * degrees},
                         grid.middle_y * degrees);
}

// Web Mercator's "metres" are angles on a sphere, and true only at the equator.
Vec2d WebMercatorSpacing(const Grid& grid) {
  const double latitude = std::atan(std::sinh(grid.middle_y / kWebMercatorRadiusM));
  const double degrees = 180 / std::numbers::pi / kWebMercatorRadiusM;
  return DegreesToMetres(
      {grid.step.x * degrees, std::abs(grid.step.y) * degrees * std::cos(latitude)},
      latitude * 180 / std::numbers::pi);
}

// Returns the length of the map's unit, which is 1 for degrees.
absl::StatusOr<double> ReadSpacing(const GeoKeys& keys, const Grid& grid, HeightmapHeader& header) {
  header.cell_centred = true;
  header.north_first = grid.step.y < 0;
  if (header.full_scale == 1) header.full_scale.reset();  // A map's floats are not from 0 to 1.
  const int model = keys.Code(GTModelTypeGeoKey), system = keys.Code(ProjectedCSTypeGeoKey);
  if (model == ModelTypeGeographic ||
      (model == 0 && system == 0 && keys.Code(GeographicTypeGeoKey) != 0)) {
    LW_ASSIGN_OR_RETURN(header.spacing_m, GeographicSpacing(keys, grid));
    return 1;
  }
  if (system == kWebMercatorCode) {
    header.spacing_m = WebMercatorSpacing(grid);
    return 1;
  }
  std::optional<double> unit_m = keys.UnitM(ProjLinearUnitsGeoKey, ProjectedCSTypeGeoKey);
  if (!unit_m) unit_m = keys.Number(ProjLinearUnitSizeGeoKey);
  if (!unit_m) header.spacing_guess = "the file names no known map unit, so metres were assumed";
  const double metres = unit_m.value_or(1);
  header.spacing_m = {grid.step.x * metres, std::abs(grid.step.y) * metres};
  return metres;
}

}  // namespace

absl::Status ReadGeoreference(TIFF* tiff, HeightmapHeader& header) {
  const std::string metadata = Text(tiff, TIFFTAG_GDAL_METADATA);
  std::string nodata = Text(tiff, TIFFTAG_GDAL_NODATA);
  absl::StripAsciiWhitespace(&nodata);
  header.nodata = ParseNumber(nodata);
  header.scale = ParseNumber(MetadataItem(metadata, "scale")).value_or(1);
  header.offset = ParseNumber(MetadataItem(metadata, "offset")).value_or(0);

  const GeoKeys keys(tiff);
  if (!keys.valid()) return Invalid("the GeoTIFF keys are damaged; export the file again");
  LW_ASSIGN_OR_RETURN(const std::optional<Grid> grid, ReadGrid(tiff, header.rows));
  double map_unit_m = 1;
  if (grid) {
    LW_ASSIGN_OR_RETURN(map_unit_m, ReadSpacing(keys, *grid, header));
  }
  header.unit_m = keys.UnitM(VerticalUnitsGeoKey, VerticalCSTypeGeoKey);
  if (!header.unit_m) header.unit_m = UnitByName(MetadataItem(metadata, "unittype"));
  if (header.unit_m) return absl::OkStatus();
  // Unsigned values with no map are a picture, as a terrain editor exports it.
  if (!grid && header.full_scale > 1) return absl::OkStatus();
  header.unit_m = map_unit_m;
  if (map_unit_m != 1) {
    header.unit_guess = absl::StrFormat(
        "the file names no unit for heights, so its map unit of %.4f m was assumed", map_unit_m);
  }
  return absl::OkStatus();
}

}  // namespace leeward
