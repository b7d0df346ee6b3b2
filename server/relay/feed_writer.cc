#include "server/relay/feed_writer.h"

#include <absl/strings/str_format.h>

#include "kernels/status.h"

namespace leeward {
namespace {

using peer::v1::FeedRequest;

// Many clients' commands share a message, which is what spares the server.
constexpr std::chrono::milliseconds kLeastPause{10};
constexpr std::chrono::milliseconds kTokenPeriod{500};
// For the fields around a feed, and around each of its parts.
constexpr size_t kWrappingBytes = 32, kFieldBytes = 12;
// Of unanswered batches. Each counts as at least the last.
constexpr size_t kMostBytes = 256 << 20, kMostOwnerBytes = 4 << 20, kLeastBatchBytes = 4 << 10;

// Moves keys while there is room. Returns whether all went.
bool MoveKeys(google::protobuf::RepeatedField<uint64_t>& from,
              google::protobuf::RepeatedField<uint64_t>& to, size_t& room_bytes) {
  for (; !from.empty() && room_bytes >= kFieldBytes; room_bytes -= kFieldBytes) {
    to.Add(from.Get(from.size() - 1));
    from.RemoveLast();
  }
  return from.empty();
}

}  // namespace

FeedWriter::FeedWriter(FeedCall& call, const Upstream& upstream, size_t most_bytes)
    : call_(call),
      upstream_(upstream),
      room_bytes_(std::max(most_bytes, 2 * kWrappingBytes) - kWrappingBytes),
      thread_([this] { Run(); }) {}

void FeedWriter::Send(FeedRequest request) {
  if (request.ByteSizeLong() == 0) return;
  const std::lock_guard lock(mutex_);
  requests_.push_back(std::move(request));
  changed_.notify_one();
}

absl::Status FeedWriter::CheckRoom(const std::string& owner, size_t bytes) const {
  LW_RETURN_IF_ERROR(closed_);
  if (bytes > room_bytes_) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "the batch has %d bytes, over the limit of %d; split it, or raise the server's "
        "--max-message-bytes",
        bytes, room_bytes_));
  }
  if (const auto own = owners_bytes_.find(owner);
      own != owners_bytes_.end() && own->second >= kMostOwnerBytes) {
    return absl::ResourceExhaustedError(
        "the owner has too many unanswered commands; wait for their results");
  }
  if (unanswered_bytes_ < kMostBytes) return absl::OkStatus();
  return absl::ResourceExhaustedError("the relay has too many unanswered commands; retry shortly");
}

void FeedWriter::Submit(const Caller& caller, const std::string& owner,
                        const v1::CommandBatch& batch, CommandQueue::Done done) {
  FeedRequest::Batch wrapped;
  wrapped.set_subject(caller.subject);
  wrapped.set_role(static_cast<uint32_t>(caller.role));
  wrapped.set_owner(owner);
  wrapped.set_batch(batch.SerializeAsString());
  std::unique_lock lock(mutex_);
  wrapped.set_ticket(++last_ticket_);
  const size_t bytes = wrapped.ByteSizeLong() + kFieldBytes;
  if (const absl::Status refusal = CheckRoom(owner, bytes); !refusal.ok()) {
    lock.unlock();
    return done(refusal);
  }
  const size_t counted = std::max(bytes, kLeastBatchBytes);
  owners_bytes_[owner] += counted;
  unanswered_bytes_ += counted;
  unanswered_.emplace(wrapped.ticket(), Unanswered{owner, counted, std::move(done)});
  batches_.push_back(std::move(wrapped));
  changed_.notify_one();
}

absl::Status FeedWriter::Answer(const std::string& bytes) {
  peer::v1::Answer answer;
  const bool parsed = answer.ParseFromString(bytes);
  std::unique_lock lock(mutex_);
  const auto entry = unanswered_.extract(answer.ticket());
  if (!parsed || !entry)
    return absl::DataLossError("the server answered a batch that it never got");
  const auto& [owner, counted, done] = entry.mapped();
  unanswered_bytes_ -= counted;
  owners_bytes_[owner] -= counted;
  if (owners_bytes_[owner] == 0) owners_bytes_.erase(owner);
  lock.unlock();
  if (answer.code() != 0) {
    done(absl::Status(static_cast<absl::StatusCode>(answer.code()), answer.message()));
  } else {
    done(std::vector(answer.results().begin(), answer.results().end()));
  }
  return absl::OkStatus();
}

void FeedWriter::Close(const absl::Status& reason) {
  {
    const std::lock_guard lock(mutex_);
    closed_.Update(reason);
    unanswered_.clear();
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

// It has at most one request's keys, since a later one may drop what that watches.
FeedRequest FeedWriter::TakeMessage() {
  FeedRequest message;
  size_t room_bytes = room_bytes_;
  if (!requests_.empty()) {
    FeedRequest& first = requests_.front();
    if (first.has_clients()) message.set_clients(first.clients());
    if (first.has_budget_kbps()) message.set_budget_kbps(first.budget_kbps());
    room_bytes -= kFieldBytes;
    if (MoveKeys(*first.mutable_drop(), *message.mutable_drop(), room_bytes) &&
        MoveKeys(*first.mutable_watch(), *message.mutable_watch(), room_bytes) &&
        MoveKeys(*first.mutable_floors(), *message.mutable_floors(), room_bytes))
      requests_.pop_front();
  }
  for (; !batches_.empty(); batches_.pop_front()) {
    const size_t bytes = batches_.front().ByteSizeLong() + kFieldBytes;
    if (bytes > room_bytes) break;
    room_bytes -= bytes;
    *message.add_batches() = std::move(batches_.front());
  }
  return message;
}

void FeedWriter::Run() {
  std::string sent_token;
  std::unique_lock lock(mutex_);
  const auto waiting = [this] { return !requests_.empty() || !batches_.empty(); };
  while (true) {
    changed_.wait_for(lock, kTokenPeriod, [&] { return waiting() || !closed_.ok(); });
    if (!closed_.ok()) return;
    v1::PlayRequest request;
    if (const std::string token = upstream_.token(); token != sent_token) {
      request.set_token(sent_token = token);
    } else {
      request.set_feed(TakeMessage().SerializeAsString());
    }
    const bool more = waiting();
    lock.unlock();
    if (request.ByteSizeLong() > 0 && !call_.Write(request)) return;
    if (!more) std::this_thread::sleep_for(kLeastPause);
    lock.lock();
  }
}

}  // namespace leeward
