// What a Play stream's requests mean, apart from gRPC.
#pragma once

#include <memory>
#include <string>

#include <absl/status/status.h>

#include "server/access/gate.h"
#include "server/rpc/host.h"

namespace leeward {

// One thread at a time.
class PlaySession {
 public:
  // The limits and the gate must outlive it.
  PlaySession(const Limits& limits, Gate& gate, Caller caller, std::weak_ptr<FrameSink> sink);

  // Takes a place among its subject's streams, before any request has come.
  absl::Status Open();
  // An error from these ends the stream. A refused batch is no error: it is answered in a frame.
  // The first request goes to CheckJoin and then, with the world that it names, to Join.
  absl::Status CheckJoin(const v1::PlayRequest& request);
  absl::Status Join(std::unique_ptr<Venue> venue, v1::PlayRequest& request);
  absl::Status Handle(v1::PlayRequest& request);

  const Caller& caller() const { return caller_; }
  // Counts a request of so many bytes, or with 0 none. False while the next should not be read.
  bool Pace(size_t bytes) { return gate_.Pace(caller_, bytes, Allowance::Clock::now()); }
  // An error once the token has expired.
  absl::Status CheckToken() const;
  // Gives up its place among the world's clients and its subject's streams.
  void Leave();

  // Null until the stream has joined a world.
  const std::shared_ptr<Subscriber>& subscriber() const { return subscriber_; }

 private:
  absl::Status Renew(const v1::PlayRequest& request);
  absl::Status Follow(v1::PlayRequest& request);
  absl::StatusOr<Interest> ReadInterest(const v1::Interest& request,
                                        const v1::WorldInfo& world) const;
  void Submit(v1::CommandBatch batch);
  absl::Status FollowRelay(const std::string& feed);

  const Limits& limits_;
  Gate& gate_;
  Caller caller_;
  Gate::Seat seat_;
  const std::weak_ptr<FrameSink> sink_;
  std::unique_ptr<Venue> venue_;
  std::string owner_;
  std::shared_ptr<Subscriber> subscriber_;
};

}  // namespace leeward
