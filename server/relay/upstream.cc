// The relay's only file that knows gRPC.
#include "server/relay/upstream.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

#include "kernels/loopback.h"
#include "kernels/status.h"
#include "leeward/v1/service.grpc.pb.h"
#include "server/rpc/host.h"
#include "server/rpc/tls.h"

namespace leeward {
namespace {

using google::protobuf::Message;

constexpr size_t kLongestTokenBytes = 4096;

// gRPC would end the process for a header that holds anything else.
bool FitsAHeader(const std::string& text) { return std::ranges::all_of(text, absl::ascii_isprint); }

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

bool UsesTls(const UpstreamOptions& options) {
  return options.tls || !options.server_name.empty() || !options.certificate.empty() ||
         !options.authorities.empty();
}

bool MaySendTokens(const UpstreamOptions& options) {
  return UsesTls(options) || options.token_without_tls || IsLoopbackTarget(options.address);
}

class GrpcFeed final : public FeedCall {
 public:
  explicit GrpcFeed(const std::shared_ptr<grpc::Channel>& channel) : stub_(channel) {}

  grpc::ClientContext& context() { return context_; }

  bool Read(v1::PlayResponse& response) override { return call_->Read(&response); }
  bool Write(const v1::PlayRequest& request) override {
    if (!call_) call_ = stub_.Play(&context_);
    return call_->Write(request);
  }
  void Cancel() override { context_.TryCancel(); }
  absl::Status Finish() override {
    for (v1::PlayResponse unread; Read(unread);) {
    }
    return FromGrpc(call_->Finish());
  }

 private:
  v1::LeewardService::Stub stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::PlayRequest, v1::PlayResponse>> call_;
};

class GrpcUpstream final : public Upstream {
 public:
  GrpcUpstream(UpstreamOptions options, std::shared_ptr<grpc::ChannelCredentials> credentials)
      : options_(std::move(options)), credentials_(std::move(credentials)), channel_(Connect()) {}

  ~GrpcUpstream() override {
    std::unique_lock lock(mutex_);
    const auto calls = calls_;
    lock.unlock();
    for (const auto& context : calls) context->TryCancel();
    lock.lock();
    call_ended_.wait(lock, [this] { return calls_.empty(); });
  }

  std::string token() const override {
    const std::lock_guard lock(mutex_);
    return token_;
  }

  absl::Status ReloadToken() override {
    if (options_.token_file.empty()) return absl::OkStatus();
    LW_ASSIGN_OR_RETURN(std::string token,
                        ReadFlagFile("--upstream-token-file", options_.token_file));
    absl::StripAsciiWhitespace(&token);
    if (token.empty() || token.size() > kLongestTokenBytes ||
        !std::ranges::all_of(token, absl::ascii_isgraph)) {
      return Invalid("--upstream-token-file %s must hold one JWT, of up to %d bytes",
                     options_.token_file.string(), kLongestTokenBytes);
    }
    const std::lock_guard lock(mutex_);
    token_ = std::move(token);
    return absl::OkStatus();
  }

  absl::Status AboutOwnToken(const absl::Status& end) const override {
    if (!absl::IsUnauthenticated(end) && !absl::IsPermissionDenied(end)) return end;
    return absl::UnavailableError(
        options_.token_file.empty()
            ? "the server has keys; give the relay --keys and --upstream-token-file"
            : absl::StrCat("the server refuses the relay's --upstream-token-file: ",
                           end.message()));
  }

  std::unique_ptr<FeedCall> OpenFeed(const std::string& world) const override {
    auto feed = std::make_unique<GrpcFeed>(Connect());
    const std::string own = token();
    AddMetadata(own.empty() ? "" : "Bearer " + own, world, feed->context());
    return feed;
  }

  void Call(const Request& how, const Message& request, Message& response, Done done) override {
    const auto context = std::make_shared<grpc::ClientContext>();
    AddMetadata(how.authorization, how.route, *context);
    context->AddMetadata(kRelaysHeader, absl::StrCat(how.relays + 1));
    if (how.patience_s > 0) {
      context->set_deadline(std::chrono::system_clock::now() +
                            std::chrono::milliseconds(std::llround(1000 * how.patience_s)));
    }
    {
      const std::lock_guard lock(mutex_);
      calls_.insert(context);
    }
    const auto cancel = std::make_shared<std::stop_callback<std::function<void()>>>(
        how.cancelled, [context] { context->TryCancel(); });
    grpc::TemplatedGenericStub<Message, Message>(channel_).UnaryCall(
        context.get(), absl::StrCat("/", v1::LeewardService::service_full_name(), "/", how.method),
        {}, &request, &response,
        [this, context, cancel, patience_s = how.patience_s,
         done = std::move(done)](const grpc::Status& end) {
          done(Explain(FromGrpc(end), patience_s));
          const std::lock_guard lock(mutex_);
          calls_.erase(context);
          call_ended_.notify_all();
        });
  }

 private:
  std::shared_ptr<grpc::Channel> Connect() const {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 5'000);
    // A server that has restarted is found again at once, at whatever address its name now has.
    arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
    arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 300);
    arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
    arguments.SetMaxReceiveMessageSize(-1);
    if (!options_.server_name.empty()) arguments.SetSslTargetNameOverride(options_.server_name);
    return grpc::CreateCustomChannel(options_.address, credentials_, arguments);
  }

  void AddMetadata(const std::string& authorization, const std::string& route,
                   grpc::ClientContext& context) const {
    // A relay with no token of its own has not been refused, and yet its clients may send theirs.
    for (const auto& [key, value] :
         {std::pair<const char*, std::string>("authorization",
                                              MaySendTokens(options_) ? authorization : ""),
          {kWorldHeader, route},
          {kGuardedHeader, options_.token_file.empty() ? "" : "1"}}) {
      if (!value.empty() && FitsAHeader(value)) context.AddMetadata(key, value);
    }
  }

  // A client would take gRPC's own words for a failure of its connection to the relay.
  absl::Status Explain(const absl::Status& status, double patience_s) const {
    if (absl::IsDeadlineExceeded(status) && patience_s > 0) {
      return absl::UnavailableError(absl::StrFormat(
          "the relay's server has not answered in %g s; retry shortly", patience_s));
    }
    if (!absl::IsUnavailable(status) || channel_->GetState(false) == GRPC_CHANNEL_READY)
      return status;
    return absl::UnavailableError(
        absl::StrCat("the relay cannot reach its server; retry shortly (", status.message(), ")"));
  }

  const UpstreamOptions options_;
  const std::shared_ptr<grpc::ChannelCredentials> credentials_;
  const std::shared_ptr<grpc::Channel> channel_;

  mutable std::mutex mutex_;
  std::condition_variable call_ended_;
  std::string token_;
  std::set<std::shared_ptr<grpc::ClientContext>> calls_;
};

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> CredentialsFor(
    const UpstreamOptions& options) {
  LW_ASSIGN_OR_RETURN(const TlsTexts tls,
                      ReadTls({options.certificate, options.key, options.authorities},
                              {"--upstream-cert", "--upstream-key", "--upstream-ca"}));
  if (!UsesTls(options)) return grpc::InsecureChannelCredentials();
  return grpc::SslCredentials({.pem_root_certs = tls.authorities,
                               .pem_private_key = tls.key,
                               .pem_cert_chain = tls.certificate});
}

}  // namespace

absl::StatusOr<std::unique_ptr<Upstream>> Upstream::Open(const UpstreamOptions& options) {
  if (!options.token_file.empty() && !MaySendTokens(options)) {
    return Invalid(
        "--upstream %s is beyond loopback, where tokens with no TLS can be read on their way; "
        "give --upstream-tls, or --upstream-token-without-tls to allow that",
        options.address);
  }
  LW_ASSIGN_OR_RETURN(auto credentials, CredentialsFor(options));
  auto upstream = std::make_unique<GrpcUpstream>(options, std::move(credentials));
  LW_RETURN_IF_ERROR(upstream->ReloadToken());
  return upstream;
}

}  // namespace leeward
