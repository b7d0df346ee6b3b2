#include "client/net/client.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <random>
#include <thread>
#include <utility>

#include <grpcpp/alarm.h>
#include <grpcpp/channel.h>

#include "client/net/channel.h"
#include "client/net/session.h"
#include "client/recording/playback.h"
#include "kernels/status.h"
#include "leeward/v1/service.grpc.pb.h"

namespace leeward {
namespace {

constexpr size_t kLongestNameBytes = 64;

enum class Event : uintptr_t { kNone, kWoken, kStarted, kRead, kWritten, kFinished };

void* Tag(Event event) { return reinterpret_cast<void*>(event); }

// The connection's one place to wait: for gRPC, for the game, or for a time.
class Events {
 public:
  Events() = default;
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;
  ~Events() {
    queue_.Shutdown();
    void* tag = nullptr;
    for (bool ok = false; queue_.Next(&tag, &ok);) {
    }
  }

  grpc::CompletionQueue* queue() { return &queue_; }

  // Safe on any thread.
  void Wake() {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(waking_, true)) return;
    alarm_.Set(&queue_, gpr_inf_past(GPR_CLOCK_MONOTONIC), Tag(Event::kWoken));
  }

  // The event, and whether its operation succeeded.
  std::pair<Event, bool> Await(double seconds) {
    void* tag = nullptr;
    bool ok = false;
    const gpr_timespec wait =
        gpr_time_from_micros(static_cast<int64_t>(seconds * 1e6), GPR_TIMESPAN);
    if (queue_.AsyncNext(&tag, &ok, gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), wait)) !=
        grpc::CompletionQueue::GOT_EVENT) {
      return {Event::kNone, false};
    }
    if (tag == Tag(Event::kWoken)) {
      const std::scoped_lock lock(mutex_);
      waking_ = false;
    }
    return {static_cast<Event>(reinterpret_cast<uintptr_t>(tag)), ok};
  }

 private:
  grpc::CompletionQueue queue_;
  grpc::Alarm alarm_;
  std::mutex mutex_;
  bool waking_ = false;
};

// One call of Play. Each has a new channel, so that the name is resolved again and gRPC's own long
// backoff never applies.
class Stream {
 public:
  Stream(const ClientOptions& options, const std::string& address, Session& session, Events& events)
      : session_(session),
        events_(events),
        tls_(options.tls.has_value()),
        stub_(OpenChannel(address, options.tls, ChannelUse::kStream)),
        request_(session.Begin(LocalSeconds())) {
    AddToken(request_.token(), context_);
    AddRoute(request_.join().world(), context_);
    request_.clear_token();
    call_ = stub_.PrepareAsyncPlay(&context_, events.queue());
  }

  // Returns why it ended, once gRPC has given back every operation.
  CallFailure Run(const std::atomic<bool>& closing) {
    call_->StartCall(Tag(Event::kStarted));
    while (!finished_) {
      const auto [event, ok] = events_.Await(session_.IdleSeconds(LocalSeconds()));
      Handle(event, ok);
      CancelFor(closing ? absl::CancelledError() : session_.CheckSilence(LocalSeconds()));
      if (!writing_) WriteOrFinish();
    }
    if (!cancelled_for_.ok()) return {cancelled_for_};
    if (status_.ok()) return {absl::UnavailableError("the server ended the stream")};
    return Explain(status_, tls_);
  }

 private:
  void Handle(Event event, bool ok) {
    if (event == Event::kStarted && ok) {
      call_->Read(&response_, Tag(Event::kRead));
      call_->Write(request_, Tag(Event::kWritten));
    } else if (event == Event::kStarted) {
      reading_ = writing_ = false;
    } else if (event == Event::kRead) {
      reading_ = ok && cancelled_for_.ok() && CancelFor(Receive());
      if (reading_) call_->Read(&response_, Tag(Event::kRead));
    } else if (event == Event::kWritten) {
      writing_ = false;
      writable_ = ok;
    } else if (event == Event::kFinished) {
      finished_ = true;
    }
  }

  absl::Status Receive() {
    try {
      return session_.Receive(response_, LocalSeconds());
    } catch (const std::bad_alloc&) {
      return absl::ResourceExhaustedError("there is no memory for a frame; name fewer places");
    }
  }

  void WriteOrFinish() {
    if (!reading_) {
      if (!std::exchange(finishing_, true)) call_->Finish(&status_, Tag(Event::kFinished));
    } else if (auto request = writable_ ? session_.NextRequest(LocalSeconds()) : std::nullopt) {
      request_ = *std::move(request);
      writing_ = true;
      call_->Write(request_, Tag(Event::kWritten));
    }
  }

  // Cancels the call if the status is an error, and returns whether it is OK.
  bool CancelFor(const absl::Status& status) {
    if (!status.ok() && cancelled_for_.ok()) {
      cancelled_for_ = status;
      context_.TryCancel();
    }
    return status.ok();
  }

  Session& session_;
  Events& events_;
  bool tls_;
  v1::LeewardService::Stub stub_;
  grpc::ClientContext context_;
  v1::PlayRequest request_;
  v1::PlayResponse response_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::PlayRequest, v1::PlayResponse>> call_;
  grpc::Status status_;
  absl::Status cancelled_for_;
  // Starting the call counts as a read and a write.
  bool reading_ = true, writing_ = true;
  bool writable_ = false, finishing_ = false, finished_ = false;
};

absl::Status MayHaveToken(const ClientOptions& options) {
  if (options.tls || options.token_without_tls || !options.recording.empty())
    return absl::OkStatus();
  return CheckTokenStaysHere(options.address,
                             "set the option tls, or token_without_tls to allow that");
}

absl::Status CheckOptions(const ClientOptions& options) {
  if (options.address.empty() && options.recording.empty())
    return Invalid("address is empty; give the server's host:port");
  for (const auto& [field, name] :
       {std::pair("world", &options.world), {"owner", &options.owner}}) {
    if (name->size() > kLongestNameBytes) {
      return Invalid("%s has %d bytes; shorten it to %d", field, name->size(), kLongestNameBytes);
    }
    LW_RETURN_IF_ERROR(CheckText(field, *name));
  }
  if (!(options.lease_s >= 1 && options.lease_s <= 3600)) {
    return Invalid("lease_s is %g; give 1 to 3600", options.lease_s);
  }
  if (options.max_tiles == 0) return Invalid("max_tiles is 0; give 1 or more");
  LW_RETURN_IF_ERROR(CheckToken(options.token));
  if (!options.token.empty()) LW_RETURN_IF_ERROR(MayHaveToken(options));
  return options.tls ? CheckTls(*options.tls) : absl::OkStatus();
}

absl::Status NoRecording() {
  return absl::FailedPreconditionError("this client has a server; open one with a recording");
}

absl::Status NoServer() {
  return absl::FailedPreconditionError("this client plays a recording, which takes no commands");
}

}  // namespace

class Client::Connection {
 public:
  explicit Connection(const ClientOptions& options)
      : session(options), may_have_token(MayHaveToken(options)) {}
  ~Connection() {
    closing_ = true;
    events.Wake();
    if (thread_.joinable()) thread_.join();
  }

  absl::Status Start(const ClientOptions& options) {
    if (options.recording.empty()) {
      thread_ = std::thread([this, options] { Run(options); });
      return absl::OkStatus();
    }
    LW_ASSIGN_OR_RETURN(RecordingReader file, RecordingReader::Open(options.recording));
    playback.emplace(std::move(file), session).FinishSeeking();
    if (!session.world()) return session.Stats(LocalSeconds()).last_error;
    thread_ = std::thread([this] { Play(); });
    return absl::OkStatus();
  }

  Session session;
  const absl::Status may_have_token;
  Events events;
  std::optional<Playback> playback;

 private:
  void Play() {
    while (!closing_) {
      if (const double wait_s = playback->Advance(LocalSeconds()); wait_s > 0) events.Await(wait_s);
    }
  }

  void Run(const ClientOptions& options) {
    const std::vector<std::string> addresses = SplitAddresses(options.address);
    session.set_addresses(addresses.size());
    // The first is chosen at random, which spreads a game's players over its relays.
    for (size_t turn = std::random_device()(); !closing_; ++turn) {
      const CallFailure end =
          Stream(options, addresses[turn % addresses.size()], session, events).Run(closing_);
      session.End(end.status, LocalSeconds(), end.handshake_failed);
      while (!closing_) {
        const double wait_s = session.next_stream_s() - LocalSeconds();
        if (wait_s <= 0) break;
        events.Await(wait_s);
      }
    }
  }

  std::atomic<bool> closing_ = false;
  std::thread thread_;
};

absl::StatusOr<std::unique_ptr<Client>> Client::Open(const ClientOptions& options) {
  LW_RETURN_IF_ERROR(CheckOptions(options));
  auto connection = std::make_unique<Connection>(options);
  LW_RETURN_IF_ERROR(connection->Start(options));
  return std::unique_ptr<Client>(new Client(std::move(connection)));
}

Client::Client(std::unique_ptr<Connection> connection) : connection_(std::move(connection)) {}
Client::~Client() = default;

absl::Status Client::WaitUntilConnected(double timeout_s) const {
  return connection_->session.WaitUntilConnected(timeout_s);
}

absl::Status Client::SetToken(std::string token) {
  if (token.empty()) return Invalid("the token is empty; give a JWT");
  LW_RETURN_IF_ERROR(CheckToken(token));
  LW_RETURN_IF_ERROR(connection_->may_have_token);
  connection_->session.SetToken(std::move(token));
  connection_->events.Wake();
  return absl::OkStatus();
}

absl::Status Client::SetInterest(v1::Interest interest, InterestOptions options) {
  LW_ASSIGN_OR_RETURN(const bool wake,
                      connection_->session.SetInterest(std::move(interest), options));
  if (wake) connection_->events.Wake();
  return absl::OkStatus();
}

absl::StatusOr<uint64_t> Client::Send(v1::CommandBatch batch) {
  if (connection_->playback) return NoServer();
  absl::StatusOr<uint64_t> id = connection_->session.Send(std::move(batch), LocalSeconds());
  if (id.ok()) connection_->events.Wake();
  return id;
}

absl::StatusOr<uint64_t> Client::SetBodies(std::span<const BodyUpdate> updates) {
  if (connection_->playback) return NoServer();
  bool wake = false;
  absl::StatusOr<uint64_t> id = connection_->session.SetBodies(updates, LocalSeconds(), wake);
  if (id.ok() && wake) connection_->events.Wake();
  return id;
}

absl::StatusOr<PlaybackStatus> Client::playback() const {
  if (!connection_->playback) return NoRecording();
  return connection_->playback->Status(LocalSeconds());
}

absl::Status Client::Seek(double position_s) {
  if (!connection_->playback) return NoRecording();
  LW_RETURN_IF_ERROR(connection_->playback->Seek(position_s));
  connection_->events.Wake();
  return absl::OkStatus();
}

absl::Status Client::SetLooping(bool looping) {
  if (!connection_->playback) return NoRecording();
  connection_->playback->set_looping(looping);
  connection_->events.Wake();
  return absl::OkStatus();
}

std::optional<v1::CommandResult> Client::TakeResult() { return connection_->session.TakeResult(); }
v1::Emitter Client::EmitterNamed(const std::string& name) const {
  return connection_->session.EmitterNamed(name);
}
absl::StatusOr<int> Client::FindCell(const std::string& name) const {
  return connection_->session.FindCell(name);
}
const WaterCache& Client::water() const { return connection_->session.water(); }
const VolumeCache& Client::volumes() const { return connection_->session.volumes(); }
const WetCache& Client::wetness() const { return connection_->session.wetness(); }
const DeformableCache& Client::deformables() const { return connection_->session.deformables(); }
const BodyCache& Client::bodies() const { return connection_->session.bodies(); }
const OwnBodies& Client::own_bodies() const { return connection_->session.own_bodies(); }
const WindCache& Client::cache() const { return connection_->session.cache(); }
std::optional<v1::WorldInfo> Client::world() const { return connection_->session.world(); }
ClientStats Client::stats() const { return connection_->session.Stats(LocalSeconds()); }

}  // namespace leeward
