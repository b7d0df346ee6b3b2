// The default sample time, over seeded traces of arrivals.
#include <algorithm>
#include <functional>

#include <gtest/gtest.h>

#include "client/cache/sampler.h"
#include "client/cache/tick_clock.h"
#include "kernels/math/random.h"
#include "tests/client/fake_stream.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

constexpr double kFramePeriodS = 0.1, kCleanTrailS = 0.16, kOneWayS = 0.05;

// How late a frame would be, were it not held behind others.
using Lateness = std::function<double(int frame)>;

// At a round trip of 100 ms, TCP learns of a loss from the next frame, and repairs it 200 ms late.
// Each frame is two packets.
Lateness Lossy(uint64_t seed, double loss) {
  return [=](int frame) {
    double late_s = 0.01 * RandomUnit(seed, 100 * frame);
    for (int i = 1; RandomUnit(seed, 100 * frame + i) < (i == 1 ? 2 * loss : loss); ++i) {
      late_s += 0.2;
    }
    return late_s;
  };
}

struct Played {
  double in_time_share = 0;  // Of the samples, those no later than the newest frame.
  double longest_trail_s = 0, last_trail_s = 0;
  double slowest = 1, fastest = 1;  // The sample time's pace.
};

// Frames arrive in order, and a game samples 61 times a second.
Played Play(double seconds, const Lateness& lateness, ServerClock clock = {}) {
  constexpr double kServerAheadS = 5000, kGameStepS = 1.0 / 61;
  Played played;
  int frame = 0, samples = 0, in_time = 0;
  double arrival_s = kOneWayS + lateness(0), last_s = 0;
  for (double local_s = arrival_s; local_s < seconds; local_s += kGameStepS) {
    while (arrival_s <= local_s) {
      clock.Observe(kServerAheadS + frame * kFramePeriodS, arrival_s, frame == 0);
      ++frame;
      arrival_s = std::max(arrival_s, frame * kFramePeriodS + kOneWayS + lateness(frame));
    }
    const double time_s = clock.reading().SampleTimeAt(local_s, kFramePeriodS);
    in_time += time_s <= kServerAheadS + (frame - 1) * kFramePeriodS;
    played.last_trail_s = clock.reading().At(local_s) - time_s;
    played.longest_trail_s = std::max(played.longest_trail_s, played.last_trail_s);
    if (samples++ > 0) {
      played.slowest = std::min(played.slowest, (time_s - last_s) / kGameStepS);
      played.fastest = std::max(played.fastest, (time_s - last_s) / kGameStepS);
    }
    last_s = time_s;
  }
  played.in_time_share = 1.0 * in_time / samples;
  return played;
}

TEST(JitterTest, ACleanNetworkAddsNoDelay) {
  const Played played = Play(120, [](int frame) { return 0.025 * RandomUnit(1, frame); });
  EXPECT_NEAR(played.longest_trail_s, kCleanTrailS, 1e-9);
  EXPECT_EQ(played.in_time_share, 1);
}

TEST(JitterTest, AtTwoPercentLossSamplesStayInTimeAndRunSmoothly) {
  for (uint64_t seed = 1; seed <= 20; ++seed) {
    const Played played = Play(180, Lossy(seed, 0.02));
    EXPECT_GE(played.in_time_share, 0.99) << seed;
    // The clock slews by 5%, and the delay rises by 10% or falls by 2%.
    EXPECT_GE(played.slowest, 0.849) << seed;
    EXPECT_LE(played.fastest, 1.071) << seed;
  }
}

TEST(JitterTest, ARecordingKeepsTheCleanTrail) {
  const Played played = Play(180, Lossy(1, 0.02), ServerClock::ForRecording());
  EXPECT_NEAR(played.longest_trail_s, kCleanTrailS, 1e-9);
  EXPECT_LT(played.in_time_share, 0.97) << "which is what following the jitter mends";
}

TEST(JitterTest, OneHiccupAddsNoDelay) {
  for (const int at : {0, 3, 100}) {
    for (const double late_s : {0.2, 3.0}) {
      const Played played = Play(30, [&](int frame) { return frame == at ? late_s : 0; });
      EXPECT_NEAR(played.longest_trail_s, kCleanTrailS, 1e-9) << at << " " << late_s;
    }
  }
}

TEST(JitterTest, TheDelayIsBoundedAndGoesWithTheJitter) {
  const Played played =
      Play(120, [](int frame) { return frame < 300 && frame % 30 == 29 ? 2.0 : 0.0; });
  EXPECT_NEAR(played.longest_trail_s, 0.5, 0.005);
  EXPECT_NEAR(played.last_trail_s, kCleanTrailS, 1e-9);
}

TEST(JitterTest, ASlowerRouteIsNotTakenForJitterOnceTheClockHasFollowedIt) {
  const Played played = Play(35, [](int frame) { return frame < 100 ? 0 : 0.2; });
  EXPECT_NEAR(played.last_trail_s, kCleanTrailS, 1e-9);
}

TEST(JitterTest, AServerThatIsAlwaysSlowToSendGetsItsTime) {
  for (const double making_s : {0.05, 0.12}) {
    ServerClock clock;
    for (int frame = 0; frame < 100; ++frame) {
      const double sent_s = frame * kFramePeriodS + making_s;
      clock.Observe(sent_s, sent_s + kOneWayS, frame == 0, making_s);
    }
    EXPECT_NEAR(clock.reading().TrailSeconds(kFramePeriodS),
                std::max(kCleanTrailS, kFramePeriodS + making_s), 0.001);
  }
}

TEST(JitterTest, AServerThatLeavesFramesOutGetsTheirTime) {
  ServerClock clock;
  for (int frame = 0; frame < 300; ++frame) {
    if (frame % 12 == 5) continue;
    const double sent_s = frame * kFramePeriodS + 0.03;
    clock.Observe(sent_s, sent_s + kOneWayS, frame == 0, 0.03, frame % 12 == 6 ? kFramePeriodS : 0);
  }
  EXPECT_NEAR(clock.reading().TrailSeconds(kFramePeriodS), 2 * kFramePeriodS + 0.03, 0.005);
}

TEST(JitterTest, AnOlderReadingCannotTakeTheSampleTimeBack) {
  ServerClock clock;
  clock.Observe(0, 0, true);
  clock.Observe(1, 1.3, false);
  clock.Observe(2, 2, false);
  const ClockReading before = clock.reading();
  clock.Observe(3, 3.3, false);
  const double time_s = before.SampleTimeAt(4, kFramePeriodS);
  EXPECT_EQ(clock.reading().SampleTimeAt(4, kFramePeriodS), time_s);
  EXPECT_NEAR(clock.reading().SampleTimeAt(5, kFramePeriodS), 5 - kCleanTrailS - 0.17, 1e-9);
}

TEST(JitterTest, FineTilesAreKeptForTheLongerTrail) {
  FakeStream stream;
  stream.wind = [](const Vec3d&, double tick) {
    return Flowf{{static_cast<float>(tick / 8), 0, 0}, {}, {}, 1};
  };
  WindCache cache;
  TickClock ticks;
  double local_s = 0;
  for (int frame = 0; frame < 80; ++frame) {
    local_s = std::max(local_s, frame * kFramePeriodS + (frame % 20 == 5 ? 0.4 : 0));
    const v1::Frame sent = stream.Next(2 + 2 * frame, {{0, 0, {3, 3, 1}}});
    ASSERT_OK(cache.Apply(sent, local_s));
    ticks.Follow(sent, cache);
  }
  const CacheStatus status = cache.Status(local_s);
  ASSERT_NEAR(status.time_s - status.sample_time_s, 0.5, 0.01);
  const double tick = (status.sample_time_s - FakeStream::kStartS) / FakeStream::kTickS;
  EXPECT_NEAR(ticks.TickAt({}, local_s), tick, 1e-4);
  EXPECT_EQ(ticks.JitterFrames(), 4u);
  SampleInfo info;
  const Vec3f velocity = Sampler(cache, {status.sample_time_s})
                             .Velocity(FakeStream::kOriginM + Vec3d{110, 110, 50}, info);
  EXPECT_EQ(info.level, 0);
  // The wind gains 0.25 m/s a frame, and a clean network's history is three frames too short.
  EXPECT_NEAR(velocity.x, tick / 8, 0.25);
}

}  // namespace
}  // namespace leeward::testing
