// Has GDAL save one hill in many ways, into a folder. Around a place on the ground, the hill is a
// mound from 100 to 300 m, with a knoll of 40 m to its east and one of 20 m to its north.
#include <gdal_priv.h>
#include <ogr_spatialref.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <numbers>
#include <string>
#include <vector>

namespace {

constexpr double kHalfSideM = 800;
constexpr int kSamples = 80;
constexpr double kFoot = 0.3048, kUsFoot = 1200.0 / 3937;

// Level within a fifth of its radius.
double Mound(double x_m, double y_m, double radius_m) {
  const double out = std::clamp((std::hypot(x_m, y_m) / radius_m - 0.2) / 0.8, 0.0, 1.0);
  return std::pow(std::cos(out * std::numbers::pi / 2), 4);
}

double Hill(double x_m, double y_m) {
  return 100 + 200 * Mound(x_m, y_m, 450) + 40 * Mound(x_m - 600, y_m, 150) +
         20 * Mound(x_m, y_m - 600, 150);
}

enum class Hole { kNone, kNodata, kNan, kMask, kAlpha };

struct Saving {
  std::string name;
  std::string system = "EPSG:32612";
  double longitude = -111, latitude = 43;
  GDALDataType type = GDT_Float32;
  double scale = 1, offset = 0, unit_m = 1;
  std::string unit;
  std::string driver = "GTiff";
  std::vector<std::string> options;
  double turn_deg = 0;
  bool south_up = false;
  bool is_point = false;
  Hole hole = Hole::kNone;
  int half = -1;  // 0 or 1 for the west or east half alone.
};

// Its grid takes in a square of ground around the place.
std::array<double, 6> TransformFor(const Saving& saving, OGRCoordinateTransformation& to_map) {
  std::array<double, 5> x{0, -kHalfSideM, kHalfSideM, -kHalfSideM, kHalfSideM},
      y{0, -kHalfSideM, -kHalfSideM, kHalfSideM, kHalfSideM};
  to_map.Transform(5, x.data(), y.data());
  double across = 0, up = 0;
  for (int i = 1; i < 5; ++i) {
    // Longitudes may have wrapped.
    const double east =
        to_map.GetTargetCS()->IsGeographic() != 0 ? std::remainder(x[i] - x[0], 360) : x[i] - x[0];
    across = std::max(across, 2 * std::abs(east) / kSamples);
    up = std::max(up, 2 * std::abs(y[i] - y[0]) / kSamples);
  }
  if (saving.driver != "GTiff") across = up = std::max(across, up);
  const double c = std::cos(saving.turn_deg * std::numbers::pi / 180),
               s = std::sin(saving.turn_deg * std::numbers::pi / 180),
               down = saving.south_up ? up : -up;
  std::array<double, 6> t{0, across * c, -down * s, 0, across * s, down * c};
  const double left = saving.half == 1 ? 0 : kSamples / 2.0;
  t[0] = x[0] - left * t[1] - kSamples / 2.0 * t[2];
  t[3] = y[0] - left * t[4] - kSamples / 2.0 * t[5];
  return t;
}

void Save(const Saving& saving, const std::filesystem::path& folder) {
  OGRSpatialReference system, flat, local;
  system.SetFromUserInput(saving.system.c_str());
  system.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  flat = system;
  flat.StripVertical();
  flat.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  local.CopyGeogCSFrom(&flat);
  local.SetAE(saving.latitude, saving.longitude, 0, 0);
  local.SetLinearUnits("metre", 1);
  local.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  const std::unique_ptr<OGRCoordinateTransformation> to_map(
      OGRCreateCoordinateTransformation(&local, &flat)),
      to_ground(OGRCreateCoordinateTransformation(&flat, &local));
  std::array<double, 6> t = TransformFor(saving, *to_map);

  const int columns = saving.half < 0 ? kSamples : kSamples / 2;
  std::vector<double> values, valid;
  for (int i = 0; i < columns * kSamples; ++i) {
    const int column = i % columns, row = i / columns;
    double x = t[0] + (column + 0.5) * t[1] + (row + 0.5) * t[2],
           y = t[3] + (column + 0.5) * t[4] + (row + 0.5) * t[5];
    to_ground->Transform(1, &x, &y);
    const bool is_hole = saving.hole != Hole::kNone && column + row < 12;
    const double fill = saving.hole == Hole::kNan ? NAN : saving.hole == Hole::kNodata ? 7 : 0;
    values.push_back(is_hole ? fill : (Hill(x, y) / saving.unit_m - saving.offset) / saving.scale);
    valid.push_back(is_hole ? 0 : 255);
  }
  const auto write = [&](GDALRasterBand& band, std::vector<double>& from) {
    if (band.RasterIO(GF_Write, 0, 0, columns, kSamples, from.data(), columns, kSamples,
                      GDT_Float64, 0, 0) != CE_None) {
      throw std::runtime_error(saving.name);
    }
  };
  const GDALDatasetUniquePtr made(GetGDALDriverManager()->GetDriverByName("MEM")->Create(
      "", columns, kSamples, saving.hole == Hole::kAlpha ? 2 : 1, saving.type, nullptr));
  made->SetGeoTransform(t.data());
  made->SetSpatialRef(&system);
  if (saving.is_point) made->SetMetadataItem(GDALMD_AREA_OR_POINT, GDALMD_AOP_POINT);
  GDALRasterBand& band = *made->GetRasterBand(1);
  write(band, values);
  if (saving.scale != 1) band.SetScale(saving.scale);
  if (saving.offset != 0) band.SetOffset(saving.offset);
  if (!saving.unit.empty()) band.SetUnitType(saving.unit.c_str());
  if (saving.hole == Hole::kNodata) band.SetNoDataValue(7);
  if (saving.hole == Hole::kMask) made->CreateMaskBand(GMF_PER_DATASET);
  if (saving.hole == Hole::kMask) write(*band.GetMaskBand(), valid);
  if (saving.hole == Hole::kAlpha) made->GetRasterBand(2)->SetColorInterpretation(GCI_AlphaBand);
  if (saving.hole == Hole::kAlpha) write(*made->GetRasterBand(2), valid);
  CPLStringList options;
  for (const std::string& option : saving.options) options.AddString(option.c_str());
  CPLSetConfigOption("GDAL_TIFF_INTERNAL_MASK", saving.name.starts_with("inner") ? "YES" : "NO");
  const GDALDatasetUniquePtr saved(GetGDALDriverManager()
                                       ->GetDriverByName(saving.driver.c_str())
                                       ->CreateCopy((folder / saving.name).c_str(), made.get(), 0,
                                                    options.List(), nullptr, nullptr));
  if (!saved) throw std::runtime_error(saving.name);
}

std::vector<Saving> Projections() {
  std::vector<Saving> all = {
      {"utm", "EPSG:32612", -108.2, 43},
      {"utm-south", "EPSG:32759", 171, -44},
      {"wgs84", "EPSG:4326", 10, 60},
      {"wgs84-south", "EPSG:4326", -70, -33},
      {"date-line", "EPSG:4326", 179.999, 52},
      {"nad83", "EPSG:4269", -105, 40},
      {"with-heights", "EPSG:4979", 8, 46},
      {"grads", "EPSG:4807", 1, 45},
      {"web", "EPSG:3857", 10, 60},
      {"web-esri", "ESRI:102100", 10, 60},
      {"web-google", "EPSG:900913", 10, 60},
      {"mercator", "EPSG:3395", 10, 60},
      {"plate", "EPSG:4087", 10, 60},
      {"ease", "EPSG:6933", 10, 60},
      {"albers", "EPSG:5070", -122, 47},
      {"alaska", "EPSG:3338", -150, 64},
      {"europe", "EPSG:3035", -8, 39},
      {"canada", "EPSG:3978", -100, 63},
      {"arctic", "EPSG:3413", -40, 61},
      {"antarctic", "EPSG:3031", 10, -88},
      {"sinusoidal", "ESRI:54008", 40, 50},
      {"mollweide", "ESRI:54009", 40, 50},
      {"britain", "EPSG:27700", -3, 54},
      {"swiss", "EPSG:2056", 8, 46.5},
      {"france", "EPSG:2154", 6, 45},
      {"dutch", "EPSG:28992", 5, 52},
      {"zealand", "EPSG:2193", 170, -44},
      {"japan", "EPSG:6677", 139.5, 36},
      {"kruger", "EPSG:31467", 9, 50},
      {"krovak", "EPSG:5514", 15, 50},
      {"krovak-south", "EPSG:5513", 15, 50},
      {"south-africa", "EPSG:2053", 29, -26},
      {"mars", "ESRI:104905", 20, 30},
      {.name = "us-feet",
       .system = "EPSG:2263",
       .longitude = -73.5,
       .latitude = 40.8,
       .unit_m = kUsFoot},
      {.name = "feet", .system = "EPSG:2992", .longitude = -121, .latitude = 44, .unit_m = kFoot},
      {.name = "feet-metres", .system = "EPSG:2263+5703", .longitude = -73.5, .latitude = 40.8},
      {.name = "metres-feet", .system = "EPSG:26912+6360", .unit_m = kUsFoot},
      {.name = "depths", .system = "EPSG:32612+5715", .unit_m = -1},
      {.name = "datum-scaled",
       .system = "EPSG:32612+5703",
       .type = GDT_UInt16,
       .scale = 0.01,
       .offset = 50},
      {.name = "point", .system = "EPSG:4326", .is_point = true},
      {.name = "turned", .turn_deg = 30},
      {.name = "turned-about", .turn_deg = 180},
      {.name = "turned-web", .system = "EPSG:3857", .turn_deg = -70},
      {.name = "south-up", .south_up = true}};
  for (Saving& saving : all) saving.name += ".tif";
  return all;
}

std::vector<Saving> TypesAndUnits() {
  std::vector<Saving> all = {{.name = "byte.tif", .type = GDT_Byte, .scale = 0.8, .offset = 100},
                             {.name = "double.tif", .type = GDT_Float64},
                             {.name = "refused-complex.tif", .type = GDT_CFloat32}};
  for (const GDALDataType type : {GDT_Int16, GDT_UInt16, GDT_Int32, GDT_UInt32, GDT_Int64}) {
    all.push_back({.name = GDALGetDataTypeName(type) + std::string(".tif"),
                   .type = type,
                   .scale = 0.02,
                   .offset = 90});
  }
  for (const auto& [unit, metres] : {std::pair("m", 1.0),
                                     {"Meters", 1},
                                     {"dm", 0.1},
                                     {"cm", 0.01},
                                     {"millimetre", 0.001},
                                     {"km", 1000},
                                     {"ft", kFoot},
                                     {"US survey foot", kUsFoot}}) {
    all.push_back({.name = "in " + std::string(unit) + ".tif", .unit_m = metres, .unit = unit});
  }
  return all;
}

std::vector<Saving> Layouts() {
  std::vector<Saving> all = {
      {.name = "nodata.tif", .hole = Hole::kNodata},
      {.name = "nan.tif", .hole = Hole::kNan},
      {.name = "inner-mask.tif", .hole = Hole::kMask},
      {.name = "outer-mask.tif", .hole = Hole::kMask},
      {.name = "alpha.tif", .options = {"ALPHA=YES"}, .hole = Hole::kAlpha},
      {.name = "alpha-16.tif",
       .type = GDT_UInt16,
       .scale = 0.01,
       .options = {"ALPHA=YES"},
       .hole = Hole::kAlpha},
      {.name = "turned-nodata.tif", .turn_deg = 20, .hole = Hole::kNodata},
      {.name = "baseline.tif",
       .system = "EPSG:3857",
       .type = GDT_Int16,
       .scale = 0.1,
       .options = {"PROFILE=BASELINE", "TFW=YES"}},
      {.name = "twelve.tif", .type = GDT_UInt16, .scale = 0.1, .options = {"NBITS=12"}},
      {.name = "cog.tif", .driver = "COG", .options = {"BLOCKSIZE=32"}},
      {.name = "a.asc", .driver = "AAIGrid", .hole = Hole::kNodata},
      {.name = "feet.asc",
       .system = "EPSG:2263",
       .longitude = -73.5,
       .latitude = 40.8,
       .unit_m = kUsFoot,
       .driver = "AAIGrid"},
      {.name = "degrees.asc", .system = "EPSG:4326", .latitude = 20, .driver = "AAIGrid"},
      {.name = "web.asc", .system = "EPSG:3857", .driver = "AAIGrid"},
      {.name = "b.xyz", .driver = "XYZ"},
      {.name = "c.csv", .driver = "XYZ", .options = {"COLUMN_SEPARATOR=,", "ADD_HEADER_LINE=YES"}},
      {.name = "d.img", .system = "EPSG:3857", .driver = "HFA", .hole = Hole::kNodata},
      {.name = "e.bil", .driver = "EHdr", .hole = Hole::kNodata},
      {.name = "f.dat", .driver = "ENVI"},
      {.name = "g.bt", .driver = "BT"},
      {.name = "h.grd", .driver = "GS7BG"},
      {.name = "i.sdat", .driver = "SAGA"},
      {.name = "j.png", .type = GDT_UInt16, .scale = 0.01, .driver = "PNG"},
      {.name = "refused-vrt.vrt", .driver = "VRT"},
      {.name = "refused-vrt.tif", .driver = "VRT"},
      {.name = "refused-gpkg.gpkg", .driver = "GPKG"},
      {.name = "half-west.tif", .half = 0},
      {.name = "half-east.tif",
       .type = GDT_Int16,
       .scale = 0.1,
       .unit_m = kFoot,
       .unit = "ft",
       .half = 1},
      {.name = "half-degrees.tif", .system = "EPSG:4326", .half = 1}};
  for (const char* option : {"COMPRESS=LZW", "COMPRESS=DEFLATE PREDICTOR=3", "COMPRESS=ZSTD",
                             "COMPRESS=LZMA", "COMPRESS=PACKBITS", "COMPRESS=LERC", "BIGTIFF=YES",
                             "ENDIANNESS=BIG", "TILED=YES BLOCKXSIZE=32 BLOCKYSIZE=16",
                             "BLOCKYSIZE=80 SPARSE_OK=YES", "GEOTIFF_VERSION=1.1"}) {
    const CPLStringList words(CSLTokenizeString(option));
    all.push_back({.name = option + std::string(".tif"),
                   .options = {words.List(), words.List() + words.size()}});
  }
  return all;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) return 2;
  GDALAllRegister();
  for (const auto& some : {Projections(), TypesAndUnits(), Layouts()}) {
    for (const Saving& saving : some) {
      if (argc == 2 || saving.name.starts_with(argv[2])) Save(saving, argv[1]);
    }
  }
  GDALDestroy();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s was not saved\n", error.what());  // NOLINT(cert-err33-c)
  return 1;
}
