// What the library adds to tiles: blasts, and a gameplay tile's newer change.
#include <atomic>
#include <thread>

#include <gtest/gtest.h>

#include "client/cache/sampler.h"
#include "kernels/wind/blast_wire.h"
#include "tests/client/fake_stream.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

const BlastCause kBlast{FakeStream::kOriginM + Vec3d{100, 100, 60}, 12, 40, 4, 40};

// With fine cells it is sound in still air: it starts as the blast, and moves no air for good.
TEST(BlastWave, StartsNearTheBlastsSpeedAndTravelsAtTheSignals) {
  const BlastWave wave({.radius_m = 12, .speed_mps = 40, .cell_m = 0.01f, .signal_mps = 100});
  double integral = 0;
  for (int cm = 0; cm < 2000; ++cm)
    integral += wave.OutwardAt(cm / 100.0f, 0.01f) * std::pow(cm / 100.0, 3) / 100;
  EXPECT_NEAR(integral / (40 * std::pow(12, 4) / 4), 1, 0.05);
  const float width_m = wave.reach_m() / 2;
  EXPECT_EQ(wave.OutwardAt(width_m + 5.1f, 0.05f), 0);
  EXPECT_GT(wave.OutwardAt(width_m + 4, 0.05f), 0.5);
  EXPECT_LT(wave.OutwardAt(5, 0.08f), -5);
}

class EventsTest : public ::testing::Test {
 protected:
  EventsTest() {
    stream.world.mutable_layers(0)->mutable_wind()->set_max_push_mps(60);
    stream.wind = [](const Vec3d&, double) { return Flowf{.density = 1}; };
    both.insert(both.end(), gameplay.begin(), gameplay.end());
  }
  void Send(uint64_t tick, const std::vector<TileKey>& keys, bool blast = false) {
    v1::Frame frame = stream.Next(tick, keys);
    if (blast) {
      WriteBlast(kBlast, FakeStream::kOriginM, *frame.add_blasts());
      frame.mutable_blasts(0)->set_age(2);
    }
    ASSERT_OK(cache.Apply(frame, FakeStream::kTickS * tick));
  }
  Vec3f At(const Vec3d& place_m, double tick, bool only_gameplay = false) {
    return Sampler(cache, {FakeStream::TimeOf(tick), only_gameplay})
        .Velocity(FakeStream::kOriginM + place_m, info);
  }

  FakeStream stream;
  const std::vector<TileKey> gameplay = stream.Level(1);
  std::vector<TileKey> both = {
      {0, 0, {2, 2, 1}}, {0, 0, {3, 2, 1}}, {0, 0, {2, 3, 1}}, {0, 0, {3, 3, 1}}};
  WindCache cache;
  SampleInfo info;
};

TEST_F(EventsTest, ABlastCountsOnceWhetherOrNotTheTilesHaveIt) {
  const float wave_mps = BlastWave(kBlast).OutwardAt(8, 0.1f);
  for (const float in_tiles : {0.0f, 0.5f, 1.0f}) {
    stream = FakeStream(static_cast<uint64_t>(10 + 10 * in_tiles));
    stream.wind = [&](const Vec3d&, double tick) {
      return Flowf{{tick > 2 ? in_tiles * wave_mps : 0, 0, 0}, {}, {}, 1};
    };
    Send(2, gameplay);
    Send(4, gameplay, true);
    EXPECT_NEAR(At({108, 100, 60}, 4, true).x, wave_mps, 0.02);
    EXPECT_TRUE(info.agreed);
    EXPECT_NEAR(At({108, 100, 60}, 2, true).x, 0, 1e-3);
  }
}

TEST_F(EventsTest, AConeBlowsOnlyAlongItself) {
  Send(2, gameplay);
  v1::Frame frame = stream.Next(4, gameplay);
  BlastCause cone = kBlast;
  ASSERT_TRUE(cone.SetShape(Shape::Cone(12, 24), {0, 1, 0}));
  WriteBlast(cone, FakeStream::kOriginM, *frame.add_blasts());
  frame.mutable_blasts(0)->set_age(2);
  ASSERT_OK(cache.Apply(frame, 0.2));
  EXPECT_NEAR(At({100, 116, 60}, 2.5, true).y, 40, 0.1);
  for (const Vec3d& outside_m : {Vec3d{100, 90, 60}, {116, 104, 60}, {100, 130, 60}})
    EXPECT_EQ(Length(At(outside_m, 2.5, true)), 0);
}

TEST_F(EventsTest, ABlastStopsAtAWall) {
  stream.walls = [](const Vec3d& centre_m, double cell_m) {
    return centre_m.x < 104 && centre_m.x + cell_m > 104 ? kWallEast : 0;
  };
  Send(2, gameplay);
  Send(4, gameplay, true);
  EXPECT_EQ(At({108, 100, 60}, 2.5, true).x, 0);
  EXPECT_LT(At({92, 100, 60}, 2.5, true).x, -30);
}

TEST_F(EventsTest, TheSenderFeelsItsBlastAtOnceAndOnlyOnce) {
  stream.wind = [](const Vec3d&, double tick) {
    return Flowf{{tick == 12 ? 9.0f : 0, 0, 0}, {}, {}, 1};
  };
  for (uint64_t tick = 2; tick <= 10; tick += 2) Send(tick, both);
  cache.Foretell(kBlast, false, 0.5);
  const double now = (cache.Status(0.5).sample_time_s - FakeStream::kStartS) / FakeStream::kTickS;
  EXPECT_GT(At({108, 100, 60}, now).x, 30);
  EXPECT_EQ(At({108, 100, 60}, now, true).x, 0);
  Send(12, both, true);
  EXPECT_GT(At({108, 100, 60}, 10.5, true).x, 30);
  for (const double tick : {10.5, 11.0, 12.0}) EXPECT_LT(At({108, 100, 60}, tick).x, 0.5) << tick;
}

TEST_F(EventsTest, BlastsMayBeForetoldWhileOthersSample) {
  Send(2, both);
  std::atomic<bool> felt = false;
  const std::jthread sending([&] {
    while (!felt) cache.Foretell(kBlast, false, 0.26);
  });
  while (At({108, 100, 60}, 2).x < 30) std::this_thread::yield();
  felt = true;
  // However many there are in one place, as on the server.
  EXPECT_LT(At({108, 100, 60}, 2).x, 50);
}

TEST_F(EventsTest, ASenselessBlastIsRefused) {
  Send(2, gameplay);
  v1::Frame frame = stream.Next(4, gameplay);
  WriteBlast(kBlast, FakeStream::kOriginM, *frame.add_blasts());
  frame.mutable_blasts(0)->set_cell_m(NAN);
  EXPECT_TRUE(absl::IsDataLoss(cache.Apply(frame, 0)));
}

TEST_F(EventsTest, ALateFineTileTakesTheGameplayTilesChangeAndKeepsItsDetail) {
  // The stripes are one fine cell wide, and cancel in a gameplay cell.
  stream.wind = [](const Vec3d& p, double tick) {
    return Flowf{Cast<float>(Vec3d{tick, 3 * std::sin(p.x * std::numbers::pi / 4), 0}), {}, {}, 1};
  };
  Send(2, both);
  for (uint64_t tick = 4; tick <= 10; tick += 2) {
    Send(tick, gameplay);
    const Vec3f felt = At({82, 82, 50}, static_cast<double>(tick));
    EXPECT_EQ(info.level, 0);
    EXPECT_NEAR(felt.x, tick, 0.05);
    EXPECT_NEAR(felt.y, 3, 0.1);
  }
  Send(12, both);
  EXPECT_NEAR(At({82, 82, 50}, 12).x, 12, 0.05);
}

TEST_F(EventsTest, AFineTileThatIsAheadTakesNothingWhenTheGameplayTileCatchesUp) {
  stream.wind = [](const Vec3d&, double tick) {
    return Flowf{{tick > 2 ? 5.0f : 0, 0, 0}, {}, {}, 1};
  };
  Send(2, both);
  Send(4, {both.begin(), both.begin() + 4});
  Send(6, gameplay);
  EXPECT_NEAR(At({82, 82, 50}, 6).x, 5, 0.05);
}

}  // namespace
}  // namespace leeward::testing
