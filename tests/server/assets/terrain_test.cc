#include "server/assets/terrain.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "tests/server/assets/terrains.h"

namespace leeward::testing {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(RealTerrain, LoadsWithTheStatisticsThatGdalGives) {
  const struct {
    const char *file, *keys;
    int columns, rows;
    double size_x_m, size_y_m, min_m, max_m, mean_m;
    int filled;
  } files[] = {{"big_butte.tif", "", 623, 672, 18690, 20160, 1512.04, 2297.89, 1583.43, 0},
               {"missoula_valley.tif", "", 714, 975, 22079.5, 30150.5, 930, 2465, 1330.49, 0},
               {"mt_hood_int16.tif", "", 1013, 799, 30390, 23970, 553, 3421, 1289.68, 26820},
               {"kootenai_1m.asc", "", 50, 37, 50, 37, 537.36, 543.81, 539.85, 0},
               {"N42E001.hgt", "", 1201, 1201, 82199, 111083, 349, 3100, 1372.52, 7652},
               {"gameplay_256.r16", kScale, 256, 256, 2550, 2550, 4500, 48308, 21960.37, 0},
               {"missoula_513.png", "spacing_m: 30.9236, height_range_m: [945, 2023]", 513, 513,
                15832.9, 15832.9, 945, 2023, 1179.7, 0}};
  for (const auto& expected : files) {
    SCOPED_TRACE(expected.file);
    const auto path = DataPath(std::string("terrain/") + expected.file);
    if (!path) GTEST_SKIP() << "LEEWARD_TEST_DATA is unset";
    const Terrain terrain = Must(Load("file: '" + path->string() + "', " + expected.keys));
    EXPECT_EQ(terrain.columns, expected.columns);
    EXPECT_EQ(terrain.rows, expected.rows);
    // The tolerances are the rounding of the figures above. The PNG's mean has one digit fewer.
    EXPECT_NEAR(terrain.size_m.x, expected.size_x_m, 0.5);
    EXPECT_NEAR(terrain.size_m.y, expected.size_y_m, 0.5);
    EXPECT_NEAR(terrain.min_m, expected.min_m, 0.005);
    EXPECT_NEAR(terrain.max_m, expected.max_m, 0.005);
    EXPECT_NEAR(terrain.mean_m, expected.mean_m, 0.01);
    EXPECT_EQ(terrain.filled_cells, expected.filled);
    EXPECT_THAT(terrain.warnings, IsEmpty());
    EXPECT_TRUE(std::ranges::all_of(terrain.heights, [&](float height) {
      return height >= terrain.min_m && height <= terrain.max_m;
    }));
  }
}

TEST(RealTerrain, AsRawItLoadsUnlessItIsMisread) {
  const auto path = DataPath("terrain/missoula_valley.tif");
  if (!path) GTEST_SKIP() << "LEEWARD_TEST_DATA is unset";
  const Terrain valley = Must(Load("file: '" + path->string() + "'"));
  const auto cut = [&](int columns, int rows, int step, double base_m) {
    Samples samples{columns, rows};
    for (int i = 0; i < columns * rows; ++i)
      samples.values.push_back(valley.SampleAt(i % columns * step, i / columns * step) - base_m);
    return Read("a.r16", MakeRaw(samples), kScale);
  };
  for (const auto& [side, step] : {std::pair(33, 20), {64, 1}, {129, 5}, {256, 2}, {512, 1}})
    EXPECT_OK(cut(side, side, step, 0)) << side;
  EXPECT_THAT(cut(128, 512, 1, 0), FailsWith("it fits 128 x 512 of 16 bits"));
  EXPECT_THAT(cut(512, 128, 1, 0), FailsWith("it fits 512 x 128 of 16 bits"));
  EXPECT_THAT(cut(257, 257, 2, 1100), FailsWith("signed"));
}

TEST(RealTerrain, CroppedGeoTiffMatchesThePngThatWasCutFromIt) {
  const auto folder = DataPath("terrain");
  if (!folder) GTEST_SKIP() << "LEEWARD_TEST_DATA is unset";
  // From column 201, and from row 842 of 975, which is 132 rows from the south.
  const Terrain tiff = Must(Load("file: '" + folder->string() +
                                 "/missoula_valley.tif', "
                                 "crop: {offset_m: [6216, 4082], size_m: 15860}"));
  const Terrain png = Must(Load("file: '" + folder->string() +
                                "/missoula_513.png', "
                                "spacing_m: 30.9236, height_range_m: [945, 2023]"));
  ASSERT_EQ(tiff.heights.size(), png.heights.size());
  for (size_t i = 0; i < png.heights.size(); ++i) {
    ASSERT_NEAR(tiff.heights[i], png.heights[i], (2023.0 - 945) / 65535);
  }
}

TEST(GeoTiff, EveryTypeAndLayoutGivesTheSameHeights) {
  const Samples samples = Ramp(37, 20);
  for (const auto& [type, bits] : {std::pair{'u', 8},
                                   {'i', 8},
                                   {'u', 16},
                                   {'i', 16},
                                   {'u', 32},
                                   {'i', 32},
                                   {'i', 64},
                                   {'f', 32},
                                   {'f', 64}}) {
    for (const char* mode : {"wl", "wb", "w8"}) {
      for (const int layout : {0, 1, 2, 3}) {
        SCOPED_TRACE(::testing::Message() << type << bits << mode << layout);
        const TiffOptions options{type, bits, 1, layout % 2 == 1, layout / 2 == 1, mode};
        EXPECT_EQ(Must(Read("A.TIFF", MakeTiff(samples, options))).heights, FromTheSouth(samples));
      }
    }
  }
  const Terrain two_bands = Must(Read("a.tif", MakeTiff(samples, {.bands = 2})));
  EXPECT_EQ(two_bands.heights, FromTheSouth(samples));
  EXPECT_THAT(two_bands.warnings, ElementsAre(HasSubstr("2 bands")));
}

TEST(GeoTiff, ConvertsUnits) {
  constexpr double kFoot = 0.3048, kUsFoot = 1200.0 / 3937;
  const struct {
    std::map<uint16_t, uint16_t> geo_keys;
    const char* keys;
    double map_unit_m, height_unit_m;
    size_t warnings;
  } cases[] = {{{{1024, 1}, {3076, 9002}, {4099, 9001}}, "", kFoot, 1, 0},
               {{{1024, 1}, {3076, 9001}, {4099, 9003}}, "", 1, kUsFoot, 0},
               {{{1024, 1}, {3076, 9003}}, "", kUsFoot, kUsFoot, 1},
               {{{1024, 1}, {3076, 9003}}, "height_unit: metres", kUsFoot, 1, 0},
               {{{1024, 1}, {3076, 9036}, {4099, 9001}}, "", 1000, 1, 0},
               // Codes alone: New York Long Island, and NAVD88 height, both in US survey feet.
               {{{1024, 1}, {3072, 2263}, {4096, 6360}}, "", kUsFoot, kUsFoot, 0},
               {{{1024, 1}, {3072, 12}}, "", 1, 1, 1},
               {{}, "height_unit: feet, spacing_m: 10", 1, kFoot, 0}};
  for (const auto& expected : cases) {
    SCOPED_TRACE(::testing::PrintToString(expected.geo_keys));
    ::testing::internal::CaptureStderr();
    const Terrain terrain = Must(Read(
        "a.tif",
        MakeTiff(Ramp(4, 3), {.tie_point = {0, 0, 0, 1e6, 2e5, 0}, .geo_keys = expected.geo_keys}),
        expected.keys));
    EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
    EXPECT_NEAR(terrain.size_m.x, 40 * expected.map_unit_m, 1e-9);
    EXPECT_FLOAT_EQ(terrain.max_m, 8 * expected.height_unit_m);
    EXPECT_EQ(terrain.warnings.size(), expected.warnings);
  }
}

TEST(GeoTiff, DegreesAndWebMercatorBecomeTrueMetres) {
  // At 60 degrees of latitude, a degree is 55,800 m of longitude and 111,412 m of latitude.
  const Terrain degrees =
      Must(Read("a.tif", MakeTiff(Ramp(4, 4), {.pixel_scale = {0.25, 0.25, 0},
                                               .tie_point = {0, 0, 0, 10, 60.5, 0},
                                               .geo_keys = {{1024, 2}, {2048, 4326}}})));
  EXPECT_NEAR(degrees.size_m.x, 55800, 1);
  EXPECT_NEAR(degrees.size_m.y, 111412, 1);
  // There, Web Mercator doubles lengths, but for the Earth's flattening of 1 in 300.
  const Terrain mercator =
      Must(Read("a.tif", MakeTiff(Ramp(4, 4), {.tie_point = {0, 0, 0, 0, 8399738, 0},
                                               .geo_keys = {{1024, 1}, {3072, 3857}}})));
  EXPECT_NEAR(mercator.size_m.x, 20, 0.07);
  EXPECT_NEAR(mercator.size_m.y, 20, 0.07);
}

TEST(GeoTiff, TakesGdalsScaleOffsetUnitAndNodata) {
  Samples samples = Ramp(4, 3);
  samples.values[5] = -1.7976931348623157e308;
  const Terrain terrain = Must(Read(
      "a.tif",
      MakeTiff(
          samples,
          {.bits = 64,
           .nodata = "-1.7976931348623157e+308",
           .metadata =
               R"(<GDALMetadata><Item name="OFFSET" sample="0" role="offset">100</Item>)"
               R"(<Item name="SCALE" sample="0" role="scale">0.5</Item>)"
               R"(<Item name="UNITTYPE" sample="0" role="unittype">ft</Item></GDALMetadata>)"})));
  EXPECT_FLOAT_EQ(terrain.max_m, 104 * 0.3048);
  EXPECT_EQ(terrain.filled_cells, 1);
}

TEST(GeoTiff, FollowsItsMatrix) {
  TiffOptions options{.pixel_scale = {},
                      .tie_point = {},
                      .matrix = {2, 0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}};
  const Terrain south_up = Must(Read("a.tif", MakeTiff(Ramp(2, 2), options)));
  EXPECT_THAT(south_up.heights, ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(south_up.size_m.y, 6);
  // Rows run north, and follow each other to the east.
  options.matrix = {0, 2, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
  EXPECT_THAT(Must(Read("a.tif", MakeTiff(Ramp(2, 2), options))).heights, ElementsAre(1, 3, 2, 4));
  // GDAL shows one with a negative scale north up.
  EXPECT_EQ(Must(Read("a.tif", MakeTiff(Ramp(4, 3), {.pixel_scale = {10, -10, 0}}))).heights,
            FromTheSouth(Ramp(4, 3)));
}

TEST(Pictures, EveryFormGivesTheSameHeights) {
  const Samples samples = Ramp(11, 3);
  for (const int bits : {8, 16}) {
    const std::string scale = bits == 8 ? "spacing_m: 10, height_range_m: [0, 255]" : kScale;
    std::vector<absl::StatusOr<Terrain>> forms(8);
    for (int form = 0; form < 8; ++form) {
      forms[form] = Read("a.Png", MakePng(samples, {bits, 1 + form / 2, form % 2 == 1}), scale);
    }
    const std::string raw = scale + ", raw: {bits: " + std::to_string(bits);
    forms.push_back(Read("a.R16", MakeRaw(samples, bits), raw + ", columns: 11}"));
    forms.push_back(
        Read("a.raw", MakeRaw(samples, bits, true), raw + ", rows: 3, big_endian: true}"));
    forms.push_back(
        Read("a.tif", MakeTiff(samples, {.type = 'u', .bits = bits, .pixel_scale = {}}), scale));
    for (const auto& form : forms) {
      EXPECT_EQ(Must(form).heights, FromTheSouth(samples));
      EXPECT_EQ(Must(form).size_m.x, 100);
    }
  }
}

TEST(Srtm, TakesItsLatitudeFromItsName) {
  const std::string tile =
      MakeRaw(Draw(1201, [](int x, int y) { return x + y == 9 ? -32768 : y - 50; }), 16, true);
  const Terrain terrain = Must(Read("s61_w070.HGT", tile));
  EXPECT_NEAR(terrain.size_m.x, 54955, 2);  // A degree of longitude at 60.5 degrees.
  EXPECT_EQ(terrain.heights.back(), -50);
  EXPECT_EQ(terrain.filled_cells, 10);
  EXPECT_THAT(Read("alps.hgt", tile), FailsWith("name it like N42E001.hgt"));
  EXPECT_THAT(Read("N42E001.hgt", tile.substr(2)), FailsWith("truncated"));
}

TEST(AsciiGrid, LoadsAsPeopleSaveIt) {
  const std::string clean = MakeAsciiGrid({3, 2, {1.5, 2, -9999, 4, 5.25, -6}});
  const Terrain expected = Must(Read("a.asc", clean));
  EXPECT_EQ(expected.HeightAt(15, 5), 5.25);
  using Edit = std::vector<std::pair<std::string, std::string>>;
  for (const Edit& edit : std::vector<Edit>{
           {{"\n", "\r\n"}},
           {{"\n", "\r"}},
           {{"\n", " \n\n"}},
           {{" ", "\t  "}},
           {{"\n", " "}},
           {{"ncols", "\uFEFFNCOLS"}, {"NODATA", "nodata"}},
           {{"xllcorner 500000", "XllCenter 500005"}, {"yllcorner 4000000", "yllcenter 4000005"}},
           {{"ncols 3\nnrows 2", "nrows 2.0\nncols +3"}},
           {{"cellsize 10", "dx 1e1\ndy 10"}},
           {{".", ","}, {"size 10", "size 10,0"}},
           {{" ", ";"}, {".", ","}},
           {{" ", ","}, {"\n", ",,\n"}},
           {{" ", ", "}},
           {{"-9999", "NaN"}},
           {{"-", "\u2212"}, {" ", "\u00A0"}},
           {{"-6\n", "-6\x1a"}}}) {
    const std::string saved = absl::StrReplaceAll(clean, edit);
    EXPECT_EQ(Must(Read("A.ASC", saved)).hash, expected.hash) << saved;
  }
}

TEST(AsciiGrid, TinyCellsAtALatitudeAreDegrees) {
  const Terrain terrain =
      Must(Read("a.asc", "ncols 2 nrows 2 xllcorner 10 yllcorner 59.999 cellsize 0.001 1 2 3 4"));
  EXPECT_NEAR(terrain.spacing_m.x, 55.8, 0.001);
  EXPECT_THAT(terrain.warnings, ElementsAre(HasSubstr("taken as degrees")));
  EXPECT_EQ(Must(Read("a.asc", "ncols 2 nrows 2 cellsize 0.001 1 2 3 4")).spacing_m.x, 0.001);
}

// One peak, at column 1 of row 0 of a file of 5 x 5 samples.
Samples Landmark(double plain, double peak) {
  return Draw(5, [=](int x, int y) { return x == 1 && y == 0 ? peak : plain; });
}

TEST(Orientation, TheFirstRowIsNorthUnlessTold) {
  const std::string file = MakePng(Landmark(0, 700));
  const std::string keys = std::string(kScale) + ", origin_m: [1000, -2000]";
  EXPECT_EQ(Must(Read("a.png", file, keys)).HeightAt(1010, -1960), 700);
  const Terrain south = Must(Read("a.png", file, keys + ", first_row: south"));
  EXPECT_EQ(south.HeightAt(1010, -2000), 700);
  EXPECT_EQ(south.HeightAt(1015, -1997.5), 700 * 0.5 * 0.75);
  EXPECT_EQ(south.HeightAt(1010, -1e30), 700);
}

TEST(Orientation, UnrealsLandmarkIsWhereTheEditorHasIt) {
  // Unreal puts that vertex at location + scale * (1, 0, (49152 - 32768) / 128) centimetres.
  const std::string preset = "unreal: {location: [-1000, 3000, 500], scale: [200, 400, 50]}";
  const Vec3d unreal_cm = {-1000 + 200, 3000, 500 + 50 * 128};
  const Samples samples = Landmark(32768, 49152);
  for (const Terrain& terrain :
       {Must(Read("a.png", MakePng(samples), preset)),
        Must(Read("a.r16", MakeRaw(samples),
                  preset + ", crop: {offset_m: [2, 8], size_m: [4, 8]}"))}) {
    EXPECT_EQ(terrain.HeightAt(unreal_cm.x / 100, -unreal_cm.y / 100), unreal_cm.z / 100);
    EXPECT_EQ(terrain.HeightAt(unreal_cm.x / 100, -(unreal_cm.y + 400) / 100), 5);
    EXPECT_EQ(terrain.HeightAt((unreal_cm.x + 200) / 100, -unreal_cm.y / 100), 5);
  }
  EXPECT_EQ(Must(Read("a.r16", MakeRaw(Landmark(0, 65535)), "unreal: {}")).max_m, 256 - 1.0 / 128);
}

TEST(Orientation, UnitysLandmarkIsWhereTheEditorHasIt) {
  const std::string file = MakeRaw(Landmark(0, 32768));
  const std::string preset = "unity: {position: [-100, 20, 300], size: [1000, 600, 2000]";
  const Vec3d unity_m = {-100 + 250, 20 + 300, 300};
  const Terrain terrain = Must(Read("a.raw", file, preset + "}"));
  EXPECT_EQ(terrain.HeightAt(unity_m.x, unity_m.z), unity_m.y);
  EXPECT_EQ(terrain.HeightAt(unity_m.x, unity_m.z + 500), 20);
  const Terrain flipped = Must(Read("a.raw", file, preset + ", flip_vertically: true}"));
  EXPECT_EQ(flipped.HeightAt(unity_m.x, unity_m.z + 2000), unity_m.y);
}

TEST(Crop, KeepsTheSameGroundInEveryFormat) {
  const Samples samples = Ramp(40, 40);
  const std::string crop = "origin_m: [7, 9], crop: {offset_m: [150, 30], size_m: [200, 170]}";
  for (const auto& [name, file, keys] :
       {std::tuple{"a.tif", MakeTiff(samples), ""},
        {"a.tif", MakeTiff(samples, {.tiled = true}), ""},
        {"a.asc", MakeAsciiGrid(samples), ""},
        {"a.r16", MakeRaw(samples), kScale},
        {"a.png", MakePng(samples, {.interlaced = true}), kScale}}) {
    const Terrain whole = Must(Read(name, file, keys));
    const Terrain part = Must(Read(name, file, crop + ", " + keys));
    EXPECT_EQ(part.size_m.x, 200);
    EXPECT_EQ(part.size_m.y, 170);
    for (const double t : {5.0, 83.0, 165.0}) {
      EXPECT_NEAR(part.HeightAt(7 + t, 9 + t), whole.HeightAt(150 + t, 30 + t), 1e-9) << name;
    }
  }
}

TEST(Crop, NeedsMemoryOnlyForWhatItKeeps) {
  const std::string file = MakeTiff(Ramp(300, 300), {.tiled = true});
  EXPECT_THAT(Read("a.tif", file, "", 100'000), FailsWith("needs 880.9 KiB of memory"));
  EXPECT_OK(Read("a.tif", file, "crop: {size_m: 500}", 100'000));
}

TEST(Nodata, AHoleInASlopeIsFilledWithTheSlope) {
  const auto slope = [](int x, int y) { return 1000 + 3 * x + y; };
  const auto holed = [&](int x, int y) {
    return x > 20 && x <= 70 && y > 30 && y <= 90 ? -9999 : slope(x, y);
  };
  const Terrain terrain = Must(Read("a.asc", MakeAsciiGrid(Draw(101, holed))));
  EXPECT_EQ(terrain.filled_cells, 50 * 60);
  // A plane solves Laplace's equation. The ground rises 210 m across the hole: allow 1% of that.
  EXPECT_THAT(terrain.heights,
              ::testing::Pointwise(::testing::FloatNear(2.1), FromTheSouth(Draw(101, slope))));
}

TEST(Nodata, UndeclaredFillGetsAWarningWhoseRemedyWorks) {
  for (const int fill : {-32768, 32767, 0}) {
    const std::string file =
        MakeAsciiGrid(Draw(8, [&](int x, int y) { return x == 0 ? fill : 1500 + x * y; }));
    const std::string remedy = "nodata: " + std::to_string(fill);
    EXPECT_THAT(Must(Read("a.asc", file)).warnings, ElementsAre(HasSubstr(remedy)));
    const Terrain declared = Must(Read("a.asc", file, remedy));
    EXPECT_THAT(declared.warnings, IsEmpty());
    EXPECT_EQ(declared.filled_cells, 8);
    EXPECT_EQ(declared.min_m, 1500);
  }
  EXPECT_THAT(Must(Read("a.asc", MakeAsciiGrid(Landmark(0, 300)))).warnings, IsEmpty());
  const Terrain impossible = Must(Read("a.tif", MakeTiff(Landmark(5, -3.4e38))));
  EXPECT_THAT(impossible.heights, Each(5));
  EXPECT_THAT(impossible.warnings, ElementsAre(HasSubstr("undeclared nodata")));
}

TEST(Procedural, IslandHasSeaAllRoundARidgeAndACanyon) {
  for (const int seed : {0, 7, 12345}) {
    const Terrain island =
        Must(Load("spacing_m: 32, procedural: {seed: " + std::to_string(seed) + "}"));
    EXPECT_EQ(island.sea_level_m, 0);
    EXPECT_FLOAT_EQ(island.max_m, 409.6);
    const auto across = [&](double x, int from_y, int to_y) {
      std::vector<double> heights;
      for (int y = from_y; y <= to_y; y += 16) heights.push_back(island.HeightAt(x, y));
      return std::ranges::minmax(heights);
    };
    for (int along = 0; along <= 4096; along += 32) {
      for (const int edge : {0, 4096}) {
        ASSERT_LT(std::max(island.HeightAt(along, edge), island.HeightAt(edge, along)), 0);
      }
    }
    EXPECT_GT(across(1850, 2200, 2900).max, across(900, 2200, 2900).max + 100) << seed;
    for (const double x : {1500, 2000, 2500}) {
      EXPECT_LT(across(x, 1250, 1850).min + 60,
                std::min(across(x, 1000, 1500).max, across(x, 1600, 2100).max))
          << seed;
    }
  }
}

TEST(Procedural, HillsFollowTheirSeedAndFlatIsLevel) {
  const std::string hills =
      "spacing_m: 50, procedural: {kind: hills, size_m: 2000, relief_m: 80, seed: ";
  const Terrain first = Must(Load(hills + "1}"));
  EXPECT_FLOAT_EQ(first.max_m, 80);
  EXPECT_EQ(first.size_m.y, 2000);
  EXPECT_EQ(first.sea_level_m, std::nullopt);
  EXPECT_THAT(first.hash, ::testing::MatchesRegex("[0-9a-f]{32}"));
  EXPECT_EQ(Must(Load(hills + "1}")).hash, first.hash);
  EXPECT_NE(Must(Load(hills + "2}")).hash, first.hash);
  EXPECT_NE(Must(Load(hills + "1}, origin_m: [1, 0]")).hash, first.hash);
  EXPECT_THAT(Must(Load("spacing_m: 512, procedural: {kind: flat}")).heights, Each(0));
}

TEST(BadTerrain, DescriptionsNameTheirFault) {
  for (const auto& [keys, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "the world has no terrain"},
           {"file: missing.tif", "missing.tif: no such file"},
           {"file: .", "folder"},
           {"procedural: {size_m: -5}", "size_m is -5; give a size from 1"},
           {"procedural: {relief_m: -1}", "relief_m is -1"},
           {"procedural: {}, spacing_m: 0.001", "from 1 to 2048"},
           {"procedural: {}, first_row: south", "first_row does not apply"},
           {"procedural: {}, crop: {size_m: 5000}",
            "crop ends at x = 5000 m, and the terrain at 4096"},
           {"procedural: {}, crop: {offset_m: [1, 1]}", "crop.size_m is missing"},
           {"file: a.png, spacing_m: -30", "spacing_m is -30"},
           {"file: a.png, origin_m: [1, 2, 3]", "origin_m is a list of 3"},
           {"file: a.png, height_range_m: [9, 1]", "lower height first"},
           {"file: a.png, unreal: {}, spacing_m: 1", "spacing_m does not apply"},
           {"file: a.png, unreal: {scale: [100, 100]}", "unreal.scale is 0"},
           {"file: a.raw, unity: {}", "unity.size is missing"}}) {
    EXPECT_THAT(Load(keys), FailsWith(message));
  }
  // A world file cannot hold NaN, but a request can.
  std::vector<v1::Terrain> requests(5, Describe("procedural: {}"));
  requests[0].mutable_procedural()->set_size_m(NAN);
  requests[1].mutable_procedural()->set_relief_m(NAN);
  requests[2].set_sea_level_m(NAN);
  requests[3].add_spacing_m(NAN);
  requests[4].mutable_crop()->add_size_m(NAN);
  for (const v1::Terrain& request : requests)
    EXPECT_THAT(LoadTerrain(request, kTerrainMemory), FailsWith("nan"));
}

TEST(BadTerrain, FilesNameTheirFault) {
  const Samples ramp = Ramp(4, 4);
  EXPECT_THAT(Read("a.jpg", "picture"), FailsWith("a.jpg: the extension '.jpg'"));
  EXPECT_THAT(Read("a.tif", ""), FailsWith("empty"));
  EXPECT_THAT(Read("a.tif", "picture"), FailsWith("not what its extension says"));
  EXPECT_THAT(Read("a.png", "version https://git-lfs.github.com/spec/v1"), FailsWith("Git LFS"));
  EXPECT_THAT(Read("a.tif", MakeTiff(ramp, {.type = 'u', .bits = 8, .bands = 3}), kScale),
              FailsWith("colour"));
  EXPECT_THAT(Read("a.tif", MakeTiff(ramp, {.pixel_scale = {NAN, 1, 0}})),
              FailsWith("nan m apart"));
  EXPECT_THAT(Read("a.tif", MakeTiff(ramp), kScale), FailsWith("remove terrain.height_range_m"));
  EXPECT_THAT(Read("a.png", MakePng(ramp)), FailsWith("give spacing_m and height_range_m"));
  EXPECT_THAT(Read("a.png", MakePng(ramp, {.channels = 3, .tint = 1}), kScale),
              FailsWith("colours"));
  EXPECT_THAT(Read("a.r16", MakeRaw(ramp) + "x", kScale),
              FailsWith("33 bytes, but 4 x 4 samples of 16 bits take 32"));
  EXPECT_THAT(Read("a.r16", MakeRaw(ramp), "raw: {columns: 4000000000, rows: 4000000000}"),
              FailsWith("32 bytes"));
  EXPECT_THAT(Read("a.asc", MakeAsciiGrid(ramp), kScale),
              FailsWith("remove terrain.height_range_m"));
  EXPECT_THAT(Read("a.asc", MakeAsciiGrid(ramp), "", 100), FailsWith("of memory"));
  for (const auto& [text, message] :
       {std::pair{"ncols 2 nrows 2 cellsize 1 1 2 3", "there are 3 heights"},
        {"ncols 2 nrows 2 cellsize 1 1 2 3 4 5", "there are 5 heights"},
        {"ncols 2000000000 nrows 2000000000 cellsize 1 1", "truncated"},
        {"ncols -2 nrows 2 cellsize 1", "ncols is -2"},
        {"ncols 2 nrows 2 cellsize nan 1 2 3 4", "cellsize is nan"},
        {"ncols 2\nnrow 2", "line 2: 'nrow' is not a keyword"},
        {"ncols 2 nrows 2 cellsize 1\n1 2\n3 4x", "line 3: '4x' is not a height"},
        {"ncols 1 nrows 1 cellsize 1 1", "1 x 1 samples"},
        {"ncols 2 nrows 2 cellsize 1 nodata_value 7 7 7 7 7", "all 4 cells are nodata"}}) {
    EXPECT_THAT(Read("a.asc", text), FailsWith(message));
  }
}

TEST(BadTerrain, EveryTruncationIsRefusedAndPrintsNothing) {
  const Samples samples = Ramp(20, 5);
  ::testing::internal::CaptureStderr();
  for (const auto& [name, file, keys] :
       {std::tuple{"a.tif", MakeTiff(samples, {.nodata = "-9999"}), ""},
        {"a.tif", MakeTiff(samples, {.tiled = true, .compressed = true}), ""},
        {"a.png", MakePng(samples), kScale}}) {
    for (size_t size = 1; size < file.size(); ++size) {
      EXPECT_THAT(Read(name, file.substr(0, size), keys), FailsWith("truncated")) << name << size;
    }
  }
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

}  // namespace
}  // namespace leeward::testing
