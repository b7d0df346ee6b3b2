// A session with no network.
#pragma once

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include "client/net/session.h"
#include "tests/client/fake_stream.h"
#include "tests/support/status.h"

namespace leeward::testing {

inline v1::CommandBatch Batch(std::initializer_list<std::string> commands) {
  v1::CommandBatch batch;
  for (const std::string& text : commands) {
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, batch.add_commands()));
  }
  return batch;
}

// The test is the server and the clock. The lease is 9 s.
class SessionTest : public ::testing::Test {
 protected:
  v1::PlayRequest Connect(uint64_t epoch) {
    v1::PlayRequest request = session.Begin(now_s);
    stream.world.set_epoch(epoch);
    stream.Rejoin();
    EXPECT_OK(session.Receive(Seal(stream.Next(++tick, {})), now_s));
    return request;
  }
  void Reconnect(uint64_t epoch) {
    session.End(absl::UnavailableError("gone"), now_s);
    Connect(epoch);
  }
  // The world starts afresh, or resumes from a checkpoint at a tick.
  void Restart(uint64_t epoch, uint64_t from_tick = 0) {
    tick = from_tick;
    Reconnect(epoch);
  }
  // Returns the wait before the next stream.
  double End(const absl::Status& reason, bool refused = false) {
    session.End(reason, now_s, refused);
    return session.next_stream_s() - now_s;
  }
  ClientState State() const { return session.Stats(now_s).state; }
  uint64_t Send(std::initializer_list<std::string> commands) {
    return session.Send(Batch(commands), now_s).value();
  }
  std::vector<v1::Command> Read() {
    std::vector<v1::Command> commands;
    while (const auto request = session.NextRequest(now_s)) {
      const auto& batch = request->batch().commands();
      commands.insert(commands.end(), batch.begin(), batch.end());
    }
    return commands;
  }
  // Reads what the client has to send, and answers it.
  std::vector<v1::Command> Serve(absl::StatusCode code = absl::StatusCode::kOk) {
    std::vector<v1::Command> commands = Read();
    v1::Frame frame = stream.Next(++tick, {});
    for (const v1::Command& command : commands) {
      v1::CommandResult& result = *frame.add_results();
      result.set_id(command.id());
      result.set_tick(tick);
      result.set_code(static_cast<int>(code));
    }
    EXPECT_OK(session.Receive(Seal(frame), now_s));
    return commands;
  }

  Session session{{.lease_s = 9}};
  FakeStream stream;
  uint64_t tick = 1000;
  double now_s = 100;
};

}  // namespace leeward::testing
