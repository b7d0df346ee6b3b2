// What the tests of libleeward share. They use it as a game does, against the real server.
#pragma once

#include <chrono>
#include <cmath>
#include <optional>
#include <string>
#include <thread>

#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include "leeward/leeward.hpp"
#include "tests/support/files.h"
#include "tests/support/server_process.h"

namespace leeward::testing {

// Tiles are 160 m wide at level 0, and 320 m at the gameplay level. The wind blows east.
inline constexpr char kFlatWorld[] = R"(
terrain: {procedural: {kind: flat, size_m: 640}}
wind: {cell_m: 20, ceiling_m: 320, spin_up: false, inflow: {speed_mps: 6}}
)";
inline constexpr LwPoint kMiddle{320, 320, 80};

inline double Distance(const LwVector& a, const LwVector& b) {
  return std::hypot(a.x - b.x, a.y - b.y, a.z - b.z);
}

MATCHER(Succeeds, "") {
  if (arg != LW_OK) *result_listener << lw_last_error();
  return arg == LW_OK;
}
#define ASSERT_LW(call) ASSERT_THAT(call, ::leeward::testing::Succeeds())
#define EXPECT_LW(call) EXPECT_THAT(call, ::leeward::testing::Succeeds())

struct Reading {
  LwVector velocity{};
  LwSampleInfo info{};

  bool agreed() const { return (info.flags & LW_SAMPLE_AGREED) != 0; }
  bool IsFreshAtLevel(int level) const {
    return info.source == LW_SOURCE_TILES && info.level == level &&
           (info.flags & LW_SAMPLE_STALE) == 0;
  }
};

inline Reading Velocity(const lw::Client& client, const LwPoint& point,
                        const LwSampleOptions& options = lw_default_sample_options()) {
  Reading reading;
  EXPECT_LW(client.Velocity({&point, 1}, {&reading.velocity, 1}, options, {&reading.info, 1}));
  return reading;
}

inline Reading Gusty(const lw::Client& client, const LwPoint& point,
                     const LwSampleOptions& options) {
  Reading reading;
  EXPECT_LW(client.Gusty({&point, 1}, {&reading.velocity, 1}, options, {&reading.info, 1}));
  return reading;
}

inline LwSampleOptions GameplayAt(double time_s) {
  LwSampleOptions options = lw_default_sample_options();
  options.gameplay = true;
  options.time_s = time_s;
  return options;
}

// It blows north, across the weather's wind.
inline LwCommand Fan(const char* name, const LwPoint& position) {
  LwCommand fan = lw_default_command(LW_COMMAND_CREATE_EMITTER);
  fan.name = name;
  fan.position = position;
  fan.direction = {0, 1, 0};
  fan.shape = LW_SHAPE_SPHERE;
  fan.radius = 60;
  fan.speed = 20;
  return fan;
}

// If none comes, its status is LW_DEADLINE_EXCEEDED.
inline LwResult AwaitResult(lw::Client& client) {
  LwResult result{.status = LW_DEADLINE_EXCEEDED};
  WaitUntil([&] {
    result = client.NextResult().value_or(result);
    return result.id != 0;
  });
  return result;
}

// Calls back sixty times a second, with the seconds so far.
template <class Frame>
void Play(double seconds, const Frame& frame) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  for (double time_s = 0; time_s < seconds;
       time_s = std::chrono::duration<double>(Clock::now() - start).count()) {
    frame(time_s);
    std::this_thread::sleep_for(std::chrono::milliseconds(16));
  }
}

class LibraryTest : public ::testing::Test {
 protected:
  void Start(const std::string& world = kFlatWorld) {
    server.emplace(world, std::vector<std::string>{"--threads", "1"});
  }

  LwClientOptions Options() const {
    LwClientOptions options = lw_client_default_options();
    options.address = server->address().c_str();
    return options;
  }

  static lw::Client Open(const LwClientOptions& options) {
    lw::Client client;
    EXPECT_LW(client.Open(options));
    return client;
  }

  // Returns once the client has the finest level there.
  static lw::Client JoinAt(const LwPoint& place, const LwClientOptions& options) {
    lw::Client client = Open(options);
    EXPECT_LW(client.SetInterest({&place, 1}));
    EXPECT_TRUE(WaitUntil([&] { return Velocity(client, place).IsFreshAtLevel(0); }));
    return client;
  }
  lw::Client JoinAt(const LwPoint& place) const { return JoinAt(place, Options()); }

  static ProcessResult Program(const std::string& name, const std::string& line) {
    std::vector<std::string> words = absl::StrSplit(line, ' ');
    words.insert(words.begin(), BuildPath("bin/" + name));
    return RunProcess(words);
  }

  double Commands(const std::string& outcome) const {
    return server->Metric("leeward_commands_total", "outcome=\"" + outcome + "\"");
  }
  double Emitters() const { return server->Metric("leeward_layer_objects"); }

  std::optional<ServerProcess> server;
};

}  // namespace leeward::testing
