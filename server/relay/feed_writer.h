// Sends a relay's requests up one feed, from a thread of its own, and pairs answers with batches.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "leeward/peer/v1/relay.pb.h"
#include "server/access/caller.h"
#include "server/relay/upstream.h"
#include "server/world/command_queue.h"

namespace leeward {

// Safe on any thread, except as noted.
class FeedWriter {
 public:
  // The call and the upstream must outlive it. No message will be larger than `most_bytes`.
  FeedWriter(FeedCall& call, const Upstream& upstream, size_t most_bytes);
  ~FeedWriter() { Close(absl::CancelledError()); }

  void Send(peer::v1::FeedRequest request);
  void Submit(const Caller& caller, const std::string& owner, const v1::CommandBatch& batch,
              CommandQueue::Done done);
  // Takes a serialised Answer.
  absl::Status Answer(const std::string& bytes);
  // Fails later batches, and leaves the others unanswered, since they may have applied. It waits
  // for a write, so end the call first. Not during another Close.
  void Close(const absl::Status& reason);

 private:
  struct Unanswered {
    std::string owner;
    size_t bytes = 0;
    CommandQueue::Done done;
  };

  absl::Status CheckRoom(const std::string& owner, size_t bytes) const;
  void Run();
  peer::v1::FeedRequest TakeMessage();

  FeedCall& call_;
  const Upstream& upstream_;
  const size_t room_bytes_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<peer::v1::FeedRequest> requests_;
  std::deque<peer::v1::FeedRequest::Batch> batches_;
  std::unordered_map<uint64_t, Unanswered> unanswered_;
  // By owner, since a client that reconnects leaves its batches behind.
  std::unordered_map<std::string, size_t> owners_bytes_;
  size_t unanswered_bytes_ = 0;
  uint64_t last_ticket_ = 0;
  absl::Status closed_;

  std::thread thread_;
};

}  // namespace leeward
