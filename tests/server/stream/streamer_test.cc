#include "server/stream/streamer.h"

#include <cmath>
#include <future>
#include <random>
#include <thread>

#include "tests/server/stream/streamer_fixture.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

constexpr int kFramesPerSecond = 10;

void ExpectAllTilesHold(const FakeClient& client, int content) {
  const FakeClient::View view = client.view();
  EXPECT_GE(view.tiles.size(), FakeSource::kLevels);
  for (const auto& [key, held] : view.tiles) EXPECT_EQ(held.content, content) << LevelOf(key);
}

TEST_F(StreamerTest, SendsAFrameEverySendTickEvenWithNoInterest) {
  const auto client = Join(std::nullopt);
  Send(5);
  const FakeClient::View view = client->view();
  ASSERT_EQ(view.frames.size(), 5);
  EXPECT_EQ(view.frames[0].world().layers(0).name(), "wind");
  EXPECT_EQ(view.frames[4].epoch(), 7);
  EXPECT_EQ(view.frames[4].tick(), 10);
  EXPECT_EQ(view.frames[4].time_s(), 100.5);
  EXPECT_GT(view.frames[4].delay_s(), 0);
  EXPECT_TRUE(view.tiles.empty());
  EXPECT_EQ(streamer->stats().bytes, view.bytes);
}

TEST_F(StreamerTest, SeveralThreadsEncodeTheSameFramesAndNothingMore) {
  ChangeEveryFrame();
  const auto run = [&](int threads) {
    Start({.encoding_threads = threads});
    tick = 0;
    source.encodes = 0;
    std::vector<std::shared_ptr<FakeClient>> clients;
    for (const double x : {500, 2500, 4500}) clients.push_back(Join(At({x, 2500, 100})));
    Send(20);
    EXPECT_EQ(streamer->stats().encodes, source.encodes);
    std::vector<std::string> updates;
    for (const auto& client : clients) {
      for (const v1::Frame& frame : client->view().frames) {
        for (const v1::TileUpdate& tile : frame.tiles())
          updates.push_back(tile.SerializeAsString());
      }
    }
    return updates;
  };
  const std::vector<std::string> alone = run(1);
  const int encodes = source.encodes;
  EXPECT_TRUE(run(4) == alone);
  EXPECT_EQ(source.encodes, encodes);
}

TEST_F(StreamerTest, SendsNothingOfACaptureThatFailed) {
  const auto client = Join(At(kMiddle));
  SettleAt(1);
  Send(20);
  SettleAt(-1);
  streamer->Publish(tick + kTicksPerFrame, std::chrono::steady_clock::now(), {},
                    [] { return false; });
  streamer->WaitUntilIdle();
  EXPECT_EQ(client->view().frames.size(), 20);
  ExpectAllTilesHold(*client, 1);
}

TEST_F(StreamerTest, AJoiningClientGetsTheCoarsestTileThenTheGameplayLevelThenCoarseToFine) {
  source.payload_bytes = [](const TileKey&, bool) { return 900; };
  const auto client = Join(At(kMiddle, 128));
  Send(2);
  EXPECT_TRUE(client->view().tiles.contains(KeyAt(kMiddle, 6)));
  Send(40);
  std::vector<int> levels;
  for (const v1::Frame& frame : client->view().frames) {
    for (const v1::TileUpdate& update : frame.tiles()) levels.push_back(LevelOf(update.key()));
  }
  levels.erase(std::ranges::unique(levels).begin(), levels.end());
  EXPECT_EQ(levels, (std::vector{6, kGameplayLevel, 5, 4, 3, 2, 0}));
}

TEST_F(StreamerTest, EveryLevelCoversTheCellsAroundAWanderingPlace) {
  const auto client = Join(std::nullopt);
  std::mt19937 random(1);
  std::uniform_real_distribution<double> stride(-45, 45);
  Vec3d position = {2500, 2500, 100};
  for (int move = 0; move < 100; ++move) {
    position += {stride(random), stride(random), 0};
    position.z = std::clamp(position.z + stride(random), 20.0, 300.0);
    client->subscriber().SetInterest(At(position));
    Send(2);
    const auto tiles = client->view().tiles;
    for (int level = 0; level < FakeSource::kLevels; ++level) {
      const double cell_m = source.layout().CellSize(level);
      for (const double side : {-0.5, 0.5}) {
        const Vec3d corner = position + Vec3d{1, 1, 1} * (side * cell_m);
        if (!source.HasTile(level, TileKey::Unpack(KeyAt(corner, level)).place)) continue;
        ASSERT_TRUE(tiles.contains(KeyAt(corner, level))) << level;
      }
      const auto in_level = [&](const auto& tile) { return LevelOf(tile.first) == level; };
      ASSERT_LE(std::ranges::count_if(tiles, in_level), level == kGameplayLevel ? 27 : 18);
    }
  }
}

TEST_F(StreamerTest, APlaceThatWaversAboutAThresholdChangesNothing) {
  const auto client = Join(std::nullopt);
  for (int move = 0; move < 20; ++move) {
    client->subscriber().SetInterest(At({2440.0 + (move % 2 == 0 ? 2 : -2), 2500, 2}));
    Send(2);
  }
  for (const v1::Frame& frame : client->view().frames) EXPECT_EQ(frame.dropped_size(), 0);
}

TEST_F(StreamerTest, PlacesCountFromTheGroundAndAreClampedIntoTheWorld) {
  source.floor_m = 200;
  Interest interest = At({-1e300, 1e300, 10});
  interest.places[0].above_ground = true;
  const auto client = Join(interest);
  Send(3);
  EXPECT_TRUE(client->view().tiles.contains(KeyAt({0, 5119, 210}, 0)));
  EXPECT_FALSE(client->view().tiles.contains(KeyAt({0, 5119, 10}, 0)));
}

TEST_F(StreamerTest, ATeleportDropsTheOldTilesAndLeavingFreesTheRest) {
  const auto client = Join(At(kMiddle));
  Send(3);
  client->subscriber().SetInterest(At({300, 300, 2}));
  Send(3);
  const auto tiles = client->view().tiles;
  EXPECT_FALSE(tiles.contains(KeyAt(kMiddle, 0)));
  EXPECT_TRUE(tiles.contains(KeyAt({300, 300, 2}, 0)));
  EXPECT_EQ(tiles.at(KeyAt(kMiddle, 6)).updates, 1);
  EXPECT_EQ(source.live_tiles, tiles.size());
  client->subscriber().Leave();
  Send(1);
  EXPECT_EQ(source.live_tiles, 0);
  EXPECT_EQ(streamer->stats().clients, 0);
}

TEST_F(StreamerTest, SteadyTilesCostNothingAndClientsShareEachEncoding) {
  std::vector<std::shared_ptr<FakeClient>> clients(20);
  for (auto& client : clients) client = Join(At(kMiddle));
  Send(20);
  const int tiles = source.live_tiles;
  EXPECT_EQ(source.encodes, tiles);
  SettleAt(1);
  Send(20);
  EXPECT_EQ(source.encodes, 2 * tiles);
  for (const auto& client : clients) ExpectAllTilesHold(*client, 1);
}

TEST_F(StreamerTest, CoarseTilesAreRefreshedLessOften) {
  const auto client = Join(At(kMiddle, 1000, 5));
  Send(81);
  EXPECT_NEAR(source.captures[6], 10, 1);
  EXPECT_EQ(source.captures[4], 0);
}

TEST_F(StreamerTest, NeverExceedsTheBudgetAndUsesMostOfIt) {
  ChangeEveryFrame();
  source.payload_bytes = [](const TileKey&, bool whole) { return whole ? 900 : 300; };
  for (const double kbps : {4.0, 32.0, 128.0}) {
    const auto client = Join(At(kMiddle, kbps));
    const double frame_bytes = kbps * 125 / kFramesPerSecond;
    for (int frames = 10; frames <= 300; frames += 10) {
      Send(10);
      ASSERT_LE(client->view().bytes, frames * frame_bytes) << kbps;
    }
    EXPECT_GT(client->view().bytes, 0.75 * 300 * frame_bytes) << kbps;
    EXPECT_FALSE(client->view().tiles.empty());
  }
}

TEST_F(StreamerTest, ATileOfTenFramesAllowanceGetsThroughAmongSmallOnes) {
  ChangeEveryFrame();
  const uint64_t large = KeyAt(kMiddle, 0);
  source.payload_bytes = [=](const TileKey& key, bool) {
    return key.Pack() == large ? 16'000 : 40;
  };
  const auto client = Join(At(kMiddle, 128));
  Send(100);
  EXPECT_GE(client->view().tiles[large].updates, 2);
  // Saving up for it does not hold the gameplay level back.
  for (const v1::Frame& frame : client->view().frames) EXPECT_EQ(frame.gameplay_behind(), 0);
}

TEST_F(StreamerTest, ABusyGameplayLevelStarvesNothingAndSaysThatItIsBehind) {
  ChangeEveryFrame();
  source.payload_bytes = [](const TileKey& key, bool) {
    return key.level == kGameplayLevel ? 1000 : 100;
  };
  const auto rich = Join(At(kMiddle, 10'000));
  const auto poor = Join(At(kMiddle, 128));
  Send(300);
  const FakeClient::View view = poor->view();
  EXPECT_EQ(view.tiles.size(), rich->view().tiles.size());
  for (const auto& [key, held] : view.tiles) EXPECT_GE(held.updates, 2) << LevelOf(key);
  TileVersion oldest = tick;
  for (const auto& [key, held] : view.tiles) {
    if (LevelOf(key) == kGameplayLevel) oldest = std::min(oldest, held.version);
  }
  EXPECT_GT(view.frames.back().gameplay_behind(), 0);
  EXPECT_EQ(view.frames.back().gameplay_behind(), tick - oldest);
  EXPECT_EQ(rich->view().frames.back().gameplay_behind(), 0);
}

TEST_F(StreamerTest, SaysWhenFineTilesTrailTheGameplayLevelUntilTheyKeepUp) {
  ChangeEveryFrame();
  int fine_bytes = 3000;
  source.payload_bytes = [&](const TileKey& key, bool) { return key.level == 0 ? fine_bytes : 10; };
  const auto rich = Join(At(kMiddle, 10'000));
  const auto poor = Join(At(kMiddle, 128));
  Send(100);
  EXPECT_EQ(poor->view().frames.back().fine_behind(), 1);
  for (const v1::Frame& frame : rich->view().frames) EXPECT_EQ(frame.fine_behind(), 0);
  fine_bytes = 10;
  Send(50);
  EXPECT_EQ(poor->view().frames.back().fine_behind(), 0);
}

TEST_F(StreamerTest, ALayerOfHigherPriorityIsRefreshedMoreOften) {
  Start({}, 2);
  ChangeEveryFrame();
  source.payload_bytes = [](const TileKey& key, bool) { return key.level == 0 ? 500 : 0; };
  const auto client = Join(Interest{{{kMiddle}}, {{0, 1}, {1, 4}}, 128});
  Send(200);
  const auto tiles = client->view().tiles;
  const TileKey water = {1, 0, TileKey::Unpack(KeyAt(kMiddle, 0)).place};
  EXPECT_GT(tiles.at(water.Pack()).updates, 2 * tiles.at(KeyAt(kMiddle, 0)).updates);
}

TEST_F(StreamerTest, GameplayVersionsComeOneByOneAfterAShortStallAndWholeAfterALongOne) {
  ChangeEveryFrame();
  const auto client = Join(At(kMiddle));
  const auto spans_after_stall = [&](int rounds) {
    Send(3);
    client->SetStalled(true);
    Send(rounds);
    client->SetStalled(false);
    Send(1);
    std::vector<uint64_t> spans;
    const v1::Frame frame = client->view().frames.back();
    for (const v1::TileUpdate& update : frame.tiles()) {
      if (update.key() == KeyAt(kMiddle, kGameplayLevel)) spans.push_back(update.span());
    }
    return spans;
  };
  EXPECT_EQ(spans_after_stall(5), std::vector<uint64_t>(5, kTicksPerFrame));
  EXPECT_EQ(spans_after_stall(20), std::vector<uint64_t>{0});
}

TEST_F(StreamerTest, AFastPlayerArrivesWithASecondOfGameplayHistory) {
  ChangeEveryFrame();
  const auto client = Join(std::nullopt);
  for (int frame = 0; frame < 150; ++frame) {
    const Vec3d position = kMiddle + Vec3d{4.0 * frame, 0, 0};
    client->subscriber().SetInterest(At(position, 128));
    Send(1);
    if (frame < 15) continue;
    // The cells that it reads lie up to 10 m ahead.
    const uint64_t key = KeyAt(position + Vec3d{10, 0, 0}, kGameplayLevel);
    ASSERT_GT(client->view().tiles[key].updates, kFramesPerSecond) << frame;
  }
}

TEST_F(StreamerTest, AStalledReaderQueuesNothingSparesItsNeighbourAndConverges) {
  ChangeEveryFrame();
  const auto stalled = Join(At(kMiddle));
  const auto neighbour = Join(At(kMiddle));
  Send(5);
  stalled->SetStalled(true);
  Send(100);
  EXPECT_EQ(stalled->view().frames.size(), 6);
  EXPECT_EQ(neighbour->view().frames.size(), 105);
  EXPECT_EQ(streamer->stats().skipped_frames, 99);
  SettleAt(-1);
  Send(10);
  stalled->SetStalled(false);
  Send(1);
  ExpectAllTilesHold(*stalled, -1);
}

TEST_F(StreamerTest, CutsOffAReaderThatStallsPastTheLimit) {
  Start({.max_stall_s = 1});
  const auto client = Join(At(kMiddle));
  client->SetStalled(true);
  Send(11);
  EXPECT_FALSE(client->view().closed);
  Send(1);
  EXPECT_THAT(client->view().closed.value_or(absl::OkStatus()), FailsWith("--max-stall-s"));
  EXPECT_EQ(source.live_tiles, 0);
}

TEST_F(StreamerTest, ManyPlacesConvergeThoughARoundsWorkIsBounded) {
  Interest interest = At(kMiddle, 20'000);
  for (int place = 1; place < 64; ++place) {
    const Vec3i cell = {place % 8, place / 8, 0};
    interest.places.push_back({Cast<double>(cell) * 600.0 + Vec3d{300, 300, 2}});
  }
  const auto client = Join(interest);
  Send(1);
  EXPECT_LT(source.live_tiles, 100);
  Send(20);
  SettleAt(1);
  Send(20);
  ExpectAllTilesHold(*client, 1);
  const auto tiles = client->view().tiles;
  for (const auto& place : interest.places) EXPECT_TRUE(tiles.contains(KeyAt(place.position_m, 0)));
}

TEST_F(StreamerTest, AtTheTileLimitTheFinestLevelGivesWay) {
  Start({.max_watched_tiles = 16});
  const auto client = Join(At(kMiddle));
  Send(5);
  EXPECT_LE(source.live_tiles, 16);
  EXPECT_TRUE(client->view().tiles.contains(KeyAt(kMiddle, kGameplayLevel)));
  EXPECT_FALSE(client->view().tiles.contains(KeyAt(kMiddle, 0)));
}

TEST_F(StreamerTest, ResultsKeepTheirOrderTheBudgetAndTheirTick) {
  const auto client = Join(At(kMiddle, 128));
  std::vector<v1::CommandResult> results(1000);
  for (size_t index = 0; index < results.size(); ++index) {
    results[index].set_id(index + 1);
    results[index].set_tick(3);
  }
  client->subscriber().Answer(results);
  EXPECT_TRUE(client->subscriber().Backlogged());
  Send(20);
  EXPECT_FALSE(client->subscriber().Backlogged());
  uint64_t last_id = 0;
  for (const v1::Frame& frame : client->view().frames) {
    EXPECT_LE(frame.ByteSizeLong(), 2 * 1600);
    for (const v1::CommandResult& result : frame.results()) {
      EXPECT_EQ(result.id(), ++last_id);
      EXPECT_GE(frame.tick(), result.tick());
    }
  }
  EXPECT_EQ(last_id, 1000);
}

TEST_F(StreamerTest, PublishingSkipsARoundInsteadOfWaiting) {
  std::promise<void> proceed;
  source.payload_bytes = [wait = proceed.get_future().share()](const TileKey&, bool) {
    wait.wait();
    return 0;
  };
  const auto client = Join(At(kMiddle));
  Send(1);
  Publish();
  Publish();
  EXPECT_EQ(streamer->stats().skipped_rounds, 1);
  proceed.set_value();
  streamer->WaitUntilIdle();
  EXPECT_EQ(client->view().frames.size(), 2);
  EXPECT_EQ(streamer->stats().skipped_rounds, 1);
}

TEST_F(StreamerTest, ClosingEndsEveryStreamWithTheReason) {
  const auto stalled = Join(At(kMiddle));
  stalled->SetStalled(true);
  Send(3);
  const auto joining = Join(At(kMiddle));
  const absl::Status reason = absl::NotFoundError("deleted");
  streamer->Close(reason);
  EXPECT_EQ(stalled->view().closed, reason);
  EXPECT_EQ(joining->view().closed, reason);
  EXPECT_EQ(streamer->Subscribe(joining, std::nullopt).status(), reason);
  EXPECT_EQ(source.live_tiles, 0);
}

// For the thread sanitizer. FakeClient checks every frame.
TEST_F(StreamerTest, ClientsComeMoveStallAndGoWhileRoundsRun) {
  ChangeEveryFrame();
  std::atomic<int> running = 3;
  const auto churn = [&](int seed) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> metres(2000, 3000);
    for (int life = 0; life < 15; ++life) {
      const auto client = Join(At(kMiddle, 128));
      while (client->view().frames.size() < 5) {
        client->subscriber().SetInterest(At({metres(random), metres(random), 2}, 128));
        client->subscriber().Answer(std::vector<v1::CommandResult>(1));
        client->SetStalled(random() % 2 == 0);
        std::this_thread::sleep_for(std::chrono::microseconds(200));
      }
      if (life % 2 == 0) client->subscriber().Leave();
    }
    --running;
  };
  Start({.max_stall_s = 1e9});
  const std::jthread threads[] = {std::jthread(churn, 1), std::jthread(churn, 2),
                                  std::jthread(churn, 3)};
  while (running > 0) {
    Publish();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  streamer->WaitUntilIdle();
  Send(2);
  EXPECT_EQ(streamer->stats().clients, 0);
  EXPECT_EQ(source.live_tiles, 0);
}

TEST_F(StreamerTest, RefusesABadInterest) {
  const auto check = [&](const std::function<void(v1::Interest&)>& fill) {
    v1::Interest interest;
    fill(interest);
    return Check(interest).status();
  };
  EXPECT_THAT(check([](auto& i) { i.add_places()->mutable_position_m()->set_y(NAN); }),
              FailsWith("places[0]"));
  EXPECT_THAT(check([](auto& i) { i.set_budget_kbps(NAN); }), FailsWith("budget_kbps"));
  EXPECT_THAT(check([](auto& i) { i.set_budget_kbps(INFINITY); }), FailsWith("--max-budget-kbps"));
  EXPECT_THAT(check([](auto& i) { i.add_layers()->set_layer("lava"); }), FailsWith("it has: wind"));
  v1::Interest interest;
  interest.add_layers()->set_layer("wind");
  interest.mutable_layers(0)->set_finest_level(UINT32_MAX);
  EXPECT_EQ(Check(interest)->layers[0].finest_level, FakeSource::kLevels - 1);
  interest.add_layers()->set_layer("wind");
  EXPECT_THAT(Check(interest), FailsWith("twice"));
  interest.mutable_layers(0)->set_priority(0);
  EXPECT_THAT(Check(interest), FailsWith("priority"));
}

TEST_F(StreamerTest, WaterThatOutgrowsTheBudgetFallsBehindAlone) {
  FakeSource river;
  river.shape.gameplay_level = 0;
  river.content = [this](const TileKey&) { return static_cast<int>(tick); };
  river.payload_bytes = [](const TileKey&, bool) { return 400; };
  StreamSettings settings = streamer->settings();
  river.Describe(*settings.world.add_layers(), "river");
  settings.sources.push_back(&river);
  streamer.emplace(settings);
  ChangeEveryFrame();
  const auto client = Join(Interest{{{kMiddle}}, {{.layer = 0}, {.layer = 1}}, 128});
  Send(80);
  EXPECT_EQ(client->view().frames.back().gameplay_behind(), 0);
  EXPECT_GT(client->view().frames.back().water_behind(), 0);
  streamer.reset();
}

}  // namespace
}  // namespace leeward::testing
