#include "server/stream/subscriber.h"

#include <algorithm>
#include <utility>

namespace leeward {
namespace {

constexpr size_t kBackloggedResults = 512;
constexpr size_t kBackloggedAnswers = 1 << 16, kBackloggedFeedBytes = 4 << 20;

}  // namespace

void Subscriber::SetInterest(Interest interest) {
  const std::lock_guard lock(mutex_);
  interest_ = std::move(interest);
}

void Subscriber::Answer(std::span<const v1::CommandResult> results) {
  const std::lock_guard lock(mutex_);
  for (const v1::CommandResult& result : results) {
    results_.push_back({result.tick(), result.SerializeAsString()});
  }
}

void Subscriber::AddFeedRequest(peer::v1::FeedRequest request) {
  const std::lock_guard lock(mutex_);
  feed_bytes_ += sizeof request + request.ByteSizeLong();
  feed_requests_.push_back(std::move(request));
}

void Subscriber::Answer(const peer::v1::Answer& answer) {
  uint64_t tick = 0;
  for (const v1::CommandResult& result : answer.results()) tick = std::max(tick, result.tick());
  const std::lock_guard lock(mutex_);
  results_.push_back({tick, answer.SerializeAsString()});
}

bool Subscriber::Backlogged() const {
  const std::lock_guard lock(mutex_);
  return results_.size() >= (is_relay() ? kBackloggedAnswers : kBackloggedResults) ||
         feed_bytes_ >= kBackloggedFeedBytes;
}

void Subscriber::WriteDone() {
  const std::lock_guard lock(mutex_);
  if (state_ == State::kWriting) state_ = State::kReady;
}

void Subscriber::Leave() {
  const std::lock_guard lock(mutex_);
  state_ = State::kLeft;
}

Subscriber::State Subscriber::state() const {
  const std::lock_guard lock(mutex_);
  return sink_.expired() ? State::kLeft : state_;
}

std::optional<Interest> Subscriber::TakeInterest() {
  const std::lock_guard lock(mutex_);
  return std::exchange(interest_, std::nullopt);
}

std::vector<peer::v1::FeedRequest> Subscriber::TakeFeedRequests() {
  const std::lock_guard lock(mutex_);
  feed_bytes_ = 0;
  return std::exchange(feed_requests_, {});
}

std::optional<std::string> Subscriber::TakeResult(uint64_t tick) {
  const std::lock_guard lock(mutex_);
  if (results_.empty() || results_.front().tick > tick) return std::nullopt;
  std::string bytes = std::move(results_.front().bytes);
  results_.pop_front();
  return bytes;
}

void Subscriber::Write(std::string frame) {
  {
    const std::lock_guard lock(mutex_);
    if (state_ == State::kLeft) return;
    state_ = State::kWriting;
  }
  if (const auto sink = sink_.lock()) sink->Write(std::move(frame));
}

void Subscriber::Close(const absl::Status& reason) {
  Leave();
  if (const auto sink = sink_.lock()) sink->Close(reason);
}

}  // namespace leeward
