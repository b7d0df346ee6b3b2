#include "server/rpc/play_stream.h"

#include <zlib.h>

#include <optional>

#include <absl/strings/str_format.h>
#include <grpcpp/alarm.h>
#include <spdlog/spdlog.h>

#include "server/rpc/play_session.h"

namespace leeward {
namespace {

// For a stream's first request to come, and for the write in flight once the stream should end.
constexpr std::chrono::seconds kStreamPatience{10};

// Owns itself until OnDone. Others hold it weakly, and their calls do nothing once it has finished.
// gRPC runs no reaction inside the call that starts an operation, so those are made under the lock.
class PlayStream final : public PlayReactor, public FrameSink {
 public:
  static PlayReactor* Start(Context& context, Host& host, Gate& gate, Counters& counters,
                            const absl::StatusOr<Call>& call) {
    auto stream = std::make_shared<PlayStream>(context, host, counters);
    const std::lock_guard lock(stream->mutex_);
    stream->self_ = stream;
    if (call.ok()) {
      stream->authorization_ = call->authorization;
      stream->relays_ = call->relays;
      stream->session_.emplace(host.limits(), gate, call->caller, stream);
    }
    if (const absl::Status open = call.ok() ? stream->session_->Open() : call.status(); open.ok()) {
      stream->SetAlarm(stream->join_alarm_, &PlayStream::OnJoinDeadline);
      stream->StartRead(&stream->request_);
    } else {
      stream->End(open);
    }
    return stream.get();
  }

  PlayStream(Context& context, Host& host, Counters& counters)
      : context_(context), host_(host), counters_(counters) {}

  void Write(std::string frame) override {
    const std::lock_guard lock(mutex_);
    if (ending_) return;
    if (const absl::Status token = session_->CheckToken(); !token.ok()) return End(token);
    response_.set_crc32(crc32_z(0, reinterpret_cast<const Bytef*>(frame.data()), frame.size()));
    response_.set_frame(std::move(frame));
    writing_ = true;
    StartWrite(&response_);
  }

  void Close(const absl::Status& reason) override {
    const std::lock_guard lock(mutex_);
    if (!ending_ && absl::IsDeadlineExceeded(reason)) {
      spdlog::warn("cut off {}: {}", context_.peer(), std::string(reason.message()));
    }
    End(reason);
  }

 private:
  void OnReadDone(bool ok) override {
    std::unique_lock lock(mutex_);
    if (ending_) return;
    if (!ok) {
      // A client that has no more to say may go on listening.
      if (!session_->subscriber()) End(absl::InvalidArgumentError("the stream sent no join"));
      return;
    }
    // An empty request counts too.
    session_->Pace(request_.ByteSizeLong() + 1);
    if (session_->subscriber()) return ReadOnAfter(session_->Handle(request_));
    if (const absl::Status status = session_->CheckJoin(request_); !status.ok()) return End(status);
    // A relay must first ask its server.
    const std::shared_ptr<PlayStream> self = self_;
    const Call call{
        .caller = session_->caller(),
        .authorization = request_.token().empty() ? authorization_ : "Bearer " + request_.token(),
        .relays = relays_};
    lock.unlock();
    host_.Find(request_.join().world(), call, [weak = std::weak_ptr(self)](auto venue) {
      if (const std::shared_ptr<PlayStream> stream = weak.lock()) stream->OnFound(std::move(venue));
    });
  }

  void OnFound(absl::StatusOr<std::unique_ptr<Venue>> venue) {
    const std::lock_guard lock(mutex_);
    if (ending_) return;
    if (!venue.ok()) return End(venue.status());
    ReadOnAfter(session_->Join(std::move(*venue), request_));
  }

  void ReadOnAfter(const absl::Status& status) {
    if (!status.ok()) return End(status);
    // Clear would keep the memory of the largest request.
    if (request_.has_batch() || !request_.feed().empty()) v1::PlayRequest().Swap(&request_);
    ReadUnlessBacklogged();
  }

  void OnWriteDone(bool ok) override {
    const std::lock_guard lock(mutex_);
    writing_ = false;
    if (ending_) return Finish(ToGrpc(*ending_));
    if (!ok) return End(absl::CancelledError("the client has gone"));
    session_->subscriber()->WriteDone();
    if (read_paused_) ReadUnlessBacklogged();
  }

  void OnCancel() override {
    const std::lock_guard lock(mutex_);
    End(absl::CancelledError("the client has gone"));
  }

  void OnDone() override {
    std::shared_ptr<PlayStream> self;
    const std::lock_guard lock(mutex_);
    self.swap(self_);
    --counters_.live_streams;
  }

  void OnJoinDeadline() {
    if (session_->subscriber()) return;
    End(absl::DeadlineExceededError(absl::StrFormat(
        "the stream sent no join in %d s; send one first", kStreamPatience.count())));
  }

  void OnWriteDeadline() {
    if (writing_) context_.TryCancel();
  }

  // Results wait only while the client reads slowly, and then its commands wait too. So do the
  // requests of a player who is past its rate. Each frame that is written looks again.
  void ReadUnlessBacklogged() {
    read_paused_ = session_->subscriber()->Backlogged() || !session_->Pace(0);
    if (!read_paused_) StartRead(&request_);
  }

  // Finish may not overlap a write, so a stalled client hears the reason only if it reads on.
  void End(const absl::Status& reason) {
    if (ending_) return;
    ending_ = reason;
    counters_.Count("Play", reason);
    if (session_) session_->Leave();
    if (writing_) {
      SetAlarm(write_alarm_, &PlayStream::OnWriteDeadline);
    } else {
      Finish(ToGrpc(reason));
    }
  }

  void SetAlarm(grpc::Alarm& alarm, void (PlayStream::*action)()) {
    alarm.Set(std::chrono::system_clock::now() + kStreamPatience,
              [weak = std::weak_ptr(self_), action](bool expired) {
                const std::shared_ptr<PlayStream> stream = weak.lock();
                if (!expired || !stream) return;
                const std::lock_guard lock(stream->mutex_);
                (*stream.*action)();
              });
  }

  Context& context_;
  Host& host_;
  Counters& counters_;

  std::mutex mutex_;
  std::shared_ptr<PlayStream> self_;
  std::string authorization_;
  int relays_ = 0;
  std::optional<PlaySession> session_;
  v1::PlayRequest request_;
  v1::PlayResponse response_;
  bool writing_ = false;
  bool read_paused_ = false;
  std::optional<absl::Status> ending_;
  grpc::Alarm join_alarm_;
  grpc::Alarm write_alarm_;
};

}  // namespace

PlayReactor* StartPlayStream(Context& context, Host& host, Gate& gate, Counters& counters,
                             const absl::StatusOr<Call>& call) {
  return PlayStream::Start(context, host, gate, counters, call);
}

}  // namespace leeward
