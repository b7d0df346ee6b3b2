// Where a client's connection and the stream thread meet.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "leeward/peer/v1/relay.pb.h"
#include "server/stream/interest.h"

namespace leeward {

// A client's connection. Neither call may block.
class FrameSink {
 public:
  virtual ~FrameSink() = default;
  // Takes a serialised v1::Frame. No other comes until Subscriber::WriteDone.
  virtual void Write(std::string frame) = 0;
  // The last call. A write may still be in flight.
  virtual void Close(const absl::Status& reason) = 0;
};

// Safe on any thread. No call waits for a round.
class Subscriber {
 public:
  enum class Kind { kClient, kRelay };

  explicit Subscriber(std::weak_ptr<FrameSink> sink, Kind kind = Kind::kClient)
      : sink_(std::move(sink)), kind_(kind) {}

  bool is_relay() const { return kind_ == Kind::kRelay; }

  // For the connection.

  // Replaces an interest that the stream thread has not yet taken.
  void SetInterest(Interest interest);
  // Queues results for the frames to come.
  void Answer(std::span<const v1::CommandResult> results);
  // These two take their place for a relay. An answer waits for the frame of its tick.
  void AddFeedRequest(peer::v1::FeedRequest request);
  void Answer(const peer::v1::Answer& answer);
  // Whether so many results wait that the connection should read no commands until a write is done.
  bool Backlogged() const;
  void WriteDone();
  // The stream thread lets go of the client in its next round.
  void Leave();

  // For the stream thread.

  enum class State { kReady, kWriting, kLeft };
  State state() const;
  std::optional<Interest> TakeInterest();
  std::vector<peer::v1::FeedRequest> TakeFeedRequests();
  // The oldest result, serialised, unless it is of a tick after this one.
  std::optional<std::string> TakeResult(uint64_t tick);
  void Write(std::string frame);
  void Close(const absl::Status& reason);

 private:
  struct Result {
    uint64_t tick = 0;
    std::string bytes;
  };

  const std::weak_ptr<FrameSink> sink_;
  const Kind kind_;
  mutable std::mutex mutex_;
  State state_ = State::kReady;
  std::optional<Interest> interest_;
  std::vector<peer::v1::FeedRequest> feed_requests_;
  size_t feed_bytes_ = 0;
  std::deque<Result> results_;
};

}  // namespace leeward
