// What the stream core's tests share.
#pragma once

#include <cmath>

#include "tests/server/stream/fakes.h"

namespace leeward::testing {

inline constexpr int kTicksPerFrame = 2;
inline constexpr int kGameplayLevel = 1;
inline constexpr Vec3d kMiddle = {2500, 2500, 2};

inline Interest At(const Vec3d& position, double budget_kbps = 1000, int finest_level = 0) {
  return {{{position}}, {{.finest_level = finest_level}}, budget_kbps};
}

inline int LevelOf(uint64_t key) { return TileKey::Unpack(key).level; }

inline uint64_t KeyAt(const Vec3d& position, int level) {
  return TileKey{0, level, Cast<int>(position / std::ldexp(80.0, level))}.Pack();
}

// Stands in for a world, which sends a round when it is told to.
class StreamerTest : public ::testing::Test {
 protected:
  StreamerTest() { Start({}); }

  void Start(const StreamLimits& limits, int layers = 1) {
    StreamSettings settings{.limits = limits};
    settings.world.set_epoch(7);
    settings.world.set_start_time_s(100);
    settings.world.set_tick_s(0.05);
    settings.world.set_ticks_per_frame(kTicksPerFrame);
    settings.world.set_gameplay_level(gameplay_level);
    for (int layer = 0; layer < layers; ++layer) {
      source.Describe(*settings.world.add_layers(), layer == 0 ? "wind" : "water");
      settings.world.mutable_layers(layer)->set_index(layer);
      settings.sources.push_back(&source);
    }
    streamer.emplace(settings);
  }

  void Publish() {
    streamer->Publish(tick += kTicksPerFrame, std::chrono::steady_clock::now(), {});
  }
  void Send(int rounds) {
    for (int round = 0; round < rounds; ++round) {
      Publish();
      streamer->WaitUntilIdle();
    }
  }
  std::shared_ptr<FakeClient> Join(std::optional<Interest> interest) {
    return FakeClient::Join(*streamer, std::move(interest));
  }
  void ChangeEveryFrame() {
    source.content = [this](const TileKey&) { return static_cast<int>(tick); };
  }
  void SettleAt(int content) {
    source.content = [content](const TileKey&) { return content; };
  }
  absl::StatusOr<Interest> Check(const v1::Interest& interest) {
    return CheckInterest(interest, streamer->settings().world, streamer->settings().limits);
  }

  int gameplay_level = kGameplayLevel;
  FakeSource source;
  std::optional<Streamer> streamer;
  uint64_t tick = 0;
};

}  // namespace leeward::testing
