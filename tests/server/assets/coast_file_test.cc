// Seas that a map stores as level, or leaves out.
#include <gmock/gmock.h>

#include "tests/server/assets/terrains.h"

namespace leeward::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// A cone of 10 cells' radius in the middle of 81, with a pond at its foot's level on its top.
Samples Island(double sea, double shore_m = 1) {
  return Draw(81, [=](int x, int y) {
    const double out = std::hypot(x - 40, y - 40);
    return out > 10 ? sea : out < 1 ? 0 : shore_m + 10 - out;
  });
}

TEST(Coast, ASeaOfZerosOrOfNodataFallsAwayFromTheShore) {
  for (const auto& [name, file, keys] :
       {std::tuple{"a.asc", MakeAsciiGrid(Island(0)), ""},
        {"a.asc", MakeAsciiGrid(Island(-9999)), ""},
        {"a.png", MakePng(Island(0)),
         ", spacing_m: 10, height_range_m: [0, 65535], origin_m: [5, 5]"}}) {
    const Terrain terrain = Must(Read(name, file, std::string("sea_level_m: 0") + keys));
    EXPECT_THAT(terrain.warnings, IsEmpty());
    EXPECT_EQ(terrain.filled_cells, 0);
    EXPECT_EQ(terrain.sea_cells, 81 * 81 - 317);
    // Dean's profile, from the last sample of land.
    for (const double out_m : {10, 80, 270})
      EXPECT_NEAR(terrain.HeightAt(505 + out_m, 405), -0.2 * std::pow(out_m, 2.0 / 3), 1e-4);
    EXPECT_EQ(terrain.HeightAt(405, 405), 0);
    EXPECT_EQ(terrain.min_m, std::ranges::min(terrain.heights));
  }
}

TEST(Coast, ASeaIsFoundBehindABorderBesideAPolderAndAtAnyTide) {
  Samples framed = Island(0), polder = Island(0), flats = Island(-9999, -1.5);
  for (int i = 0; i < 81 * 81; ++i) {
    const int x = i % 81, y = i / 81;
    if (std::max(std::abs(x - 40), std::abs(y - 40)) > 37) framed.values[i] = -9999;
    if (y < 25 || x < 25) polder.values[i] = y == 24 || x == 24 ? 4 : -2;
  }
  for (const Samples& samples : {framed, polder, flats})
    EXPECT_LT(Must(Read("a.asc", MakeAsciiGrid(samples), "sea_level_m: 0")).HeightAt(700, 100), -5);
  EXPECT_EQ(Must(Read("a.asc", MakeAsciiGrid(polder), "sea_level_m: 0")).HeightAt(50, 750), -2);
  for (const char* level : {"sea_level_m: 0.5", "sea_level_m: -0.5"})
    EXPECT_NEAR(Must(Read("a.tif", MakeTiff(Island(0)), level)).HeightAt(775, 405), -8.355, 1e-3);
}

TEST(Coast, APictureMayOnlyComeNearTheSeasLevel) {
  const Terrain terrain = Must(Read("a.png", MakePng(Island(23, 30), {.bits = 8}),
                                    "spacing_m: 10, height_range_m: [-10, 100], sea_level_m: 0"));
  EXPECT_LT(terrain.HeightAt(0, 0), -10);
}

TEST(Coast, TrueGroundIsKept) {
  const auto kept = [](const Samples& samples, const std::string& level) {
    const std::string file = MakeAsciiGrid(samples);
    return Must(Read("a.asc", file, "sea_level_m: " + level)).hash ==
           Must(Read("a.asc", file)).hash;
  };
  EXPECT_TRUE(kept(Island(0), "2"));
  // A floor in whole metres, with a band of zeros that reaches the edges, and a gap in its survey.
  EXPECT_TRUE(kept(Draw(40, [](int x, int y) { return x < 5 && y < 5 ? -9999 : x / 4 - 6; }), "0"));
  // The corners that warping leaves, on low land.
  EXPECT_TRUE(kept(
      Draw(40, [](int x,
                  int y) { return std::abs(x - 20) + std::abs(y - 20) > 25 ? -9999 : x - 15.5; }),
      "0"));
  EXPECT_TRUE(kept(Draw(40, [](int x, int y) { return x + y < 5 ? -9999 : 600 + x; }), "0"));
}

TEST(Coast, MissingDataUnderCliffsIsSeaOnceAPlaceSaysSo) {
  Samples cliffs = Island(-9999, 200);
  cliffs.values[81 * 81 / 2] = 210;
  const std::string file = MakeAsciiGrid(cliffs);
  EXPECT_THAT(Must(Read("a.asc", file, "sea_level_m: 0")).warnings,
              Contains(HasSubstr("sea_from_m")));
  EXPECT_LT(Must(Read("a.asc", file, "sea_level_m: 0, sea_from_m: [[5, 5]]")).HeightAt(800, 800),
            -10);
}

}  // namespace
}  // namespace leeward::testing
