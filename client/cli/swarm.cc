#include "client/cli/swarm.h"

#include <sched.h>

#include <cmath>
#include <mutex>
#include <queue>
#include <random>
#include <thread>

#include <absl/strings/str_format.h>
#include <absl/synchronization/mutex.h>
#include <grpcpp/channel.h>

#include "client/cache/server_clock.h"
#include "client/net/channel.h"
#include "leeward/v1/service.grpc.pb.h"

namespace leeward::cli {
namespace {

constexpr double kConnectPeriodS = 1;
// A slow player reads for this many periods, and then stops for as many.
constexpr int kSlowPeriods = 2;
constexpr int kReconnectPeriods = 3;
// Timers are served in batches, since each waking costs more than the work.
constexpr std::chrono::milliseconds kTimerResolution{10};

Moment Now() {
  const auto since_1970 = std::chrono::system_clock::now().time_since_epoch();
  return {LocalSeconds(), std::chrono::duration<double>(since_1970).count()};
}

// One call. gRPC allows it one read and one write in flight, and must be done with both before
// it is destroyed.
struct Stream {
  std::unique_ptr<v1::LeewardService::Stub> stub;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::PlayRequest, v1::PlayResponse>> call;
  v1::PlayRequest waiting, sending;
  v1::PlayResponse response;
  grpc::Status status;
  bool reading = false, writing = false;
  bool ended = false;      // No more will be read or written.
  bool cancelled = false;  // By us.
  int periods = 0;
};

// A player's place in the loop.
struct Seat {
  enum Operation { kStart, kRead, kWrite, kFinish };
  struct Tag {
    Seat* seat;
    Operation operation;
  };

  Participant* player = nullptr;
  std::string name, token;
  double renewal_s = 0;  // When it next needs a token.
  size_t turn = 0;       // Among the addresses.
  std::unique_ptr<Stream> stream;
  bool answered = false;
  Tag tags[4] = {{this, kStart}, {this, kRead}, {this, kWrite}, {this, kFinish}};
};

}  // namespace

class Swarm::Loop {
 public:
  Loop(const CommonOptions& common, const LoadOptions& options, const Signer* signer,
       const Crowd& crowd)
      : common_(common),
        signer_(signer),
        period_s_(crowd.period_s),
        token_ttl_s_(options.token_ttl_s),
        commands_per_s_(options.commands_per_s.value_or(std::max(options.clients / 20.0, 2.0))),
        seats_(crowd.members.size()) {
    // Debian's Abseil would check the order of all of gRPC's locks, at a tenth of this loop's time.
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
    const double start_s = LocalSeconds();
    for (size_t i = 0; i < seats_.size(); ++i) {
      seats_[i].player = crowd.members[i];
      seats_[i].name = crowd.NameOf(seats_[i].player->identity().subject);
      seats_[i].turn = i;
      timers_.emplace(start_s + i / options.joins_per_s, &seats_[i]);
    }
    thread_ = std::thread([this] { Run(); });
  }

  void SetMeasuring(bool measuring) {
    const std::scoped_lock lock(mutex_);
    tally_.measuring = measuring;
    measuring_since_s_ = LocalSeconds();
  }

  Tally tally() const {
    const std::scoped_lock lock(mutex_);
    return tally_;
  }

  bool Waiting() const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(
        seats_, [](const Seat& seat) { return !seat.answered || seat.player->awaits_commands(); });
  }

  void Stop() {
    if (!thread_.joinable()) return;
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
      for (Seat& seat : seats_) {
        if (!seat.answered) tally_.AddError("a client got no frame");
        if (seat.stream) Cancel(seat);
      }
    }
    thread_.join();
  }

 private:
  void Run() {
    // Beside a server, each frame would otherwise interrupt the thread that sends the next.
    const sched_param none{};
    sched_setscheduler(0, SCHED_BATCH, &none);
    auto wake = std::chrono::system_clock::now();
    for (;;) {
      void* tag = nullptr;
      bool ok = false;
      const bool event = queue_.AsyncNext(&tag, &ok, wake) == grpc::CompletionQueue::GOT_EVENT;
      const std::scoped_lock lock(mutex_);
      if (event) Complete(*static_cast<Seat::Tag*>(tag), ok);
      if (stopping_ && open_streams_ == 0) break;
      if (const auto now = std::chrono::system_clock::now(); now >= wake) {
        if (!stopping_) ServeTimers(LocalSeconds());
        wake = now + kTimerResolution;
      }
    }
    queue_.Shutdown();
    void* tag = nullptr;
    for (bool ok = false; queue_.Next(&tag, &ok);) {
    }
  }

  void ServeTimers(double now_s) {
    while (timers_.top().first <= now_s) {
      const auto [due_s, waiting] = timers_.top();
      Seat& seat = *waiting;
      timers_.pop();
      // From when it was due, or delays would gather the seats into ever fewer batches.
      const double period_s = seat.stream ? period_s_ : kConnectPeriodS;
      timers_.emplace(due_s + period_s * (1 + std::floor((now_s - due_s) / period_s + 0.5)), &seat);
      seat.stream ? Advance(seat, now_s) : Connect(seat, now_s);
    }
    for (; tally_.measuring && commands_due_ < (now_s - measuring_since_s_) * commands_per_s_;
         ++commands_due_) {
      SendCommand(now_s);
    }
  }

  void Connect(Seat& seat, double now_s) {
    seat.stream = std::make_unique<Stream>();
    ++open_streams_;
    Stream& stream = *seat.stream;
    const std::string& address = addresses_[seat.turn++ % addresses_.size()];
    stream.stub =
        v1::LeewardService::NewStub(OpenChannel(address, common_.tls, ChannelUse::kStream));
    seat.player->Join(common_.world, now_s, stream.waiting);
    RenewToken(seat, now_s);
    const std::string& token = signer_ != nullptr ? seat.token : common_.token;
    AddToken(token, stream.context);
    AddRoute(common_.world, stream.context);
    if (!token.empty()) stream.waiting.mutable_join()->set_owner(seat.name);
    stream.writing = true;
    stream.call = stream.stub->AsyncPlay(&stream.context, &queue_, &seat.tags[Seat::kStart]);
  }

  // Returns whether the seat has a new one.
  bool RenewToken(Seat& seat, double now_s) {
    if (signer_ == nullptr || now_s < seat.renewal_s) return false;
    absl::StatusOr<SignedToken> token = signer_->Sign(
        {seat.name, seat.player->identity().token_role, {common_.world}, token_ttl_s_});
    if (!token.ok()) {
      tally_.AddError(std::string(token.status().message()));
      return false;
    }
    seat.token = std::move(token->text);
    seat.renewal_s = now_s + token_ttl_s_ / 2;
    return true;
  }

  void Advance(Seat& seat, double now_s) {
    Stream& stream = *seat.stream;
    if (stream.ended || !seat.player->joined()) return;
    ++stream.periods;
    if (seat.player->role() == Role::kReconnecting && stream.periods >= kReconnectPeriods) {
      Cancel(seat);
      return;
    }
    seat.player->Act(now_s, stream.waiting, tally_);
    if (RenewToken(seat, now_s)) {
      stream.waiting.set_token(seat.token);
      ++tally_.token_renewals;
    }
    Write(seat);
    Read(seat);
  }

  // From the next player in turn that sends any.
  void SendCommand(double now_s) {
    for (size_t tries = 0; tries < seats_.size(); ++tries) {
      Seat& seat = seats_[next_commander_++ % seats_.size()];
      if (!seat.player->joined() || seat.stream->ended) continue;
      if (!seat.player->AddCommand(now_s, seat.stream->waiting, tally_)) continue;
      Write(seat);
      return;
    }
  }

  static void Read(Seat& seat) {
    Stream& stream = *seat.stream;
    const bool paused =
        seat.player->role() == Role::kSlow && stream.periods / kSlowPeriods % 2 == 1;
    if (stream.reading || stream.ended || paused) return;
    stream.reading = true;
    stream.call->Read(&stream.response, &seat.tags[Seat::kRead]);
  }

  static void Write(Seat& seat) {
    Stream& stream = *seat.stream;
    if (stream.writing || stream.ended || stream.waiting.ByteSizeLong() == 0) return;
    stream.sending = std::exchange(stream.waiting, {});
    stream.writing = true;
    stream.call->Write(stream.sending, &seat.tags[Seat::kWrite]);
  }

  void Complete(const Seat::Tag& tag, bool ok) {
    Seat& seat = *tag.seat;
    Stream& stream = *seat.stream;
    if (tag.operation == Seat::kFinish) return Close(seat);
    (tag.operation == Seat::kRead ? stream.reading : stream.writing) = false;
    if (ok && tag.operation == Seat::kRead && !stream.cancelled) {
      seat.answered = true;
      if (const absl::Status status = seat.player->Receive(stream.response, Now(), tally_);
          !status.ok()) {
        tally_.AddError(std::string(status.message()));
        stream.ended = stream.cancelled = true;
        stream.context.TryCancel();
      }
    }
    // After a failed write the frames that remain are read, since the status comes behind them.
    stream.ended |= !ok && tag.operation != Seat::kWrite;
    if (tag.operation != Seat::kRead) Write(seat);
    Read(seat);
    FinishIfIdle(seat);
  }

  static void Cancel(Seat& seat) {
    Stream& stream = *seat.stream;
    stream.context.TryCancel();
    if (stream.ended) return;
    stream.ended = stream.cancelled = true;
    FinishIfIdle(seat);
  }

  static void FinishIfIdle(Seat& seat) {
    Stream& stream = *seat.stream;
    if (!stream.ended || stream.reading || stream.writing) return;
    stream.call->Finish(&stream.status, &seat.tags[Seat::kFinish]);
  }

  // The seat's timer connects it again.
  void Close(Seat& seat) {
    if (!seat.stream->cancelled) {
      tally_.AddError("a stream ended: " + seat.stream->status.error_message());
    }
    seat.answered = true;
    seat.player->Leave(tally_);
    seat.stream.reset();
    --open_streams_;
  }

  using Timer = std::pair<double, Seat*>;

  const CommonOptions& common_;
  const std::vector<std::string> addresses_ = SplitAddresses(common_.server);
  const Signer* const signer_;
  const double period_s_, token_ttl_s_, commands_per_s_;
  grpc::CompletionQueue queue_;

  mutable std::mutex mutex_;
  std::vector<Seat> seats_;
  std::priority_queue<Timer, std::vector<Timer>, std::greater<>> timers_;  // One a seat.
  Tally tally_;
  double measuring_since_s_ = 0;
  uint64_t commands_due_ = 0, next_commander_ = 0;
  int open_streams_ = 0;
  bool stopping_ = false;

  std::thread thread_;
};

Crowd::Crowd(const char* kind) : prefix(absl::StrFormat("%s-%08x", kind, std::random_device()())) {}

std::string Crowd::NameOf(int subject) const { return absl::StrFormat("%s-%d", prefix, subject); }

Swarm::Swarm(const CommonOptions& common, const LoadOptions& options, const Signer* signer,
             const Crowd& crowd)
    : loop_(std::make_unique<Loop>(common, options, signer, crowd)) {}

Swarm::~Swarm() { loop_->Stop(); }

void Swarm::SetMeasuring(bool measuring) { loop_->SetMeasuring(measuring); }
Tally Swarm::tally() const { return loop_->tally(); }
bool Swarm::Waiting() const { return loop_->Waiting(); }

Tally Swarm::Finish() {
  loop_->Stop();
  return loop_->tally();
}

}  // namespace leeward::cli
