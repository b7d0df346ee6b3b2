// Rasters of land cover, and their classes.
#include <gmock/gmock.h>

#include "tests/server/assets/terrains.h"

namespace leeward::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

class CoverFile : public ::testing::Test {
 protected:
  // Trees in the north-west quarter, and else grass.
  static Samples Wood() {
    return Draw(8, [](int x, int y) { return x < 4 && y < 4 ? 10 : 30; });
  }
  absl::StatusOr<Terrain> Covered(const std::string& keys, const std::string& more = "") {
    return LoadIn(folder, "procedural: {kind: flat, size_m: 800}, spacing_m: 50, cover: {" + keys +
                              "}" + more);
  }

  ScratchFolder folder;
};

TEST_F(CoverFile, APictureIsStretchedOverTheWholeTerrain) {
  folder.Write("a.png", MakePng(Wood(), {.bits = 8}));
  const Terrain terrain = Must(Covered("file: @a.png"));
  EXPECT_THAT(terrain.cover_shares, ElementsAre(Pair("trees", 0.25), Pair("grass", 0.75)));
  EXPECT_EQ(terrain.cover->At(399, 401).canopy_m, 20);
  EXPECT_EQ(terrain.cover->At(401, 401).canopy_m, 0);
  EXPECT_EQ(terrain.cover->At(399, 399).canopy_m, 0);
  EXPECT_EQ(Must(Covered("file: @a.png, first_row: south")).cover->At(399, 399).canopy_m, 20);
  const Terrain cropped =
      Must(Covered("file: @a.png", ", crop: {offset_m: [300, 300], size_m: 200}"));
  EXPECT_EQ(cropped.cover->At(99, 101).canopy_m, 20);
  EXPECT_EQ(cropped.cover->At(101, 101).canopy_m, 0);

  const Terrain taller = Must(Covered("file: @a.png, classes: [{name: trees, canopy_m: 30}]"));
  EXPECT_EQ(taller.cover->At(9, 790).canopy_m, 30);
  EXPECT_EQ(taller.cover->At(9, 790).manning, 0.12);
  EXPECT_NE(taller.hash, terrain.hash);
  folder.Write("b.png", MakePng({4, 1, {10, 10, 30, 30}}));
  EXPECT_THAT(Must(Covered("file: @b.png")).warnings, Contains(HasSubstr("stretched")));
}

TEST_F(CoverFile, AMapLiesWhereItsCoordinatesSay) {
  // UTM zone 12's middle meridian is 111 west. At a northing of 4,000 km that is 36.14472 north.
  folder.Write("ground.tif",
               MakeTiff(Ramp(100, 100), {.tie_point = {30, 40, 0, 500000, 4000000, 0}}));
  const auto save = [&](double longitude) {
    folder.Write("cover.tif",
                 MakeTiff(Draw(400, [](int x, int y) { return x < 200 && y < 200 ? 10 : 50; }),
                          {.type = 'u',
                           .bits = 8,
                           .pixel_scale = {1e-4, 1e-4, 0},
                           .tie_point = {200, 200, 0, longitude, 36.14472, 0},
                           .geo_keys = {{1024, 2}, {2048, 4326}}}));
  };
  save(-111);
  for (const auto& [keys, x_m, y_m] :
       {std::tuple("", 300, 600),
        {", origin_m: [-9, 70], crop: {offset_m: [200, 100], size_m: 700}", 91, 570}}) {
    const Terrain terrain =
        Must(LoadIn(folder, std::string("file: @ground.tif, cover: {file: @cover.tif}") + keys));
    EXPECT_EQ(terrain.cover->At(x_m - 12, y_m + 12).canopy_m, 20);
    EXPECT_EQ(terrain.cover->At(x_m + 12, y_m + 12).roughness_m, 1);
    EXPECT_EQ(terrain.cover->At(x_m - 12, y_m - 12).roughness_m, 1);
  }
  save(-110);
  EXPECT_THAT(LoadIn(folder, "file: @ground.tif, cover: {file: @cover.tif}"),
              FailsWith("nowhere on the terrain"));
}

TEST_F(CoverFile, TheHeaviestPaintedLayerWins) {
  folder.Write("forest.png", MakePng({2, 2, {200, 100, 0, 0}}, {.bits = 8}));
  folder.Write("splat.png", MakePng({2, 2, {0xff0037, 0x00009b, 0x0000ff, 0xff0000}},
                                    {.bits = 8, .channels = 3, .packed = true}));
  const Terrain terrain =
      Must(Covered("classes: [{name: trees, weight_file: @forest.png},"
                   " {name: scree, weight_file: @splat.png, channel: 2, roughness_m: 0.2}]"));
  EXPECT_THAT(terrain.cover_shares,
              ElementsAre(Pair("trees", 0.25), Pair("scree", 0.5), Pair("unmapped", 0.25)));
  EXPECT_EQ(terrain.cover->At(700, 700).roughness_m, 0.2);
  EXPECT_EQ(terrain.cover->At(700, 100).roughness_m, std::nullopt);
}

TEST_F(CoverFile, MistakesAreNamed) {
  folder.Write("a.png", MakePng(Wood(), {.bits = 8}));
  folder.Write("b.png", MakePng(Ramp(4, 4)));
  for (const auto& [keys, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "terrain.cover is empty"},
           {"file: @b.png", "holds 1, which is no class"},
           {"file: @c.png", "c.png: no such file"},
           {"file: @a.png, classes: [{name: forrest, value: 1}]",
            "classes[0]: 'forrest' is not a class"},
           {"file: @a.png, classes: [{value: 10}, {name: trees}]", "classes[1]: the value 10"},
           {"file: @a.png, classes: [{roughness_m: 1}]", "value is missing"},
           {"file: @a.png, classes: [{value: 1, roughness_m: 0}]", "roughness_m is 0"},
           {"file: @a.png, classes: [{value: 1, drag_per_m: 1}]", "give canopy_m"},
           {"classes: [{name: trees}]", "a weight_file for every class"},
           {"classes: [{weight_file: @a.png, channel: 1}]", "channel is 1"},
           {"classes: [{weight_file: @a.png}, {weight_file: @b.png}]", "has 4 x 4 samples"}}) {
    EXPECT_THAT(Covered(keys), FailsWith(message));
  }
}

}  // namespace
}  // namespace leeward::testing
