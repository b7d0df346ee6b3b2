// What clients share: the bytes of a busy place, blasts, and the world's tiles.
#include <gtest/gtest.h>

#include "kernels/math/random.h"
#include "server/stream/rations.h"
#include "tests/server/stream/streamer_fixture.h"

namespace leeward::testing {
namespace {

float BytesAt(const Ration& ration) {
  const int grade = std::min(static_cast<int>(ration.cut), Demand::kGrades - 1);
  return std::lerp(ration.demand.bytes[grade], ration.demand.bytes[grade + 1], ration.cut - grade);
}

Demand Wanting(float bytes) {
  Demand demand;
  for (int cut = 0; cut < Demand::kGrades; ++cut)
    demand.bytes[cut] = bytes * std::exp2(-cut / 2.0f);
  return demand;
}

TEST_F(StreamerTest, EveryClientsRingsFitItsBudgetAndACalmPlaceIsNotCut) {
  const StreamSettings& settings = streamer->settings();
  std::vector<Ration> rations;
  for (int level = 0; level <= kGameplayLevel; ++level) {
    ForEachTile(source, level, {0, 0, 0}, Vec3i{31, 15, 1} / (1 << level), [&](const Vec3i& place) {
      const bool calm = place.x << level >= 16;
      rations.push_back({{0, level, place},
                         Wanting(calm ? 10 : 3000 * std::pow(RandomUnit(1, rations.size()), 4))});
    });
  }
  Apportion(rations, settings);
  double fullest = 0;
  for (uint64_t client = 0; client < 200; ++client) {
    Rings rings(settings);
    rings.Follow(At(
        {1280 * RandomUnit(client, 0), 1280 * RandomUnit(client, 1), 150 * RandomUnit(client, 2)}));
    std::vector<WantedTile> tiles;
    rings.AddTiles(tiles);
    double all = 0, gameplay = 0;
    for (const Ration& ration : rations) {
      if (std::ranges::count(tiles, ration.key.Pack(), &WantedTile::key) == 0) continue;
      all += BytesAt(ration);
      gameplay += ration.key.level == kGameplayLevel ? BytesAt(ration) : 0;
    }
    // A frame of the default budget has 1,600 bytes.
    EXPECT_LE(gameplay, 0.4 * 1600 + 1);
    EXPECT_LE(all, 0.65 * 1600 + 1);
    fullest = std::max(fullest, all);
  }
  EXPECT_GT(fullest, 0.3 * 1600);
  for (const Ration& ration : rations) {
    if (ration.key.place.x << ration.key.level >= 24) {
      EXPECT_EQ(ration.cut, 0);
    }
  }

  for (Ration& ration : rations) ration = {ration.key, ration.demand, 20'000};
  Apportion(rations, settings);
  EXPECT_EQ(std::ranges::max(rations, {}, &Ration::cut).cut, 0);
}

class BlastsTest : public StreamerTest {
 protected:
  void Blast(const Vec3d& position_m, uint64_t owner, float speed_mps = 40) {
    source.blasts.push_back({{position_m, 12, speed_mps, 10, 40}, tick, owner});
  }
  static std::vector<float> SpeedsSentTo(const FakeClient& client) {
    std::vector<float> speeds;
    for (const v1::Frame& frame : client.view().frames) {
      for (const v1::Blast& blast : frame.blasts()) speeds.push_back(blast.speed_mps());
    }
    std::ranges::sort(speeds);
    return speeds;
  }
};

TEST_F(BlastsTest, EachGoesOnceToThoseNearEvenIfTheyMissItsFrameOrJoinDuringIt) {
  const auto near = Join(At(kMiddle)), stalled = Join(At(kMiddle, 20)),
             far = Join(At({500, 500, 2}));
  Send(30);
  stalled->SetStalled(true);
  Send(1);
  // On a corner of four gameplay tiles.
  Blast({2560, 2560, 2}, 1);
  Send(1);
  const auto joining = Join(At(kMiddle));
  Send(8);
  stalled->SetStalled(false);
  Send(30);
  for (const auto& client : {near, stalled, joining}) EXPECT_EQ(SpeedsSentTo(*client).size(), 1);
  EXPECT_TRUE(SpeedsSentTo(*far).empty());
}

TEST_F(BlastsTest, OneOwnersBarrageCrowdsOutNobodyElses) {
  const auto client = Join(At(kMiddle));
  Send(10);
  for (int i = 0; i < 50; ++i) Blast(kMiddle + Vec3d{1.0 * i}, 1, 40);
  Blast(kMiddle, 2, 5);
  Send(2);
  EXPECT_EQ(SpeedsSentTo(*client), (std::vector<float>{5, 40, 40}));
}

class SharesTest : public StreamerTest {
 protected:
  static Interest Everywhere(uint64_t subject, uint64_t seed, int places = 64) {
    Interest interest = At({}, 1024);
    interest.places.resize(places);
    for (int i = 0; i < places; ++i) {
      interest.places[i].position_m = {5000 * RandomUnit(seed, 2 * i),
                                       2000 * RandomUnit(seed, 2 * i + 1), 2};
    }
    interest.subject = subject;
    interest.player = true;
    return interest;
  }
  static int CountHeld(const FakeClient& client, const Interest& interest, int level) {
    const FakeClient::View view = client.view();
    return static_cast<int>(
        std::ranges::count_if(interest.places, [&](const Interest::Place& place) {
          return view.tiles.contains(KeyAt(place.position_m, level));
        }));
  }
};

TEST_F(SharesTest, SpectatorsWhoWantEverythingDelayNobodyWhoJoins) {
  for (const bool moving : {false, true}) {
    Start({});
    std::vector<std::shared_ptr<FakeClient>> greedy(32);
    for (uint64_t i = 0; i < greedy.size(); ++i) greedy[i] = Join(Everywhere(1 + i / 8, i));
    const auto send = [&](int rounds) {
      for (int round = 0; round < rounds; ++round) {
        for (uint64_t i = 0; i < greedy.size() && moving; ++i)
          greedy[i]->subscriber().SetInterest(Everywhere(1 + i / 8, 100 * tick + i));
        Send(1);
      }
    };
    send(30);
    EXPECT_LT(streamer->stats().watched_tiles, 2000);
    EXPECT_EQ(streamer->stats().places_unserved, 4 * (8 * 64 - 4) - 64);
    Interest own = At({2500, 4500, 2});
    own.subject = 9;
    own.player = true;
    const auto honest = Join(own);
    send(2);
    EXPECT_EQ(CountHeld(*honest, own, kGameplayLevel), 1) << moving;
    EXPECT_EQ(CountHeld(*honest, own, 0), 1) << moving;
  }
}

TEST_F(SharesTest, FurtherPlacesAreSharedEquallyAndAnAuthorityHasAllItsOwn) {
  const Interest first = Everywhere(1, 1), second = Everywhere(2, 2), modest = Everywhere(3, 3, 8);
  Interest authority = Everywhere(4, 4);
  authority.player = false;
  const auto alone = Join(first);
  Send(80);
  EXPECT_EQ(CountHeld(*alone, first, kGameplayLevel), 64);
  EXPECT_LT(CountHeld(*alone, first, 0), 10);
  const auto rival = Join(second), small = Join(modest), server = Join(authority);
  Send(80);
  EXPECT_EQ(streamer->stats().places_unserved, 2 * (64 - 4 - 30));
  EXPECT_GE(CountHeld(*rival, second, kGameplayLevel), 34);
  EXPECT_EQ(CountHeld(*small, modest, kGameplayLevel), 8);
  EXPECT_EQ(CountHeld(*server, authority, 0), 64);
}

}  // namespace
}  // namespace leeward::testing
