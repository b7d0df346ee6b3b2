// What a server sends a relay.
#include "server/stream/feeder.h"

#include <gmock/gmock.h>

#include "tests/server/stream/streamer_fixture.h"

namespace leeward::testing {
namespace {

class FeedTest : public StreamerTest {
 protected:
  void Open() { relay = FakeClient::Join(*streamer, std::nullopt, Subscriber::Kind::kRelay); }
  void Ask(const std::vector<uint64_t>& watch, const std::vector<uint64_t>& drop = {}) {
    peer::v1::FeedRequest request;
    request.mutable_watch()->Add(watch.begin(), watch.end());
    request.mutable_drop()->Add(drop.begin(), drop.end());
    request.set_clients(40);
    relay->subscriber().AddFeedRequest(request);
  }
  peer::v1::Feed LastFeed() const {
    peer::v1::Feed feed;
    EXPECT_TRUE(feed.ParseFromString(relay->view().frames.back().feed()));
    return feed;
  }

  std::shared_ptr<FakeClient> relay;
  const uint64_t gameplay = KeyAt(kMiddle, kGameplayLevel), fine = KeyAt(kMiddle, 0);
};

TEST_F(FeedTest, ALateRelayGetsEveryGameplayVersionAndOnlyTheNewestOfTheRest) {
  ChangeEveryFrame();
  Open();
  Ask({gameplay, fine});
  Send(3);
  relay->SetStalled(true);
  Send(1);
  const FakeClient::View before = relay->view();
  Send(4);
  relay->SetStalled(false);
  Send(1);
  const FakeClient::View after = relay->view();
  EXPECT_EQ(after.tiles.at(gameplay).updates - before.tiles.at(gameplay).updates, 5);
  EXPECT_EQ(after.tiles.at(fine).updates - before.tiles.at(fine).updates, 1);
  EXPECT_EQ(after.tiles.at(fine).version, tick);
  EXPECT_EQ(streamer->stats().players, 40);

  Ask({}, {gameplay, fine});
  Send(2);
  EXPECT_EQ(source.live_tiles, 0);
}

TEST_F(FeedTest, KeysOfNoTileAreAbsentAndTooManyEndTheFeed) {
  Start({.max_watched_tiles = 16});
  source.exists = [](const TileKey& key) { return key.level < 5; };
  Open();
  const std::vector<uint64_t> absent = {KeyAt(kMiddle, 5), TileKey{3, 0, {}}.Pack(),
                                        TileKey{0, 0, {9999, 0, 0}}.Pack()};
  Ask(absent);
  Send(1);
  EXPECT_THAT(LastFeed().absent(), ::testing::ElementsAreArray(absent));
  EXPECT_EQ(LastFeed().greeting().version(), kFeedVersion);

  std::vector<uint64_t> many(300);
  for (int i = 0; i < std::ssize(many); ++i) many[i] = TileKey{0, 0, {i % 60, i / 60, 0}}.Pack();
  Ask(many);
  Send(2);
  EXPECT_TRUE(absl::IsResourceExhausted(relay->view().closed.value_or(absl::OkStatus())));
  EXPECT_EQ(source.live_tiles, 0);
}

TEST_F(FeedTest, AnAnswerWaitsForTheFrameOfItsTick) {
  Open();
  peer::v1::Answer answer;
  answer.add_results()->set_tick(kTicksPerFrame + 1);
  relay->subscriber().Answer(answer);
  Send(1);
  EXPECT_EQ(LastFeed().answers_size(), 0);
  Send(1);
  EXPECT_THAT(LastFeed().answers(), ::testing::ElementsAre(answer.SerializeAsString()));
}

TEST_F(StreamerTest, AnInterestWaitsForItsFloorButNotForEver) {
  source.knows_floor = false;
  const auto client = Join(At(kMiddle));
  Send(6);
  EXPECT_THAT(client->view().tiles, ::testing::IsEmpty());
  Send(8);
  EXPECT_TRUE(client->view().tiles.contains(KeyAt(kMiddle, 0)));

  source.floor_m = 200;
  source.knows_floor = true;
  Send(3);
  EXPECT_TRUE(client->view().tiles.contains(KeyAt(kMiddle + Vec3d{0, 0, 200}, 0)));
}

}  // namespace
}  // namespace leeward::testing
