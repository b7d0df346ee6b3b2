#include "client/cache/graph_sampler.h"

#include <gtest/gtest.h>

#include "client/cache/frame_check.h"
#include "tests/client/fake_stream.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

// Three tiles, in a layout whose centres no double holds exactly. A cell's velocity is its place in
// the stream's cells of 4 m.
class GraphSamplerTest : public ::testing::Test {
 protected:
  GraphSamplerTest() {
    v1::TileLayout& tiles = *stream.world.mutable_layers(0)->mutable_tiles();
    tiles.set_cell_m(0.3);
    tiles.set_cells_x(24);
    tiles.set_cells_y(8);
    tiles.set_cells_z(8);
    tiles.set_levels(1);
    tiles.set_graph_cells(1500);
    stream.world.set_gameplay_level(0);
    stream.floor_m = [](double, double) { return -500.0f; };
    stream.wind = [](const Vec3d& place_m, double) {
      return Flowf{Cast<float>(place_m / 4.0), {}, {}, 1};
    };
  }

  FakeStream stream;
  WindCache cache;
};

TEST_F(GraphSamplerTest, EachCellOfATileNeedsOnlyThatTileAndOthersAreStill) {
  EXPECT_FALSE(GraphCells(cache));
  ASSERT_OK(cache.Apply(stream.Next(2, {{0, 0, {1, 0, 0}}}), 0));
  EXPECT_EQ(GraphCells(cache), 1500);
  const GraphSampler sampler(cache, {.time_s = FakeStream::TimeOf(2), .above_ground = true});
  for (int cell = -1; cell <= 1500; ++cell) {
    SampleInfo info;
    const Vec3f velocity = sampler.FlowAt(cell, info).velocity;
    const bool held = cell / kTileCells == 1;
    const Vec3d expected = held ? TileLayout().PointOfCell(cell) : Vec3d{};
    ASSERT_EQ(info.source, held ? SampleSource::kTiles : SampleSource::kNone) << cell;
    // Neighbours differ by 1 m/s, and the codec's step is 0.1.
    ASSERT_LT(Length(Cast<double>(velocity) - expected), 0.3) << cell;
  }
}

TEST_F(GraphSamplerTest, RefusesMoreCellsThanTheLayoutHolds) {
  stream.world.mutable_layers(0)->mutable_tiles()->set_graph_cells(1537);
  EXPECT_THAT(cache.Apply(stream.Next(2, {}), 0), FailsWith("graph_cells"));
}

TEST_F(GraphSamplerTest, ANameWinsOverAnId) {
  for (const char* name : {"hall", "", "0"}) {
    stream.world.mutable_layers(0)->mutable_wind()->add_cell_names(name);
  }
  const CellNames names = NamesOfCells(stream.world);
  EXPECT_EQ(names.FindNameOrId("hall").value(), 0);
  EXPECT_EQ(names.FindNameOrId("0").value(), 2);
  EXPECT_EQ(names.FindNameOrId("1499").value(), 1499);
  for (const char* text : {"", "1500", "-1", "1x", "99999999999"}) {
    EXPECT_THAT(names.FindNameOrId(text), FailsWith("from 0 to 1499")) << text;
  }
}

}  // namespace
}  // namespace leeward::testing
