// Streams of worlds with regions, caves, detail volumes and graphs.
#include <set>

#include "server/stream/detail.h"
#include "tests/server/stream/streamer_fixture.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

// Two tiles of 80 m a side, from that tile on. kMiddle is in tile (31, 31, 0).
TileBox BoxAt(int x, int y = 30) { return {0, {x, y, 0}, {x + 1, y + 1, 1}}; }

// Level 0 is for detail volumes, level 2 is at the ground, and level 3 is for gameplay.
class DetailTest : public StreamerTest {
 protected:
  DetailTest() {
    source.shape.steady_level = 1;
    source.shape.ground_level = 2;
    source.exists = [](const TileKey& key) { return key.level != 1; };
    gameplay_level = 3;
    Start({});
  }

  void Place(std::vector<TileBox> boxes) {
    source.boxes = std::make_shared<const std::vector<TileBox>>(std::move(boxes));
  }
  static int DetailTiles(const FakeClient& client) {
    const auto is_detail = [](const auto& tile) { return LevelOf(tile.first) == 0; };
    return static_cast<int>(std::ranges::count_if(client.view().tiles, is_detail));
  }
  static bool Has(const FakeClient& client, const TileBox& box) {
    return client.view().tiles.contains(TileKey{0, 0, box.first}.Pack());
  }
};

TEST_F(DetailTest, AClientGetsAllOfANearVolumeAsItComesMovesAndGoes) {
  const auto client = Join(At(kMiddle));
  const auto game_server = Join(At(kMiddle, 1000, 3));
  Send(5);
  EXPECT_EQ(DetailTiles(*client), 0);
  Place({BoxAt(30), BoxAt(50)});
  Send(3);
  EXPECT_EQ(DetailTiles(*client), 8);
  EXPECT_EQ(DetailTiles(*game_server), 0);
  Place({BoxAt(31)});
  Send(11);
  EXPECT_EQ(DetailTiles(*client), 8);
  EXPECT_FALSE(Has(*client, BoxAt(30)));
  EXPECT_EQ(client->view().tiles.at(KeyAt(kMiddle, 0)).updates, 1);
  Place({});
  Send(10);
  EXPECT_EQ(DetailTiles(*client), 8) << "the client has yet to see it fade";
  Send(1);
  EXPECT_EQ(DetailTiles(*client), 0);
}

TEST_F(DetailTest, AVolumeIsTakenOnAtItsWidthAndLetGoFartherOut) {
  Place({BoxAt(30)});
  const auto client = Join(std::nullopt);
  const auto tiles_at = [&](double gap_m) {
    client->subscriber().SetInterest(At({32 * 80 + gap_m, 2500, 2}));
    Send(3);
    return DetailTiles(*client);
  };
  EXPECT_EQ(tiles_at(170), 0);
  EXPECT_EQ(tiles_at(150), 8);
  EXPECT_EQ(tiles_at(230), 8);
  EXPECT_EQ(tiles_at(250), 0);
}

TEST_F(DetailTest, OnlyTheNearestVolumesAreSent) {
  Place({BoxAt(32, 32), BoxAt(28, 30), BoxAt(30, 28), BoxAt(32, 30), BoxAt(30, 32), BoxAt(30)});
  const auto client = Join(At(kMiddle));
  Send(4);
  EXPECT_EQ(DetailTiles(*client), 8 * NearVolumes::kMost);
  EXPECT_TRUE(Has(*client, BoxAt(30)));
  EXPECT_FALSE(Has(*client, BoxAt(28, 30)));
}

TEST_F(DetailTest, AMovingVolumesEarlierPlacesCountAsOneWithIt) {
  Place({BoxAt(30), BoxAt(31), BoxAt(30, 31), BoxAt(31, 31), BoxAt(28)});
  const auto client = Join(At(kMiddle));
  Send(4);
  EXPECT_TRUE(Has(*client, BoxAt(28)));
}

TEST_F(DetailTest, BusyDetailHoldsUpNeitherTheGameplayNorTheGroundLevel) {
  ChangeEveryFrame();
  source.payload_bytes = [](const TileKey& key, bool) { return key.level == 0 ? 700 : 100; };
  const auto client = Join(At(kMiddle, 128));
  Send(20);
  Place({BoxAt(30)});
  Send(200);
  for (const v1::Frame& frame : client->view().frames) {
    ASSERT_EQ(frame.gameplay_behind(), 0) << frame.tick();
    ASSERT_EQ(frame.fine_behind(), 0) << frame.tick();
  }
  const int updates = client->view().tiles[KeyAt(kMiddle, 0)].updates;
  EXPECT_GT(updates, 20);
  EXPECT_LT(updates, 100);
}

TEST_F(DetailTest, AVolumeThatLagsTooFarIsWithdrawnAndTriedAgain) {
  source.content = [this](const TileKey& key) {
    return key.level == 0 ? static_cast<int>(tick) : 0;
  };
  size_t far_bytes = 10'000;
  source.payload_bytes = [&](const TileKey& key, bool whole) {
    return key.level == 0 && key.place.x >= 32 && !whole ? far_bytes : 40;
  };
  Place({BoxAt(32), BoxAt(30)});
  const auto client = Join(At(kMiddle, 128));
  Send(15);
  EXPECT_EQ(DetailTiles(*client), 16);
  Send(30);
  EXPECT_EQ(DetailTiles(*client), 8);
  EXPECT_TRUE(Has(*client, BoxAt(30)));
  far_bytes = 40;
  Send(150);
  EXPECT_EQ(DetailTiles(*client), 16);
}

TEST_F(DetailTest, EmptyFinerLevelsLeaveTheGroundsTilesAsNear) {
  Rings rings(streamer->settings());
  ASSERT_TRUE(rings.Follow(At(kMiddle)));
  std::vector<WantedTile> tiles;
  rings.AddTiles(tiles);
  EXPECT_EQ(std::ranges::find(tiles, KeyAt(kMiddle, 2), &WantedTile::key)->nearness, 1);
}

TEST_F(StreamerTest, APlaceInACaveGetsItsTilesAndTheSurfaces) {
  source.floor_m = 280;
  const auto client = Join(At({2500, 2500, 40}));
  Send(4);
  EXPECT_TRUE(client->view().tiles.contains(KeyAt({2500, 2500, 40}, 0)));
  EXPECT_TRUE(client->view().tiles.contains(KeyAt({2500, 2500, 280}, 0)));
}

// Ten tiles, of which each is beside the third after it.
class GraphTest : public StreamerTest {
 protected:
  GraphTest() {
    source.shape = {.cells = {80, 8, 8}, .graph_cells = 5000};
    source.beside = [](const Vec3i& place) {
      return std::vector<Vec3i>{{(place.x + 3) % 10, 0, 0}};
    };
    gameplay_level = 0;
    Start({});
  }

  absl::StatusOr<Interest> InCell(uint32_t cell) {
    v1::Interest interest;
    interest.add_places()->set_cell(cell);
    return Check(interest);
  }
};

TEST_F(GraphTest, ACellWantsItsTileAndThoseBesideIt) {
  const auto client = Join(std::nullopt);
  const auto tiles_of = [&](uint32_t cell) {
    client->subscriber().SetInterest(*InCell(cell));
    Send(3);
    std::set<int> tiles;
    for (const auto& [key, held] : client->view().tiles) tiles.insert(TileKey::Unpack(key).place.x);
    return tiles;
  };
  EXPECT_EQ(tiles_of(511), (std::set{0, 3}));
  EXPECT_EQ(tiles_of(512), (std::set{1, 4}));
  EXPECT_EQ(tiles_of(4999), (std::set{9, 2}));
}

TEST_F(GraphTest, ManyNamesDoNotHoldUpTheFrames) {
  source.cell_names.assign(5000, std::string(40, 'n'));
  Start({});
  const auto client = Join(*InCell(0));
  Send(3);
  EXPECT_EQ(client->view().frames.size(), 3);
  EXPECT_EQ(client->view().tiles.size(), 2);
}

TEST_F(GraphTest, RefusesAPlaceOfTheWrongKind) {
  EXPECT_THAT(InCell(5000), FailsWith("from 0 to 4999"));
  v1::Interest interest;
  interest.add_places()->mutable_position_m();
  EXPECT_THAT(Check(interest), FailsWith("is a graph"));
  source.shape.graph_cells = 0;
  Start({});
  EXPECT_THAT(InCell(0), FailsWith("not a graph"));
}

}  // namespace
}  // namespace leeward::testing
