#include "server/rpc/rpc_server.h"

#include <optional>
#include <type_traits>
#include <utility>

#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/synchronization/mutex.h>
#include <grpc/support/log.h>
#include <grpcpp/alarm.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <spdlog/spdlog.h>

#include "kernels/status.h"
#include "leeward/v1/service.grpc.pb.h"
#include "server/rpc/listener.h"
#include "server/rpc/play_stream.h"

namespace leeward {
namespace {

constexpr std::chrono::seconds kShutdownPatience{1};
constexpr int kMostRelays = 8;

// A player that calls again as soon as it is refused would keep a core busy with its requests.
constexpr std::chrono::milliseconds kRefusalPause{100};

// Keeps its caller's seat until gRPC has sent the answer, and let go of it.
class UnaryReactor final : public grpc::ServerUnaryReactor {
 public:
  void FinishLater(const grpc::Status& status) {
    pause_.Set(std::chrono::system_clock::now() + kRefusalPause,
               [this, status](bool /*expired*/) { Finish(status); });
  }

  Gate::Seat seat;
  std::stop_source cancellation;
  google::protobuf::Arena arena;

 private:
  void OnCancel() override { cancellation.request_stop(); }
  void OnDone() override { delete this; }

  grpc::Alarm pause_;
};

// Unary calls come as bytes, so that one which is refused is never parsed.
template <template <class> class... Methods>
struct Chain {
  using Service = v1::LeewardService::WithCallbackMethod_Play<v1::LeewardService::Service>;
};
template <template <class> class First, template <class> class... Rest>
struct Chain<First, Rest...> {
  using Service = First<typename Chain<Rest...>::Service>;
};
#define LW_RAW_METHOD(Name) v1::LeewardService::WithRawCallbackMethod_##Name,
using RawService = Chain<LW_UNARY_METHODS(LW_RAW_METHOD) std::type_identity_t>::Service;
#undef LW_RAW_METHOD

class Service final : public RawService {
 public:
  Service(Host& host, Gate& gate) : host_(host), gate_(gate) {}

  RpcStats stats() const { return counters_.stats(); }

#define LW_UNARY_CALL(Name)                                                                    \
  grpc::ServerUnaryReactor* Name(Context* context, const grpc::ByteBuffer* request,            \
                                 grpc::ByteBuffer* response) override {                        \
    return Unary<v1::Name##Request, v1::Name##Response>(#Name, *context, *request, *response); \
  }
  LW_UNARY_METHODS(LW_UNARY_CALL)
#undef LW_UNARY_CALL

  PlayReactor* Play(Context* context) override {
    absl::StatusOr<Call> call = Admit(*context);
    const int limit = host_.limits().max_clients;
    if (++counters_.live_streams > limit && call.ok()) {
      call = absl::ResourceExhaustedError(absl::StrFormat(
          "the server is at its limit of %d clients; retry later, or raise its --max-clients",
          limit));
    }
    return StartPlayStream(*context, host_, gate_, counters_, call);
  }

 private:
  absl::StatusOr<Call> Admit(const Context& context) {
    const auto header = [&](const char* key) {
      const auto found = context.client_metadata().find(key);
      if (found == context.client_metadata().end()) return std::string();
      return std::string(found->second.begin(), found->second.end());
    };
    Call call{.authorization = header("authorization"),
              .route = header(kWorldHeader),
              .live_streams = counters_.live_streams};
    LW_ASSIGN_OR_RETURN(call.caller, gate_.Admit(call.authorization));
    if (!call.caller.has_token() && !header(kGuardedHeader).empty()) {
      return absl::FailedPreconditionError(
          "the relay has keys, and its server has none; start that with --keys too");
    }
    if (!absl::SimpleAtoi(header(kRelaysHeader), &call.relays) || call.relays < 0) call.relays = 0;
    if (call.relays > kMostRelays) {
      return absl::FailedPreconditionError(absl::StrFormat(
          "the call has passed through over %d relays; check their --upstream for a loop",
          kMostRelays));
    }
    LW_RETURN_IF_ERROR(host_.Admission());
    return call;
  }

  absl::StatusOr<Call> AdmitUnary(std::string_view method, const Context& context, size_t bytes,
                                  UnaryReactor& reactor) {
    LW_ASSIGN_OR_RETURN(Call call, Admit(context));
    LW_ASSIGN_OR_RETURN(reactor.seat, gate_.TakeSeat(call.caller, Gate::kCall));
    const auto now = Allowance::Clock::now();
    LW_RETURN_IF_ERROR(gate_.Count(call.caller, Gate::kCalls, now));
    LW_RETURN_IF_ERROR(gate_.Count(call.caller, Gate::kCallKilobytes, now, bytes / 1024.0));
    if (method == "GetGeometry")
      LW_RETURN_IF_ERROR(gate_.Count(call.caller, Gate::kGeometries, now));
    call.peer = context.peer();
    call.cancelled = reactor.cancellation.get_token();
    return call;
  }

  template <class Request, class Response>
  grpc::ServerUnaryReactor* Unary(const char* method, const Context& context,
                                  grpc::ByteBuffer bytes, grpc::ByteBuffer& answer) {
    auto* reactor = new UnaryReactor;
    auto* request = google::protobuf::Arena::CreateMessage<Request>(&reactor->arena);
    auto* response = google::protobuf::Arena::CreateMessage<Response>(&reactor->arena);
    const auto done = [this, method, reactor, response, &answer](const absl::Status& status) {
      counters_.Count(method, status);
      if (reactor->seat && absl::IsResourceExhausted(status))
        return reactor->FinishLater(ToGrpc(status));
      bool own_buffer = false;
      reactor->Finish(status.ok() ? grpc::SerializationTraits<Response>::Serialize(
                                        *response, &answer, &own_buffer)
                                  : ToGrpc(status));
    };
    const absl::Status status = [&]() -> absl::Status {
      LW_ASSIGN_OR_RETURN(Call call, AdmitUnary(method, context, bytes.Length(), *reactor));
      if (!grpc::SerializationTraits<Request>::Deserialize(&bytes, request).ok())
        return Invalid("the request cannot be parsed; check that its text is UTF-8");
      call.done = done;
      return host_.Handle(method, *request, *response, call);
    }();
    if (!status.ok()) done(status);
    return reactor;
  }

  Host& host_;
  Gate& gate_;
  Counters counters_;
};

// Most of it concerns one client, as a failed handshake does.
void LogFromGrpc(gpr_log_func_args* line) { spdlog::debug("gRPC: {}", line->message); }

std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const TlsTexts& tls) {
  if (tls.certificate.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(
      tls.authorities.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                              : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls.authorities;
  options.pem_key_cert_pairs = {{tls.key, tls.certificate}};
  return grpc::SslServerCredentials(options);
}

class GrpcServer final : public RpcServer {
 public:
  GrpcServer(const RpcOptions& options, const TlsTexts& tls, Host& host, Gate& gate)
      : host_(host), service_(host, gate) {
    gpr_set_log_function(LogFromGrpc);
    // Debian's Abseil would check the order of all of gRPC's locks, under one global lock.
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    acceptor_ = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
        CredentialsOf(tls));
    builder.RegisterService(&service_);
    builder.SetMaxReceiveMessageSize(host.limits().max_message_bytes);
    builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 10'000);
    builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, 300'000);
    // We find dead peers within a minute. Clients may ping every 10 s, with room for jitter.
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 30'000);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
    // Probing answers a client's small messages with pings, and lets it queue megabytes here.
    builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    listener_ = Listener::Open(options.listen);
    if (listener_) server_ = builder.BuildAndStart();
    if (!server_) return;
    port_ = listener_->port();
    UpdateHealth();
    listener_->Start([this](int listening, int connection) {
      grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters parameters{
          listening, connection};
      acceptor_->HandleNewConnection(&parameters);
    });
  }

  ~GrpcServer() override { Shutdown().IgnoreError(); }

  bool listening() const { return server_ != nullptr; }

  void UpdateHealth() override {
    const bool ready = host_.Readiness().ok();
    // gRPC would tell every watcher again, even of no change.
    const std::pair health(ready, host_.Liveness().ok());
    if (std::exchange(health_, health) == health) return;
    grpc::HealthCheckServiceInterface& service = *server_->GetHealthCheckService();
    service.SetServingStatus("", ready);
    service.SetServingStatus(v1::LeewardService::service_full_name(), ready);
    service.SetServingStatus("liveness", health.second);
  }

  absl::Status Shutdown() override {
    if (!server_) return absl::OkStatus();
    server_->GetHealthCheckService()->Shutdown();
    listener_.reset();
    absl::Status saved = host_.Close(absl::UnavailableError("the server is shutting down"));
    server_->Shutdown(std::chrono::system_clock::now() + kShutdownPatience);
    server_.reset();
    return saved;
  }

  int port() const override { return port_; }
  RpcStats stats() const override { return service_.stats(); }

 private:
  Host& host_;
  Service service_;
  int port_ = 0;
  std::optional<std::pair<bool, bool>> health_;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<Listener> listener_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(const RpcOptions& options, Host& host,
                                                            Gate& gate) {
  LW_ASSIGN_OR_RETURN(const TlsTexts tls,
                      ReadTls(options.tls, {"--tls-cert", "--tls-key", "--tls-client-ca"}));
  if (tls.certificate.empty() && !tls.authorities.empty())
    return Invalid("TLS needs both --tls-cert and --tls-key");
  auto server = std::make_unique<GrpcServer>(options, tls, host, gate);
  if (server->listening()) return server;
  return absl::UnavailableError(absl::StrFormat(
      "cannot listen on %s: the port is in use, or the address is not this machine's; give "
      "--listen another",
      options.listen));
}

}  // namespace leeward
