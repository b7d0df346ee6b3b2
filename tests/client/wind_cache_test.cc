#include "client/cache/wind_cache.h"

#include <atomic>
#include <cmath>
#include <thread>

#include <gtest/gtest.h>

#include "client/cache/sampler.h"
#include "kernels/math/random.h"
#include "tests/client/fake_stream.h"
#include "tests/support/status.h"

namespace leeward::testing {
namespace {

constexpr TileKey kLow{0, 1, {1, 1, 0}}, kHigh{0, 1, {1, 1, 1}};

// A cache that has had one frame, and the frame that follows it.
class WindCacheTest : public ::testing::Test {
 protected:
  void SetUp() override {
    stream.wind = [](const Vec3d& p, double tick) {
      return Flowf{Cast<float>(Vec3d{tick, p.x / 20, 0}), {}, {}, 1};
    };
    first = stream.Next(2, {kLow, kHigh});
    next = stream.Next(4, {kLow, kHigh});
    Rewind();
    before = Velocity();
  }
  void Rewind() { ASSERT_OK(cache.Apply(first, 0)); }
  Vec3f Velocity() const {
    SampleInfo info;
    return Sampler(cache, {FakeStream::TimeOf(4)})
        .Gusty(FakeStream::kOriginM + Vec3d{100, 100, 64}, info);
  }
  bool Unchanged() const { return Velocity() == before && cache.Status(0).tick == 2; }

  FakeStream stream;
  WindCache cache{4};
  v1::Frame first, next;
  Vec3f before;
};

TEST_F(WindCacheTest, EveryTruncationAndEveryFlippedBitIsRefusedAndChangesNothing) {
  const std::string wire = Seal(next).SerializeAsString();
  const auto refused = [&](const std::string& bytes) {
    v1::PlayResponse response;
    return (!response.ParseFromString(bytes) || !cache.Apply(response, 0).ok()) && Unchanged();
  };
  for (size_t length = 0; length < wire.size(); ++length) {
    ASSERT_TRUE(refused(wire.substr(0, length))) << length;
  }
  for (size_t bit = 0; bit < 8 * wire.size(); ++bit) {
    std::string bytes = wire;
    bytes[bit / 8] ^= 1 << bit % 8;
    ASSERT_TRUE(refused(bytes)) << bit;
  }
  ASSERT_OK(cache.Apply(Seal(next), 0));
  EXPECT_FALSE(Unchanged());
}

TEST_F(WindCacheTest, NonsenseWithARightChecksumIsRefusedByNameAndChangesNothing) {
  const double nan = std::nan("");
  v1::Frame frame;
  const auto key = [&](const TileKey& bad) { frame.mutable_tiles(1)->set_key(bad.Pack()); };
  const auto world = [&] { return &(*frame.mutable_world() = stream.world); };
  const auto layout = [&] { return world()->mutable_layers(0)->mutable_tiles(); };
  const auto wind = [&] { return frame.mutable_layers(0)->mutable_wind(); };
  const std::pair<const char*, std::function<void()>> cases[] = {
      {"epoch", [&] { frame.set_epoch(7); }},
      {"after tick 2", [&] { frame.set_tick(1); }},
      {"a tick of", [&] { frame.set_tick(~uint64_t{0}); }},
      {"time_s", [&] { frame.set_time_s(nan); }},
      {"delay_s", [&] { frame.set_delay_s(HUGE_VALF); }},
      {"state's layer", [&] { frame.mutable_layers(0)->set_layer(1); }},
      {"drift_m", [&] { wind()->mutable_drift_m()->set_y(nan); }},
      {"gustiness", [&] { wind()->set_gustiness(-1); }},
      {"tile's layer", [&] { key({3, 1, {}}); }},
      {"tile's level", [&] { key({0, 4, {}}); }},
      {"tile's place", [&] { key({0, 1, {0, 0, 2}}); }},
      {"tile's", [&] { frame.add_dropped(~uint64_t{0}); }},
      {"age", [&] { frame.mutable_tiles(1)->set_age(5); }},
      {"span", [&] { frame.mutable_tiles(1)->set_span(5); }},
      {"version 3", [&] { frame.mutable_tiles(1)->set_span(1); }},
      {"version 0 is held", [&] { key({0, 1, {}}); }},
      {"tile", [&] { frame.mutable_tiles(1)->set_span(0); }},
      {"tile", [&] { frame.mutable_tiles(1)->mutable_payload()->pop_back(); }},
      {"tick_s", [&] { world()->set_tick_s(0); }},
      {"ticks_per_frame", [&] { world()->set_ticks_per_frame(0); }},
      {"roughness_m", [&] { world()->mutable_layers(0)->mutable_wind()->set_roughness_m(0); }},
      {"cell_m", [&] { layout()->set_cell_m(nan); }},
      {"count of cells", [&] { layout()->set_cells_z(0); }},
      {"count of levels", [&] { layout()->set_levels(40); }},
      {"version 0 is held", [&] { world(); }},
  };
  for (const auto& [message, spoil] : cases) {
    frame = next;
    spoil();
    EXPECT_THAT(cache.Apply(Seal(frame), 0), FailsWith(message));
    EXPECT_TRUE(Unchanged()) << message;
    Rewind();
  }
}

// The world was paused for 20 s, and went back from tick 5,000 to its checkpoint.
TEST_F(WindCacheTest, FollowsAWorldThatResumesAtAnEarlierTickAndALaterTime) {
  const auto east_mps = [&](double local_s) {
    SampleInfo info;
    return Sampler(cache, {cache.Status(local_s).sample_time_s})
        .Velocity(FakeStream::kOriginM + Vec3d{100, 100, 64}, info)
        .x;
  };
  const auto blow = [](FakeStream& from, float mps) {
    from.wind = [=](const Vec3d&, double) { return Flowf{{mps, 0, 0}, {}, {}, 1}; };
  };
  blow(stream, 3);
  stream.Rejoin();
  ASSERT_OK(cache.Apply(stream.Next(5000, {kLow, kHigh}), 250));
  EXPECT_NEAR(east_mps(270), 3, 0.1);

  FakeStream resumed(2);
  blow(resumed, 9);
  const double shift_s = 20 + 1000 * FakeStream::kTickS;
  resumed.world.set_start_time_s(FakeStream::kStartS + shift_s);
  for (const int tick : {4000, 4002, 4004, 4006}) {
    v1::Frame frame = resumed.Next(tick, {kLow, kHigh});
    frame.set_time_s(FakeStream::TimeOf(tick) + shift_s);
    const double local_s = 270 + (tick - 4000) * FakeStream::kTickS;
    ASSERT_OK(cache.Apply(frame, local_s));
    const CacheStatus status = cache.Status(local_s);
    EXPECT_EQ(status.tick, tick);
    EXPECT_NEAR(status.time_s, frame.time_s(), 0.15);
    EXPECT_NEAR(status.gameplay_time_s, frame.time_s(), 1e-5);
  }
  EXPECT_NEAR(east_mps(270.3), 9, 0.1);
}

TEST_F(WindCacheTest, AFrameThatFailsHalfWayEndsItsStream) {
  v1::Frame frame = next;
  frame.mutable_tiles(1)->clear_payload();
  EXPECT_FALSE(cache.Apply(frame, 0).ok());
  EXPECT_THAT(cache.Apply(next, 0), FailsWith("start a new stream"));
  EXPECT_THAT(WindCache().Apply(next, 0), FailsWith("start a new stream"));
  Rewind();
  EXPECT_OK(cache.Apply(next, 0));
}

TEST_F(WindCacheTest, RandomDamageUnderARightChecksumLeavesSamplesFinite) {
  const std::string bytes = first.SerializeAsString();
  int accepted = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string damaged = bytes;
    damaged[RandomUnit(1, trial) * bytes.size()] =
        static_cast<char>(256 * RandomUnit(2, trial) - 128);
    v1::Frame frame;
    const google::protobuf::LogSilencer silencer;
    if (frame.ParseFromString(damaged)) accepted += cache.Apply(frame, 0).ok() ? 1 : 0;
    ASSERT_TRUE(IsFinite(Velocity())) << trial;
  }
  EXPECT_GT(accepted, 10);
}

TEST_F(WindCacheTest, HoldsNoMoreTilesThanItsLimit) {
  EXPECT_THAT(cache.Apply(stream.Next(6, stream.Level(2)), 0), FailsWith("raise max_tiles"));
  EXPECT_TRUE(Unchanged());
}

TEST_F(WindCacheTest, PassesOverLayersOfUnknownKinds) {
  first.mutable_world()->add_layers()->set_index(1);
  v1::TileUpdate& update = *first.add_tiles();
  update.set_key(TileKey{1, 9, {5, 5, 5}}.Pack());
  update.set_payload("a later server's river");
  Rewind();
  EXPECT_TRUE(Unchanged());
}

// Each frame gives all tiles one speed, so a sampler that mixed two frames would show it.
TEST(WindCacheThreadsTest, ABatchSeesOneFrameWhileFramesArrive) {
  FakeStream stream;
  stream.wind = [](const Vec3d&, double tick) {
    return Flowf{{static_cast<float>(tick) / 4, 0, 0}, {}, {}, 1};
  };
  WindCache cache;
  ASSERT_OK(cache.Apply(stream.Next(2, stream.Level(2))));
  std::atomic<int> batches = 0;
  std::vector<std::jthread> readers(3);
  for (std::jthread& reader : readers) {
    reader = std::jthread([&](const std::stop_token& stop) {
      for (double last_time_s = 0; !stop.stop_requested(); ++batches) {
        SampleInfo info;
        {
          const Sampler sampler(cache, {FakeStream::TimeOf(1000)});
          const Vec3f a = sampler.Velocity(FakeStream::kOriginM + Vec3d{40, 40, 90}, info);
          const Flowf b = sampler.FlowAt(FakeStream::kOriginM + Vec3d{200, 200, 90}, info);
          ASSERT_NEAR(a.x, b.velocity.x, 1e-3);
        }
        const double time_s = cache.Status().time_s;
        ASSERT_GE(time_s, std::exchange(last_time_s, time_s));
        std::this_thread::yield();
      }
    });
  }
  for (uint64_t tick = 4; tick < 200 && !HasFailure(); tick += 2) {
    EXPECT_OK(cache.Apply(stream.Next(tick, stream.Level(2))));
    for (const int seen = batches; batches == seen && !HasFailure();) std::this_thread::yield();
  }
}

TEST(ServerClockTest, FollowsTheQuickestFramesSmoothlyThroughJitterAndDrift) {
  // The server's clock is 5,000 s ahead and 0.1% slow, and frames take 20 to 100 ms.
  const auto server_s = [](double local_s) { return 5000 + 0.999 * local_s; };
  ServerClock clock;
  double last_s = 0;
  for (int frame = 0; frame < 600; ++frame) {
    const double sent_s = frame * 0.1;
    const double arrival_s = sent_s + 0.02 + 0.08 * RandomUnit(4, frame);
    clock.Observe(server_s(sent_s), arrival_s, frame == 0);
    const double time_s = clock.reading().At(sent_s + 0.1);
    if (frame > 0) {
      ASSERT_NEAR(time_s - last_s, 0.1, 0.0051) << "it runs within 5% of true speed";
    }
    if (frame > 50) {
      ASSERT_NEAR(time_s, server_s(sent_s + 0.1) - 0.02, 0.011);
    }
    last_s = time_s;
  }
}

TEST(ServerClockTest, StepsForwardAtOnceButBackOnlyForANewEpoch) {
  ServerClock clock;
  EXPECT_EQ(clock.reading().At(0), 0);
  clock.Observe(100, 0, true);
  clock.Observe(200, 1, false);
  EXPECT_EQ(clock.reading().At(1), 200);
  clock.Observe(50, 21, false);
  EXPECT_EQ(clock.reading().At(21), 220);
  clock.Observe(51, 22, true);
  EXPECT_EQ(clock.reading().At(22), 51);
}

TEST(WindCacheDetailTest, ANewDetailTileBlendsInFromTheCoarserWind) {
  FakeStream stream;
  stream.world.mutable_layers(0)->mutable_tiles()->set_steady_level(1);
  WindCache cache;
  ASSERT_OK(cache.Apply(stream.Next(2, stream.Level(1)), 0));
  stream.wind = [](const Vec3d&, double) { return Flowf{{10, 8, 0}, {}, {}, 1}; };
  ASSERT_OK(cache.Apply(stream.Next(4, {{0, 0, {3, 3, 1}}}), 0.1));
  for (const double tick : {1.0, 2.0, 3.0, 4.0}) {
    SampleInfo info;
    const Vec3f velocity = Sampler(cache, {FakeStream::TimeOf(tick)})
                               .Velocity(FakeStream::kOriginM + Vec3d{110, 110, 50}, info);
    EXPECT_EQ(info.level, 0);
    EXPECT_NEAR(velocity.y, 4 * std::max(tick - 2, 0.0), 0.1) << tick;
  }
}

}  // namespace
}  // namespace leeward::testing
