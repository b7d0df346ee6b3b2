// Maps, as GDAL writes them.
#include <sys/inotify.h>
#include <unistd.h>

#include <numbers>

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "input/reading.h"
#include "tests/server/assets/terrains.h"
#include "tests/support/process.h"

namespace leeward::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

void SaveHills(const ScratchFolder& folder, const std::string& prefix = "") {
  const ProcessResult saved =
      RunProcess({BuildPath("tests/bin/save-hills"), folder.path(), prefix});
  ASSERT_EQ(saved.exit_code, 0) << saved.errors;
}

// The hill of save_hills.cc: its heights, its width in each direction, and its knolls' places.
void ExpectTheHill(const Terrain& terrain) {
  EXPECT_NEAR(terrain.min_m, 100, 0.1);
  EXPECT_NEAR(terrain.max_m, 300, 0.1);
  Vec2d middle_m;
  double weight = 0;
  for (int i = 0; i < terrain.columns * terrain.rows; ++i) {
    const int column = i % terrain.columns, row = i / terrain.columns;
    const double over_m = std::max(terrain.heights[i] - 150.0, 0.0);
    middle_m.x += over_m * (terrain.first_sample_m.x + column * terrain.spacing_m.x);
    middle_m.y += over_m * (terrain.first_sample_m.y + row * terrain.spacing_m.y);
    weight += over_m;
  }
  const auto height = [&](double from_east_deg, double out_m) {
    const double angle = from_east_deg * std::numbers::pi / 180;
    return terrain.HeightAt(middle_m.x / weight + out_m * std::cos(angle),
                            middle_m.y / weight + out_m * std::sin(angle));
  };
  // It is half as high where cos⁴ is a half.
  const double half_m = 450 * (0.2 + 0.8 * std::acos(std::pow(0.5, 0.25)) * 2 / std::numbers::pi);
  for (int angle = 0; angle < 360; angle += 30) {
    EXPECT_GT(height(angle, 0.99 * half_m), 200) << angle;
    EXPECT_LT(height(angle, 1.01 * half_m), 200) << angle;
  }
  // A map's north is some degrees from the true one.
  int east = 0;
  for (int angle = -25; angle <= 25; ++angle)
    east = height(angle, 600) > height(east, 600) ? angle : east;
  EXPECT_NEAR(height(east, 600), 140, 1);
  EXPECT_NEAR(height(east + 90, 600), 120, 1);
}

TEST(Maps, AHillIsTheSameHoweverGdalSavesIt) {
  const ScratchFolder folder;
  SaveHills(folder);
  int loaded = 0, refused = 0;
  ::testing::internal::CaptureStderr();
  for (const fs::path& path : fs::directory_iterator(folder.path())) {
    const std::string name = path.filename();
    const auto is = [&](const char* extension) { return path.extension() == extension; };
    if (name.starts_with("half") ||
        std::ranges::any_of(std::array{".prj", ".xml", ".tfw", ".msk", ".hdr", ".sgrd"}, is)) {
      continue;
    }
    SCOPED_TRACE(name);
    const absl::StatusOr<Terrain> terrain = Load("file: '" + path.string() + "'");
    if (name.starts_with("refused")) {
      EXPECT_THAT(terrain, FailsWith(name.ends_with("complex.tif") ? "complex" : "extension"));
      ++refused;
      continue;
    }
    ExpectTheHill(Must(terrain));
    // Heights on a map in feet are taken as feet, which is a guess.
    if (name != "feet.tif" && name != "us-feet.tif" && name != "feet.asc") {
      EXPECT_THAT(Must(terrain).warnings, IsEmpty());
    }
    ++loaded;
  }
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(loaded, 93);
  EXPECT_EQ(refused, 4);
}

TEST(Maps, SeveralAreJoinedWhateverTheirUnitsAndSystems) {
  const ScratchFolder folder;
  SaveHills(folder, "half");
  for (const char* files :
       {"[@half-west.tif, @half-east.tif]", "[@half-east.tif, @half-west.tif]"}) {
    const Terrain joined = Must(LoadIn(folder, absl::StrCat("file: ", files)));
    EXPECT_EQ(joined.columns, 80);
    EXPECT_EQ(joined.filled_cells, 0);
    ExpectTheHill(joined);
  }
  ExpectTheHill(Must(LoadIn(folder, "file: [@half-west.tif, @half-degrees.tif]")));
  folder.Write("plain.tif", MakeTiff(Ramp(4, 4), {.pixel_scale = {}, .tie_point = {}}));
  EXPECT_THAT(LoadIn(folder, "file: [@half-west.tif, @plain.tif]"),
              FailsWith("file 2 of 2: it has no coordinates"));
}

TEST(Maps, TilesMeetAcrossTheDateLineAndEachGivesItsWarnings) {
  const ScratchFolder folder;
  const auto save = [&](const char* name, double west_deg, const char* unit) {
    folder.Write(name,
                 MakeTiff(Ramp(10, 10),
                          {.pixel_scale = {0.001, 0.001, 0},
                           .tie_point = {0, 0, 0, west_deg, 10, 0},
                           .geo_keys = {{1024, 2}, {2048, 4326}},
                           .metadata = absl::StrCat(
                               R"(<GDALMetadata><Item name="UNITTYPE" sample="0" role="unittype">)",
                               unit, "</Item></GDALMetadata>")}));
  };
  save("west.tif", 179.99, "m");
  save("east.tif", -180, "cubits");
  save("far.tif", -179.9, "m");
  const Terrain joined = Must(LoadIn(folder, "file: [@west.tif, @east.tif]"));
  EXPECT_EQ(joined.columns, 20);
  EXPECT_THAT(joined.warnings,
              Contains(HasSubstr("file 2 of 2: the file names the unknown unit 'cubits'")));
  EXPECT_THAT(Must(LoadIn(folder, "file: [@west.tif, @far.tif]")).warnings,
              Contains(HasSubstr("83% of the terrain")));
}

TEST(Maps, AWideMapInDegreesIsTrueFarFromItsMiddle) {
  // 10 degrees a side around 60 north, with two peaks a degree of longitude apart at 64 north.
  const Samples samples = Draw(201, [](int x, int y) {
    return 100 * std::exp(-std::pow(std::hypot(std::abs(x - 100) - 10, y - 20) / 4, 2));
  });
  const Terrain terrain =
      Must(Read("a.tif", MakeTiff(samples, {.pixel_scale = {0.05, 0.05, 0},
                                            .tie_point = {100.5, 100.5, 0, 10, 60, 0},
                                            .geo_keys = {{1024, 2}, {2048, 4326}}})));
  double moment = 0, weight = 0;
  for (int i = 0; i < 201 * 201; ++i) {
    const double over_m = std::max(terrain.heights[i] - 20.0, 0.0);
    moment += over_m * std::abs(i % 201 - 100) * terrain.spacing_m.x;
    weight += over_m;
  }
  EXPECT_NEAR(2 * moment / weight, 48932, 0.01 * 48932);  // At its middle, a degree is 55,800 m.
}

// Checkpoints and bakes are found by these. The values are those that commit 3b40ef1 gives.
TEST(Maps, KeepTheHashesThatCheckpointsOfFormat1Have) {
  const auto hash = [](const std::string& name, const std::string& bytes) {
    return Must(Read(name, bytes)).hash;
  };
  const Samples ramp = Ramp(9, 7);
  const TiffOptions degrees{.pixel_scale = {1.0 / 3600, 1.0 / 3600, 0},
                            .tie_point = {0, 0, 0, 7.3, 46.7, 0},
                            .geo_keys = {{1024, 2}, {1025, 2}, {2048, 4326}}};
  std::string hashes = absl::StrCat(
      hash("a.tif", MakeTiff(ramp)), " ", hash("a.tif", MakeTiff(ramp, degrees)), " ",
      hash("a.tif", MakeTiff(ramp, {.tie_point = {0, 0, 0, 0, 8399738, 0},
                                    .geo_keys = {{1024, 1}, {3072, 3857}}})),
      " ",
      hash("a.tif", MakeTiff(ramp, {.tie_point = {0, 0, 0, 1e6, 2e5, 0},
                                    .geo_keys = {{1024, 1}, {3072, 2263}, {4096, 6360}}})),
      " ", hash("a.asc", MakeAsciiGrid(ramp)), " ",
      hash("a.asc",
           "ncols 2 nrows 2 xllcorner 10.1 yllcorner 47.123456 cellsize 0.000277777778 1 2 3 4"));
  if (const auto tile = DataPath("terrain/N42E001.hgt")) {
    EXPECT_EQ(Must(Load("file: '" + tile->string() + "'")).hash,
              "3e226b3aee924e85ebb3dede60ae7d01");
  }
  EXPECT_EQ(hashes,
            "a3db74d54ef9419c20d6c21e12bcc0c1 745d74348efb02f58e82ce456b631ba0 "
            "f190a2450e187b8afc2018ac2ab6f046 f072263081c993005f4770fe49a1e1c1 "
            "a3db74d54ef9419c20d6c21e12bcc0c1 54ac4712af32706ca036cee155a5967d");
}

TEST(Maps, PointsLoadAsPeopleSaveThem) {
  const Terrain clean = Must(Read("a.xyz", "0 10 1.5\n10 10 2\n0 0 3\n10 0 4\n"));
  EXPECT_EQ(clean.HeightAt(5, 15), 1.5);
  for (const char* saved : {"\uFEFFX,Y,Z\r\n0,10,1.5\r\n10,10,2\r\n\r\n0,0,3\r\n10,0,4",
                            "# survey\nx;y;z\n0;0;3\n10;0;4\n0;10;1,5\n10;10;2\n",
                            "\"y\"\t\"x\"\t\"z\"\n10\t0\t1.5\n10\t10\t2\n0\t0\t3\n0\t10\t4\n"}) {
    EXPECT_EQ(Must(Read("a.csv", saved)).hash, clean.hash) << saved;
  }
  EXPECT_THAT(Read("a.xyz", "0 10 1\n10 10 n/a\n0 0 3\n10 0 4\n"), FailsWith("line 2"));
  EXPECT_THAT(Read("a.xyz", "0 10 1\n10 10 2\n0 0 3\n10 0"), FailsWith("line 4"));
}

TEST(Maps, ASpacingThatLooksLikeDegreesIsTakenSo) {
  const Terrain terrain =
      Must(Read("a.tif", MakeTiff(Ramp(4, 4), {.pixel_scale = {0.001, 0.001, 0},
                                               .tie_point = {0, 2, 0, 10, 60, 0},
                                               .geo_keys = {}})));
  EXPECT_NEAR(terrain.spacing_m.x, 55.8, 0.001);
  EXPECT_THAT(terrain.warnings, Contains(HasSubstr("taken as degrees")));
}

class Sidecars : public ::testing::Test {
 protected:
  static std::string Scaled(const std::string& more = "") {
    return R"(<PAMDataset><PAMRasterBand band="1"><Scale>10</Scale></PAMRasterBand>)" + more +
           "</PAMDataset>";
  }

  ScratchFolder folder, outside;
  const fs::path map = folder.Write("Hill.tif", MakeTiff(Ramp(4, 3)));
};

TEST_F(Sidecars, AreReadAsPeopleSaveThemOrRefused) {
  folder.Write("Hill.tif.aux.xml", "\uFEFF" + Scaled());
  EXPECT_EQ(Must(LoadIn(folder, "file: @Hill.tif")).max_m, 80);
  folder.Write("Hill.tif.aux.xml", Scaled().substr(0, 40));
  EXPECT_THAT(LoadIn(folder, "file: @Hill.tif"), FailsWith(".aux.xml file is empty or damaged"));

  folder.Write("PLAIN.TIF",
               MakeTiff(Ramp(4, 3), {.pixel_scale = {}, .tie_point = {}, .geo_keys = {}}));
  folder.Write("PLAIN.TFW", "\uFEFF100\r\n0\r\n0\r\n-100\r\n5000\r\n5000\r\n");
  folder.Write("PLAIN.PRJ", "\uFEFFLOCAL_CS[\"site\",UNIT[\"Foot\",0.3048]]");
  EXPECT_NEAR(Must(LoadIn(folder, "file: @PLAIN.TIF")).spacing_m.x, 30.48, 1e-9);
  folder.Write("PLAIN.PRJ", "see the report");
  EXPECT_THAT(Must(LoadIn(folder, "file: @PLAIN.TIF")).warnings, Contains(HasSubstr(".prj")));
}

TEST_F(Sidecars, LeadToNoOtherFile) {
  for (const fs::path& target : {outside.Write("scale.xml", Scaled()), outside.path() / "absent"}) {
    fs::create_symlink(target, folder.path() / "Hill.tif.aux.xml");
    EXPECT_THAT(LoadIn(folder, "file: @Hill.tif"),
                FailsWith("a link that leads out of its folder"));
    fs::remove(folder.path() / "Hill.tif.aux.xml");
  }
  // A mask that hides one sample. Beside the map it counts, and through a VRT it does not.
  const std::string mask = MakeTiff(
      {4, 3, {0, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9}},
      {.type = 'u',
       .bits = 8,
       .metadata = R"(<GDALMetadata><Item name="INTERNAL_MASK_FLAGS_1">2</Item></GDALMetadata>)"});
  folder.Write("Hill.tif.msk", mask);
  EXPECT_EQ(Must(LoadIn(folder, "file: @Hill.tif")).filled_cells, 1);
  const std::string vrt = absl::StrCat(
      R"(<VRTDataset rasterXSize="4" rasterYSize="3"><Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2</MDI>)",
      R"(</Metadata><VRTRasterBand dataType="Byte" band="1"><SimpleSource><SourceFilename>)",
      outside.Write("mask.tif", mask).string(),
      "</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>");
  folder.Write("Hill.tif.msk", vrt);
  const absl::StatusOr<Terrain> masked = LoadIn(folder, "file: @Hill.tif");
  EXPECT_TRUE(!masked.ok() || masked->filled_cells == 0);
  EXPECT_THAT(Read("a.tif", vrt), FailsWith("not what its extension says"));
  EXPECT_THAT(Load("file: '/vsisubfile/0," + map.string() + "'"), FailsWith("no such file"));
}

TEST_F(Sidecars, ACoordinateSystemOpensNoFile) {
  const fs::path grid = outside.Write("grid.tif", MakeTiff(Ramp(4, 3)));
  const int watch = inotify_init1(IN_NONBLOCK);
  inotify_add_watch(watch, grid.c_str(), IN_OPEN);
  for (const char* key : {"+proj=utm +zone=12 +ellps=WGS84 +nadgrids=",
                          "+proj=utm +zone=12 +geoidgrids=", "+init="}) {
    folder.Write("Hill.tif.aux.xml",
                 absl::StrCat("<PAMDataset><SRS>", key, grid.string(), key[1] == 'i' ? ":a" : "",
                              "</SRS></PAMDataset>"));
    LoadIn(folder, "file: @Hill.tif").IgnoreError();
  }
  inotify_event event{};
  EXPECT_EQ(read(watch, &event, sizeof event), -1);
  ReadFile(grid);
  EXPECT_GT(read(watch, &event, sizeof event), 0);
  close(watch);
}

TEST(Maps, EachFormatIsRefusedWhenItIsCutShort) {
  const ScratchFolder folder;
  for (const char* name :
       {"cog.tif", "a.asc", "d.img", "e.bil", "f.dat", "g.bt", "h.grd", "i.sdat", "j.png"}) {
    SaveHills(folder, name);
    const fs::path path = folder.path() / name;
    fs::resize_file(path, fs::file_size(path) * 2 / 3);
    EXPECT_THAT(Load("file: " + path.string()), FailsWith("truncated")) << name;
  }
}

TEST(Maps, OneThatClaimsToBeHugeIsRefusedForItsMemory) {
  const ScratchFolder folder;
  folder.Write("a.bil", "xx");
  folder.Write("a.hdr", "NROWS 9000\nNCOLS 9000\nNBITS 8\nXDIM 1\nYDIM 1\nULXMAP 0\nULYMAP 0\n");
  EXPECT_THAT(LoadIn(folder, "file: @a.bil"), FailsWith("of memory"));
  folder.Write("far.tif", MakeTiff(Ramp(4, 4), {.tie_point = {0, 0, 0, 800000, 5000000, 0}}));
  folder.Write("near.tif", MakeTiff(Ramp(4, 4)));
  EXPECT_THAT(LoadIn(folder, "file: [@near.tif, @far.tif]"), FailsWith("of memory"));
}

}  // namespace
}  // namespace leeward::testing
