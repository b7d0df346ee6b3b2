// Detail volumes, as a game sees them at the default budget.
#include "tests/end_to_end/library_fixture.h"

namespace leeward::testing {
namespace {

// Level 0 has cells of 1 m, and level 5 the ground's.
constexpr char kDetailWorld[] = R"(
terrain: {procedural: {kind: flat, size_m: 1024}}
wind: {cell_m: 32, detail: {}, spin_up: false, inflow: {speed_mps: 2}}
)";
constexpr int kGroundLevel = 5;
constexpr LwPoint kSpot{512, 512, 24};

LwPoint From(const LwPoint& point, double east, double north) {
  return {point.x + east, point.y + north, point.z};
}

class DetailTest : public LibraryTest {
 protected:
  void SetUp() override {
    Start(kDetailWorld);
    client = Open(Options());
    Stand(kSpot, false);
    ASSERT_TRUE(WaitUntil([&] { return Velocity(client, kSpot).IsFreshAtLevel(kGroundLevel); }));
  }

  void Stand(const LwPoint& place, bool detail) {
    LwInterest interest = lw_default_interest();
    interest.detail = detail;
    EXPECT_LW(client.SetInterest({&place, 1}, interest));
  }
  // It is 1 m across, and blows north at 10 m/s.
  void StartFan(bool detail) {
    LwCommand fan = Fan("fan", kSpot);
    fan.radius = 0.5;
    fan.speed = 10;
    fan.detail = detail;
    ASSERT_LW(client.Send(fan));
    ASSERT_EQ(AwaitResult(client).status, LW_OK);
  }
  double Northward(double east, double north) const {
    return Velocity(client, From(kSpot, east, north)).velocity.y;
  }
  double Volumes() const { return server->Metric("leeward_layer_detail_volumes"); }

  lw::Client client;
};

TEST_F(DetailTest, AOneMetreFanInAWorldOf32MetreCellsGivesAJetThatAClientResolves) {
  StartFan(true);
  ASSERT_TRUE(WaitUntil([&] { return Northward(0, 1) > 3; })) << Northward(0, 1);
  Play(2, [](double) {});
  const double core = Northward(0, 1);
  EXPECT_TRUE(Velocity(client, kSpot).IsFreshAtLevel(0));
  EXPECT_GT(core, 3);
  // The weather's wind bends it east.
  for (const LwPoint beside : {From(kSpot, -2, 1), {512, 513, 21}, {512, 513, 27}}) {
    EXPECT_LT(std::abs(Velocity(client, beside).velocity.y), core / 4) << beside.z;
  }
  EXPECT_LT(Northward(0, -3), Northward(0, 3));
  LwSampleOptions gameplay = lw_default_sample_options();
  gameplay.gameplay = true;
  EXPECT_LT(std::abs(Velocity(client, From(kSpot, 0, 1), gameplay).velocity.y), 0.3);

  // From the jet out through each side, nothing steps where the level changes.
  for (const auto& [east, north] : {std::pair(1, 0), {-1, 0}, {0, 1}, {0, -1}}) {
    Reading last = Velocity(client, kSpot);
    for (double m = 0.1; last.info.level == 0; m += 0.1) {
      ASSERT_LT(m, 32);
      const Reading next = Velocity(client, From(kSpot, east * m, north * m));
      if (next.info.level != 0) {
        // Each side has the codec's error.
        EXPECT_LT(Distance(next.velocity, last.velocity), 0.3) << east << ", " << north;
      }
      last = next;
    }
  }
}

TEST_F(DetailTest, AVolumeFadesInAndOutWithNoJump) {
  StartFan(false);
  Reading last = Velocity(client, From(kSpot, 0, 1));
  double peak = 0;
  int changes_of_level = 0;
  double last_s = client.Times().server_s;
  const auto watch = [&](double) {
    const Reading next = Velocity(client, From(kSpot, 0, 1));
    peak = std::max<double>(peak, next.velocity.y);
    const double now_s = client.Times().server_s, gap_s = now_s - std::exchange(last_s, now_s);
    if (next.info.level != last.info.level) {
      ++changes_of_level;
      // A jet of 4 m/s that blends in over a frame, however late this look has come.
      EXPECT_LT(Distance(next.velocity, last.velocity), 0.1 + 40 * gap_s) << changes_of_level;
    }
    last = next;
  };
  Stand(kSpot, true);
  Play(4, watch);
  EXPECT_EQ(Volumes(), 1);
  EXPECT_GT(peak, 3);
  Stand(kSpot, false);
  Play(4, watch);
  EXPECT_EQ(changes_of_level, 2);
  EXPECT_TRUE(WaitUntil([&] { return Volumes() == 0; }));
}

TEST_F(DetailTest, AVolumeFollowsAWalkingPlayer) {
  Stand(kSpot, true);
  ASSERT_TRUE(WaitUntil([&] { return Velocity(client, kSpot).IsFreshAtLevel(0); }));
  const uint64_t bytes = client.Stats().bytes_received;
  constexpr double kSeconds = 8;
  int frames = 0, in_detail = 0;
  Play(kSeconds, [&](double time_s) {
    const LwPoint place = From(kSpot, 2.5 * time_s, 1.5 * time_s);
    Stand(place, true);
    ++frames;
    in_detail += Velocity(client, place).IsFreshAtLevel(0) ? 1 : 0;
  });
  EXPECT_EQ(in_detail, frames);
  EXPECT_FALSE(Velocity(client, From(kSpot, -4, 0)).IsFreshAtLevel(0));
  EXPECT_LT((client.Stats().bytes_received - bytes) * 8e-3 / kSeconds, 128);
  EXPECT_FALSE(client.NextResult());
}

TEST_F(LibraryTest, AWorldWithNoDetailSaysSo) {
  Start();
  lw::Client client = Open(Options());
  LwInterest interest = lw_default_interest();
  interest.detail = true;
  ASSERT_LW(client.SetInterest({&kMiddle, 1}, interest));
  EXPECT_THAT(AwaitResult(client).message, ::testing::HasSubstr("wind.detail"));
}

}  // namespace
}  // namespace leeward::testing
