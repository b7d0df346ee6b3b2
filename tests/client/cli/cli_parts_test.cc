// The parts of `leeward` that need no server.
#include <zlib.h>

#include <set>

#include <gtest/gtest.h>

#include "client/cache/frame_check.h"
#include "client/cli/compass.h"
#include "client/cli/greedy_stream.h"
#include "client/cli/map_background.h"
#include "client/cli/onlooker.h"
#include "client/cli/player.h"
#include "client/cli/streamlines.h"
#include "kernels/text.h"
#include "tests/client/fake_stream.h"
#include "tests/support/status.h"

namespace leeward::cli {
namespace {

using testing::FailsWith;

template <class Function>
auto Tabulate(const Function& function) {
  Grid<decltype(function(0.0, 0.0))> grid{101, 101, {0, 0}, {10, 10}};
  for (int y = 0; y <= 1000; y += 10) {
    for (int x = 0; x <= 1000; x += 10) grid.values.push_back(function(x, y));
  }
  return grid;
}

template <class Wind>
WindMap FlatMap(const Wind& wind) {
  return {.high_m = {1000, 1000},
          .heights_m = Tabulate([](double, double) { return 0.0; }),
          .wind_mps = Tabulate(wind)};
}

TEST(Escaped, EscapesControlsAndKeepsOtherText) {
  EXPECT_EQ(Escaped("voilé \"凧\" 20° — ✓"), "voilé \"凧\" 20° — ✓");
  EXPECT_EQ(Escaped("a\x1b[2J\n\x7f"), R"(a\u001b[2J\u000a\u007f)");
  EXPECT_EQ(Escaped(std::string("\xc2\x9b") + '\xe2' + "\x80\xae"), R"(\u009b\u202e)");
  EXPECT_EQ(Escaped("cut\xe2\x80"), "cut\xe2\x80");
}

TEST(Compass, NamesWhereTheWindComesFrom) {
  EXPECT_EQ(FromDegrees({1, 0, 0}), 270);
  EXPECT_EQ(FromDegrees({0, -1, 0}), 0);
  EXPECT_EQ(FromDegrees({-1, 1, 0}), 135);
}

TEST(Streamlines, FollowAnEddyAndCoverTheMapWithoutCrowding) {
  const Vec3d centre{480, 510, 0};
  const auto eddy = [&](double x, double y) { return Cross({0, 0, 1}, Vec3d{x, y, 0} - centre); };
  const std::vector<Streamline> lines = TraceStreamlines(FlatMap(eddy), 60);
  const auto distance = [&](const Vec3d& point, const Streamline* ignored) {
    double nearest = 1e9;
    for (const Streamline& line : lines) {
      if (&line == ignored) continue;
      for (const Vec3d& other : line) nearest = std::min(nearest, Length(other - point));
    }
    return nearest;
  };
  for (const Streamline& line : lines) {
    EXPECT_NEAR(Length(line.front() - centre), Length(line.back() - centre), 1);
    EXPECT_GT(Dot(line[1] - line[0], eddy(line[0].x, line[0].y)), 0);
    for (const Vec3d& point : line) ASSERT_GE(distance(point, &line), 30);
  }
  for (int i = 100; i <= 900; i += 20) EXPECT_LT(distance({1.0 * i, 0.9 * i, 0}, nullptr), 70);
}

TEST(Streamlines, ReachBothSidesOfACalmAndDoNotEnterIt) {
  const std::vector<Streamline> lines = TraceStreamlines(
      FlatMap([](double, double y) { return Vec3d{std::abs(y - 500) > 200 ? 5.0 : 0.0}; }), 50);
  const auto count_between = [&](double south, double north) {
    return std::ranges::count_if(
        lines, [&](const Streamline& line) { return line[0].y > south && line[0].y < north; });
  };
  EXPECT_GE(count_between(0, 330), 5);
  EXPECT_EQ(count_between(330, 670), 0);
  EXPECT_GE(count_between(670, 1000), 5);
}

TEST(MapBackground, ColoursGrowLighterWithSpeed) {
  double last = 0;
  for (int i = 0; i <= 50; ++i) {
    const double luma = Dot(SpeedColour(i / 50.0), {0.2126, 0.7152, 0.0722});
    EXPECT_GT(luma, std::exchange(last, luma)) << i;
  }
}

TEST(MapBackground, HasNorthUpAndItsLightInTheNorthWest) {
  const auto green = [](const WindMap& map, int column, int row) {
    std::vector<uint32_t> pixels(100 * 100);
    MapScales scales = MapScales::For(map);
    scales.contour_m = 1e6;
    PaintBackground(map, scales, 100, 1, pixels);
    return pixels[100 * row + column] >> 8 & 255;
  };
  const WindMap windy_north_east =
      FlatMap([](double x, double y) { return Vec3d{x > 500 && y > 500 ? 10.0 : 2.0}; });
  EXPECT_GT(green(windy_north_east, 75, 25), green(windy_north_east, 75, 75) + 50);
  EXPECT_EQ(green(windy_north_east, 25, 25), green(windy_north_east, 75, 75));

  WindMap cone = FlatMap([](double, double) { return Vec3d{5}; });
  cone.heights_m =
      Tabulate([](double x, double y) { return 500 - std::hypot(x - 500, y - 500) / 2; });
  EXPECT_GT(green(cone, 30, 30), green(cone, 70, 70) + 20);
  cone.sea_level_m = 450;
  EXPECT_EQ(green(cone, 30, 30), green(cone, 70, 70));
}

TEST(Distribution, IsWithinOnePerCentAndNeverFlatters) {
  Distribution values;
  EXPECT_EQ(values.Percentile(50), std::nullopt);
  for (int i = 1000; i > 0; --i) values.Add(i);
  for (const double percent : {1, 50, 99}) {
    EXPECT_GE(values.Percentile(percent), 10 * percent);
    EXPECT_LE(values.Percentile(percent), 10.1 * percent);
  }
  EXPECT_EQ(values.Percentile(100), 1000);
  for (const double odd : {-5.0, 1e30, std::nan("")}) values.Add(odd);
  EXPECT_EQ(values.Percentile(100), 1e30);
}

TEST(Roles, FollowTheShares) {
  const LoadOptions options{.clients = 100, .slow_share = 0.07, .reconnect_share = 0.2};
  std::map<Role, int> counts;
  for (int i = 0; i < options.clients; ++i) ++counts[RoleOf(i, options)];
  EXPECT_EQ(counts[Role::kSlow], 7);
  EXPECT_EQ(counts[Role::kReconnecting], 20);
  EXPECT_EQ(counts[Role::kVerifying], 1);
  EXPECT_EQ(RoleOf(0, options), Role::kVerifying);
}

class PlayerTest : public ::testing::Test {
 protected:
  static constexpr double kStartS = 1.7e9;

  static v1::WorldInfo World() {
    v1::WorldInfo world;
    world.set_epoch(1);
    world.set_start_time_s(kStartS);
    world.set_tick_s(0.05);
    world.set_ticks_per_frame(2);
    SetVector({-100, 0, 0}, world.mutable_terrain()->mutable_min_m());
    SetVector({100, 400, 0}, world.mutable_terrain()->mutable_max_m());
    v1::LayerInfo& layer = *world.add_layers();
    layer.mutable_wind()->set_roughness_m(0.03);
    layer.mutable_wind()->set_sea_roughness_m(0.03);
    layer.mutable_wind()->set_inflow_roughness_m(0.03);
    v1::TileLayout& tiles = *layer.mutable_tiles();
    tiles.set_cell_m(50);
    tiles.set_cells_x(4);
    tiles.set_cells_y(8);
    tiles.set_cells_z(8);
    tiles.set_levels(1);
    return world;
  }

  PlayerTest() { player_.Join("", 0, request_); }

  v1::Frame FrameAt(uint64_t tick, uint64_t commands_tick = 0, size_t tile_bytes = 0) {
    v1::Frame frame;
    if (!player_.joined()) *frame.mutable_world() = World();
    frame.set_epoch(1);
    frame.set_tick(tick);
    frame.set_time_s(kStartS + 0.05 * tick);
    frame.add_layers()->set_commands_tick(commands_tick);
    frame.mutable_layers(0)->mutable_wind();
    if (tile_bytes > 0) frame.add_tiles()->set_payload(std::string(tile_bytes, 'x'));
    return frame;
  }

  // It arrives 30 ms after its time.
  absl::Status Deliver(const v1::Frame& frame, uint32_t damage = 0) {
    v1::PlayResponse response;
    response.set_frame(frame.SerializeAsString());
    const auto* bytes = reinterpret_cast<const Bytef*>(response.frame().data());
    response.set_crc32(crc32(0, bytes, response.frame().size()) ^ damage);
    const double local_s = 0.05 * frame.tick() + 0.03;
    return player_.Receive(response, {local_s, kStartS + local_s}, tally_);
  }

  LoadOptions options_{.verify_share = 0};
  Player player_{3, options_, World().terrain(), 0};
  v1::PlayRequest request_;
  Tally tally_{.measuring = true};
};

TEST_F(PlayerTest, MovesAtItsSpeedAndStaysInTheWorld) {
  double travelled_m = 0;
  for (int i = 0; i < 10'000; ++i) {
    const Vec3d at = player_.PositionAt(0.1 * i);
    ASSERT_TRUE(std::abs(at.x) < 100 && at.y > 0 && at.y < 400);
    travelled_m += Length(player_.PositionAt(0.1 * (i + 1)) - at);
  }
  // A step that bounces is a little short.
  EXPECT_NEAR(travelled_m, 1000 * options_.speed_mps, 100);
}

TEST_F(PlayerTest, TimesFramesAndItsFirstWind) {
  ASSERT_OK(Deliver(FrameAt(2)));
  ASSERT_OK(Deliver(FrameAt(4, 0, 10)));
  ASSERT_OK(Deliver(FrameAt(6, 0, 10)));
  EXPECT_EQ(tally_.clients_connected, 1u);
  EXPECT_NEAR(*tally_.frame_age_ms.Percentile(50), 30, 0.4);
  EXPECT_EQ(tally_.join_ms.count(), 1u);
  EXPECT_NEAR(*tally_.join_ms.Percentile(50), 230, 1e-3);
  EXPECT_THAT(Deliver(FrameAt(8), 1), FailsWith("damaged"));
}

TEST_F(PlayerTest, ACommandCountsOnlyOnceTheWindShowsIt) {
  player_.AddCommand(0.01, request_, tally_);
  v1::Frame answer = FrameAt(2, 1);
  answer.add_results()->set_id(request_.batch().commands(0).id());
  answer.mutable_results(0)->set_tick(2);
  ASSERT_OK(Deliver(answer));
  EXPECT_TRUE(player_.awaits_commands());
  ASSERT_OK(Deliver(FrameAt(4, 2)));
  EXPECT_NEAR(*tally_.command_to_frame_ms.Percentile(50), 220, 1e-3);
  EXPECT_EQ(tally_.errors, 0u);

  player_.AddCommand(0.3, request_, tally_);
  ASSERT_OK(Deliver(FrameAt(8, 8)));
  player_.Leave(tally_);
  EXPECT_EQ(tally_.errors, 1u);
}

TEST_F(PlayerTest, NoticesARetryThatAppliesTwice) {
  player_.AddCommand(0.01, request_, tally_);
  const uint64_t id = request_.batch().commands(0).id();
  const auto answer = [&](uint64_t frame_tick, uint64_t applied_tick) {
    v1::Frame frame = FrameAt(frame_tick, frame_tick);
    frame.add_results()->set_id(id);
    frame.mutable_results(0)->set_tick(applied_tick);
    return Deliver(frame);
  };
  ASSERT_OK(answer(2, 2));
  v1::PlayRequest retry;
  player_.Act(3, retry, tally_);
  EXPECT_EQ(retry.batch().SerializeAsString(), request_.batch().SerializeAsString());
  ASSERT_OK(answer(62, 2));
  EXPECT_EQ(tally_.errors, 0u);
  player_.Act(6, retry, tally_);
  ASSERT_OK(answer(122, 121));
  EXPECT_EQ(tally_.errors, 1u);
  EXPECT_TRUE(tally_.error_messages.contains("a retried command applied twice"));
}

TEST_F(PlayerTest, NoticesAStreamThatNeverBringsWind) {
  for (const size_t tile_bytes : {10, 0}) {
    EXPECT_EQ(tally_.errors, 0u);
    player_.Join("", 0, request_);
    for (int tick = 2; tick <= 60; tick += 2) ASSERT_OK(Deliver(FrameAt(tick, 0, tile_bytes)));
    player_.Leave(tally_);
  }
  EXPECT_TRUE(tally_.error_messages.contains("a client got no gameplay wind"));
}

TEST(OnlookerTest, SamplesAreAgreedOnlyWhileFramesKeepComing) {
  testing::FakeStream stream;
  const LoadOptions options{.clients = 1, .clustered = true, .verify_share = 1};
  v1::TerrainInfo terrain;
  SetVector(stream.kOriginM, terrain.mutable_min_m());
  SetVector(stream.kOriginM + Vec3d{256, 256, 0}, terrain.mutable_max_m());
  Player player(0, options, terrain, 0);
  Onlooker onlooker({&player, 1}, false);
  Tally tally;
  for (int frame = 0; frame < 22; ++frame) {
    if (frame <= 11) {
      const v1::PlayResponse response = testing::Seal(stream.Next(2 + 2 * frame, stream.Level(1)));
      ASSERT_OK(player.Receive(response, {0.1 * frame, 0}, tally));
    }
    if (frame >= 2) onlooker.Look(0.1 * frame + 0.08);
  }
  EXPECT_EQ(onlooker.sightings().wind_agreed.value(), 0.5);
  EXPECT_EQ(onlooker.sightings().wakes.value(), std::nullopt);
}

TEST_F(PlayerTest, AGreedySubjectAsksForExactlyItsLimitsAndCountsRefusals) {
  v1::WorldInfo world = World();
  world.add_layers()->mutable_ripples();
  for (const int subject : {0, 1}) {
    std::set<uint64_t> ids;
    std::set<std::string> names;
    Tally tally;
    for (int index = 0; index < GreedyStream::kPerSubject; ++index) {
      GreedyStream stream(subject, index, world, {&player_, 1});
      for (int period = 0; period < 20; ++period) {
        v1::PlayRequest request;
        stream.Act(0.1 * period, request, tally);
        v1::Frame refusals;
        for (const v1::Command& command : request.batch().commands()) {
          ids.insert(command.id());
          names.insert(command.create_emitter().name() + command.set_water_emitter().name() +
                       command.set_body().name());
          refusals.add_results()->set_code(period % 2);
        }
        ASSERT_OK(stream.Receive(testing::Seal(refusals), {}, tally));
      }
    }
    names.erase("");
    EXPECT_EQ(ids.size(), 2 * 500u);
    EXPECT_EQ(names.size(), 64u);
    EXPECT_EQ(tally.demands["blasts"].sent, 20u);
    EXPECT_EQ(tally.demands["blasts"].refused, 10u);
    EXPECT_EQ(tally.errors, 0u);
  }
}

TEST_F(PlayerTest, NoticesAServerThatOverspendsTheBudget) {
  // The budget is 1,600 bytes a frame.
  for (int tick = 2; tick <= 200; tick += 2) ASSERT_OK(Deliver(FrameAt(tick, 0, 1550)));
  EXPECT_EQ(tally_.clients_over_budget, 0u);
  for (int tick = 202; tick <= 400; tick += 2) ASSERT_OK(Deliver(FrameAt(tick, 0, 1900)));
  EXPECT_EQ(tally_.clients_over_budget, 1u);
}

}  // namespace
}  // namespace leeward::cli
