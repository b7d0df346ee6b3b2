#include "server/assets/gdal/source.h"

#include <cpl_minixml.h>
#include <geo_normalize.h>
#include <geotiff.h>
#include <geovalues.h>

#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "kernels/status.h"

namespace leeward::gdal {
namespace {

using Pixels = RasterRequest::Pixels;

// Of the rows that are read at once.
constexpr int64_t kStripSamples = 1 << 18;

// The field is free text.
std::optional<double> UnitNamed(const std::string& text) {
  const std::string name = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
  const std::string first = name.substr(0, name.find_first_of(" .(_"));
  for (const auto& [symbol, word, metres] : {std::tuple("m", "met", 1.0),
                                             {"dm", "decimet", 0.1},
                                             {"cm", "centimet", 0.01},
                                             {"mm", "millimet", 0.001},
                                             {"km", "kilomet", 1000.0},
                                             {"in", "inch", 0.0254},
                                             {"yd", "yard", 0.9144},
                                             {"fath", "fathom", 1.8288}}) {
    if (first == symbol || first.starts_with(word)) return metres;
  }
  for (const char* foot : {"ft", "foot", "feet"}) {
    if (absl::StrContains(name, foot))
      return absl::StrContains(name, "us") ? kUsSurveyFootM : kFootM;
  }
  return std::nullopt;
}

std::string ItemOf(GDALMajorObject& object, const char* name, const char* domain = "") {
  const char* const value = object.GetMetadataItem(name, domain);
  return value != nullptr ? value : "";
}

void IgnoreKeyError(GTIF* /*keys*/, int /*level*/, const char* /*format*/, ...) {}

// GDAL drops it where the file has no projection, as on a site's own grid.
std::optional<double> UnitInGeoKeys(GDALDataset& tiff) {
  const std::unique_ptr<GTIF, decltype(&GTIFFree)> keys(
      GTIFNewEx(tiff.GetInternalHandle("TIFF_HANDLE"), IgnoreKeyError, nullptr), GTIFFree);
  uint16_t code = 0;
  double metres = 0;
  const bool found = keys && GTIFKeyGetSHORT(keys.get(), ProjLinearUnitsGeoKey, &code, 0, 1) != 0 &&
                     (GTIFKeyGetDOUBLE(keys.get(), ProjLinearUnitSizeGeoKey, &metres, 0, 1) != 0 ||
                      GTIFGetUOMLengthInfoEx(GTIFGetPROJContext(keys.get(), 1, nullptr), code,
                                             nullptr, &metres) != 0);
  if (!found || !(metres > 0)) return std::nullopt;
  return code == Linear_Foot_US_Survey ? kUsSurveyFootM : metres;
}

bool IsGrey(const GDALColorTable& palette) {
  for (int i = 0; i < palette.GetColorEntryCount(); ++i) {
    const GDALColorEntry& entry = *palette.GetColorEntry(i);
    if (entry.c1 != entry.c2 || entry.c1 != entry.c3) return false;
  }
  return true;
}

bool ReadBand(GDALRasterBand& band, const Window& window, float* values) {
  const auto columns = static_cast<int>(window.columns), rows = static_cast<int>(window.rows);
  return band.RasterIO(GF_Read, static_cast<int>(window.column), static_cast<int>(window.row),
                       columns, rows, values, columns, rows, GDT_Float32, 0, 0) == CE_None;
}

}  // namespace

absl::Status Source::Open() {
  const Errors errors;
  for (const auto& [ending, stream] : mount_.file().sidecars) {
    // GDAL would pass over it, and it may hold the scale.
    if (ending.ends_with(".aux.xml") &&
        !CPLXMLTreeCloser(CPLParseXMLFile((mount_.path() + ".aux.xml").c_str()))) {
      return Invalid("its .aux.xml file is empty or damaged; copy it again, or remove it");
    }
  }
  dataset_.reset(GDALDataset::Open(mount_.path().c_str(), GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR));
  if (!dataset_ || dataset_->GetRasterCount() == 0) return errors.Damaged();
  header_ = {.columns = dataset_->GetRasterXSize(),
             .rows = dataset_->GetRasterYSize(),
             .format = dataset_->GetDriver()->GetMetadataItem(GDAL_DMD_LONGNAME)};
  ReadSystem();
  ReadGrid();
  if (!is_map_ && dataset_->GetGCPCount() > 0 && !request_.as_stored)
    return Invalid("it has only control points; put it on a grid with gdalwarp");
  LW_RETURN_IF_ERROR(ChooseBands());
  LW_RETURN_IF_ERROR(ReadUnit());
  return IsCutShort() ? errors.Damaged() : absl::OkStatus();
}

// GDAL opens a TIFF whose last tags are cut off, and reads what ENVI's file lacks as 0.
bool Source::IsCutShort() const {
  if (IsOf("GTiff")) return mount_.overrun();
  VSIStatBufL about{};
  return IsOf("ENVI") && VSIStatL(mount_.path().c_str(), &about) == 0 &&
         static_cast<double>(about.st_size) <
             1.0 * GDALGetDataTypeSizeBytes(band_->GetRasterDataType()) *
                 dataset_->GetRasterCount() * static_cast<double>(header_.columns * header_.rows);
}

void Source::ReadSystem() {
  if (const OGRSpatialReference* own = dataset_->GetSpatialRef()) whole_system_ = *own;
  // Not every driver looks for one.
  if (whole_system_.IsEmpty() && mount_.file().sidecars.contains(".prj")) {
    CPLStringList lines(CSLLoad(CPLResetExtension(mount_.path().c_str(), "prj")));
    if (lines.empty() || whole_system_.importFromESRI(lines.List()) != OGRERR_NONE) {
      whole_system_.Clear();
      header_.spacing_guess = "its .prj file names no coordinate system, so metres were assumed";
    }
  }
  grid_.system = whole_system_;
  grid_.system.StripVertical();
  if (grid_.system.GetAxesCount() == 3) grid_.system.DemoteTo2D(nullptr);
  grid_.system.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
}

void Source::ReadGrid() {
  auto& t = grid_.transform;
  grid_.columns = header_.columns;
  grid_.rows = header_.rows;
  is_map_ = dataset_->GetGeoTransform(t.data()) == CE_None;
  if (!is_map_) return void(grid_ = {.columns = header_.columns, .rows = header_.rows});
  const auto rows = static_cast<double>(header_.rows);
  middle_y_ = t[3] + rows / 2 * t[5];
  // These two state their southern edge, which this gets back without GDAL's rounding.
  if (IsOf("SRTMHGT")) middle_y_ = std::round(2 * middle_y_) / 2;
  if (IsOf("AAIGrid"))
    middle_y_ = CPLAtof(CPLSPrintf("%.14g", t[3] + rows * t[5])) - t[5] * rows / 2;
  if (IsOf("GTiff") && ItemOf(*dataset_, GDALMD_AREA_OR_POINT) == GDALMD_AOP_POINT) {
    const Vec2d corner = grid_.PointAt({-0.5, -0.5});
    t[0] = corner.x;
    t[3] = corner.y;
  }
  header_.cell_centred = !IsOf("SRTMHGT");
  if (grid_.system.IsGeographic() != 0) return;
  const std::optional<double> keyed_m = IsOf("GTiff") ? UnitInGeoKeys(*dataset_) : std::nullopt;
  const double own_m = grid_.system.IsEmpty() ? 1 : grid_.system.GetLinearUnits();
  // A sidecar's projection overrules the keys.
  const bool is_projected = grid_.system.IsProjected() != 0;
  grid_.unit_m = keyed_m && (!is_projected || std::abs(*keyed_m - own_m) < 1e-9) ? *keyed_m : own_m;
  if (keyed_m || is_projected) return;
  // Cells under a hundredth whose corner could be a longitude and latitude are taken as degrees,
  // except at the origin, where laboratory grids start.
  if (std::abs(t[1]) < 0.01 && std::abs(t[0]) <= 360 && std::abs(middle_y_) < 90 &&
      std::hypot(t[0], std::min(t[3], t[3] + rows * t[5])) > 1) {
    grid_.system.Clear();
    grid_.system.SetWellKnownGeogCS("WGS84");
    grid_.system.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
    header_.spacing_guess = absl::StrFormat(
        "the file names no coordinate system, and its spacing of %g was taken as degrees", t[1]);
  } else if (IsOf("GTiff") && header_.spacing_guess.empty() && grid_.unit_m == 1) {
    header_.spacing_guess = "the file names no known coordinate system, so metres were assumed";
  }
}

absl::Status Source::ChooseBands() {
  const int count = dataset_->GetRasterCount();
  const bool one_channel = request_.pixels == Pixels::kChannel;
  if (one_channel && request_.channel >= count)
    return Invalid("channel is %d, and the picture has %d; count from 0", request_.channel, count);
  band_ = dataset_->GetRasterBand(one_channel ? request_.channel + 1 : 1);
  const GDALDataType type = band_->GetRasterDataType();
  if (GDALDataTypeIsComplex(type) != 0)
    return Invalid("its values are complex numbers; export integers or floats");
  signed_bytes_ = ItemOf(*band_, "PIXELTYPE", "IMAGE_STRUCTURE") == "SIGNEDBYTE";
  if ((type == GDT_Byte && !signed_bytes_) || type == GDT_UInt16) {
    const int bits = std::atoi(ItemOf(*band_, "NBITS", "IMAGE_STRUCTURE").c_str());  // NOLINT
    header_.full_scale = std::exp2(bits > 0 ? bits : GDALGetDataTypeSizeBits(type)) - 1;
  }
  if (GDALDataTypeIsFloating(type) != 0) header_.full_scale = 1;
  int block_columns = 0, block_rows = 0;
  band_->GetBlockSize(&block_columns, &block_rows);
  header_.scratch_bytes = 2.0 * block_columns * block_rows * GDALGetDataTypeSizeBytes(type) * count;
  if (one_channel) return absl::OkStatus();

  if (count >= 3 &&
      (band_->GetColorInterpretation() == GCI_RedBand || request_.pixels == Pixels::kPacked)) {
    colours_ = {dataset_->GetRasterBand(2), dataset_->GetRasterBand(3)};
    header_.has_colours = type == GDT_Byte;
  }
  if (request_.pixels == Pixels::kPacked && !header_.has_colours)
    return Invalid("terrain.encoding needs red, green and blue of 8 bits; remove it");
  // A map's palette only shades its values.
  if (const GDALColorTable* palette = band_->GetColorTable();
      palette != nullptr && request_.pixels == Pixels::kGrey && !is_map_ && !IsGrey(*palette)) {
    return Invalid("%s", kHasColours);
  }
  int unused = count - 1 - static_cast<int>(colours_.size());
  // GDAL's mask is only one of alpha, nodata and the file's mask, and never an alpha of floats.
  if (GDALRasterBand* last = dataset_->GetRasterBand(count);
      unused > 0 && last->GetColorInterpretation() == GCI_AlphaBand) {
    if (is_map_) masks_.push_back(last);
    --unused;
  }
  const int flags = band_->GetMaskFlags();
  if ((flags & (GMF_ALL_VALID | GMF_ALPHA)) == 0 && flags != GMF_NODATA)
    masks_.push_back(band_->GetMaskBand());
  if (unused > 0)
    header_.warnings.push_back(absl::StrFormat("of the %d bands, the first was read", count));
  return absl::OkStatus();
}

absl::Status Source::ReadUnit() {
  header_.scale = band_->GetScale();
  header_.offset = band_->GetOffset();
  const std::string name = band_->GetUnitType();
  const bool has_heights = whole_system_.IsVertical() != 0;
  header_.unit_m = has_heights ? whole_system_.GetTargetLinearUnits("VERT_CS") : UnitNamed(name);
  OGRAxisOrientation third = OAO_Up;
  if (has_heights) whole_system_.GetAxis(nullptr, whole_system_.GetAxesCount() - 1, &third);
  if (third == OAO_Down) {
    header_.scale = -header_.scale;
    header_.offset = -header_.offset;
  }
  // Colours, and unsigned values with no map or scale, are a picture.
  const bool is_scaled = header_.scale != 1 || header_.offset != 0;
  if (header_.unit_m || header_.has_colours || (!is_map_ && !is_scaled && header_.full_scale > 1))
    return absl::OkStatus();
  const bool in_feet = std::abs(grid_.unit_m / kFootM - 1) < 0.01;
  header_.unit_m = in_feet ? grid_.unit_m : 1;
  if (in_feet || !name.empty()) {
    header_.unit_guess =
        absl::StrFormat("the file names %s for heights, so %s were assumed",
                        name.empty() ? "no unit" : "the unknown unit '" + Plain(name) + "'",
                        in_feet ? "its map's feet" : "metres");
  }
  return absl::OkStatus();
}

absl::Status Source::Read(const Window& window, std::span<float> values) {
  int block_columns = 0, block_rows = 0;
  band_->GetBlockSize(&block_columns, &block_rows);
  const int64_t step =
      std::max<int64_t>(kStripSamples / window.columns / block_rows, 1) * block_rows;
  for (int64_t top = window.row / step * step; top < window.row + window.rows; top += step) {
    const Window strip = window.Within({window.column, top, window.columns, step});
    LW_RETURN_IF_ERROR(ReadRows(
        strip, values.subspan(window.Index(window.column, strip.row), strip.columns * strip.rows)));
  }
  return absl::OkStatus();
}

absl::Status Source::ReadRows(const Window& window, std::span<float> values) {
  const Errors errors;
  if (!ReadBand(*band_, window, values.data())) return errors.Damaged();
  std::vector<float> other(colours_.empty() && masks_.empty() ? 0 : values.size());
  for (GDALRasterBand* mask : masks_) {
    if (!ReadBand(*mask, window, other.data())) return errors.Damaged();
    for (size_t i = 0; i < values.size(); ++i) values[i] = other[i] > 0 ? values[i] : NAN;
  }
  for (GDALRasterBand* colour : colours_) {
    if (!ReadBand(*colour, window, other.data())) return errors.Damaged();
    for (size_t i = 0; i < values.size(); ++i) {
      if (request_.pixels == Pixels::kPacked) {
        values[i] = 256 * values[i] + other[i];
      } else if (std::islessgreater(values[i], other[i])) {
        return Invalid("%s", kHasColours);
      }
    }
  }
  int has_nodata = 0;
  const auto declared = static_cast<float>(band_->GetNoDataValue(&has_nodata));
  const float own = has_nodata != 0 && request_.pixels != Pixels::kPacked ? declared : NAN;
  const auto described = static_cast<float>(request_.nodata.value_or(NAN));
  if (signed_bytes_) {
    for (float& value : values) value -= value > 127 ? 256 : 0;
  }
  // Headers of text round the lowest float, which is a usual marker.
  const float lowest = own < -1e38f ? -1e38f : -INFINITY;
  for (float& value : values)
    value = static_cast<int>(value == own) + static_cast<int>(value == described) +
                        static_cast<int>(value < lowest) >
                    0
                ? NAN
                : value;
  return errors.any() || IsCutShort() ? errors.Damaged() : absl::OkStatus();
}

}  // namespace leeward::gdal
