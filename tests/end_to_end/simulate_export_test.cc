// `simulate --export`, for the wind and the river.
#include <bit>
#include <iterator>
#include <sstream>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/end_to_end/simulate_fixture.h"

namespace leeward::testing {
namespace {

using SimulateExport = SimulateTest;

// A number of the array that follows `heading`.
float VtkValue(const std::string& file, const std::string& heading, size_t index) {
  const size_t start = file.find(heading);
  if (start == std::string::npos) return NAN;
  uint32_t bits = 0;
  for (const char byte : file.substr(start + heading.size() + 4 * index, 4))
    bits = bits << 8 | static_cast<uint8_t>(byte);
  return std::bit_cast<float>(bits);
}

std::vector<double> MapValues(const std::string& file) {
  const std::string last_heading = "NODATA_value -9999";
  std::istringstream text(file.substr(file.find(last_heading) + last_heading.size()));
  return {std::istream_iterator<double>(text), {}};
}

TEST_F(SimulateExport, TheWindHasTheLogLawAndWhatAProbeReads) {
  const nlohmann::json report =
      Report(kPlain, "x,y,above_ground\n35,75,45\n", {"--seconds", "1", "--export", "out"});
  EXPECT_EQ(report["exported"][0]["frames"], 2);
  EXPECT_TRUE(Has("out/wind_0000.vtk"));
  const std::string file = Read("out/wind_0010.vtk");
  EXPECT_THAT(file, ::testing::HasSubstr("Leeward wind at 1 s\nBINARY\nDATASET STRUCTURED_POINTS\n"
                                         "DIMENSIONS 16 16 12\nORIGIN 5 5 5\nSPACING 10 10 10\n"));
  const size_t point = 3 + 16 * (7 + 16 * 4);
  const nlohmann::json& wind = report["probes"][0]["wind"];
  for (size_t axis = 0; axis < 3; ++axis) {
    EXPECT_NEAR(VtkValue(file, "VECTORS velocity_mps float\n", 3 * point + axis),
                wind["velocity"][axis].get<double>(), 1e-4);
    EXPECT_NEAR(VtkValue(file, "VECTORS gust_sd_mps float\n", 3 * point + axis),
                wind["gust_sd_mps"][axis].get<double>(), 1e-4);
  }
  // The cells are as large as the map is high.
  EXPECT_THAT(MapValues(Read("out/wind_speed_mps_0010.asc")),
              ::testing::AllOf(::testing::SizeIs(256),
                               ::testing::Each(::testing::DoubleNear(LogLaw(10), 0.8))));
}

TEST_F(SimulateExport, TheRiverHasRittersProfileWithNorthOnTop) {
  Report(DamBreak(), "", {"--seconds", "4", "--every", "2", "--export", "out"});
  EXPECT_FALSE(Has("out/river_0003.vtk"));
  EXPECT_FALSE(Has("site-series.csv"));
  const std::string file = Read("out/river_0002.vtk"), map = Read("out/river_depth_m_0002.asc");
  EXPECT_THAT(
      map, ::testing::StartsWith("ncols 8\nnrows 480\nxllcorner 0\nyllcorner 0\ncellsize 0.25\n"));
  const std::vector<double> depths_m = MapValues(map);
  ASSERT_EQ(depths_m.size(), 8 * 480);
  for (const int row : {160, 200, 240}) {
    // The depth changes by this much over a few cells.
    const double expected_m = RitterDepth(0.25 * (row + 0.5), 4), tolerance_m = 0.04;
    EXPECT_NEAR(depths_m[8 * (479 - row)], expected_m, tolerance_m);
    EXPECT_NEAR(VtkValue(file, "SCALARS depth_m float 1\nLOOKUP_TABLE default\n", 8 * row),
                expected_m, tolerance_m);
  }
  EXPECT_EQ(MapValues(Read("out/river_level_m_0002.asc")).front(), -9999);
}

TEST_F(SimulateExport, VolumesKeepEachFrameAndTheirNames) {
  Report(std::string(kPlain) +
             "volumes: [{name: wind, position_m: [80, 80, 0], size_m: [4, 4, 4], cell_m: 0.5, gas: "
             "{}}]",
         "", {"--seconds", "0.2", "--export", "out"});
  for (const char* name : {"out/wind_0000.vtk", "out/wind_0001.vtk", "out/wind_0002.vtk"})
    EXPECT_THAT(Read(name), ::testing::HasSubstr("Leeward volume"));
  EXPECT_TRUE(Has("out/wind_layer_0002.vtk"));
  EXPECT_FALSE(Has("out/wind_layer_0001.vtk"));
}

TEST_F(SimulateExport, AMapHasNoDataOverALowCeiling) {
  Report(
      "terrain: {procedural: {kind: flat, size_m: 16}}\nwind: {cell_m: 2, ceiling_m: 8, spin_up: "
      "false}",
      "", {"--seconds", "0", "--export", "out"});
  EXPECT_EQ(MapValues(Read("out/wind_speed_mps_0000.asc")), std::vector<double>(64, -9999));
}

}  // namespace
}  // namespace leeward::testing
