#include "client/net/channel.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <grpc/support/log.h>
#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/version_info.h>

#include "kernels/loopback.h"
#include "kernels/status.h"

namespace leeward {
namespace {

// The server refuses pings that are under 20 s apart.
constexpr int kKeepaliveMs = 30'000, kKeepaliveTimeoutMs = 10'000;
// A second of the default budget. A frame that is being read may be larger.
constexpr int kStreamWindowBytes = 16 << 10;
constexpr int kLargestAnswerBytes = 64 << 20;

#if GRPC_CPP_VERSION_MAJOR == 1 && GRPC_CPP_VERSION_MINOR < 65
// A failed handshake is in the call's status, and need not fill a game's console at each try.
void LogAllButHandshakes(gpr_log_func_args* entry) {
  if (absl::StrContains(entry->file, "ssl_transport_security")) return;
  std::fprintf(stderr, "gRPC %s:%d: %s\n", entry->file, entry->line, entry->message);
}

void QuietenHandshakes() {
  static std::once_flag once;
  std::call_once(once, [] {
    if (std::getenv("GRPC_VERBOSITY") == nullptr) gpr_set_log_function(LogAllButHandshakes);
  });
}
#else
// Later versions have no such hook.
void QuietenHandshakes() {}
#endif

std::shared_ptr<grpc::ChannelCredentials> TlsCredentials(const TlsOptions& tls) {
  QuietenHandshakes();
  return grpc::SslCredentials(
      {.pem_root_certs = tls.ca, .pem_private_key = tls.key, .pem_cert_chain = tls.certificate});
}

// gRPC tells these apart only by their words.
constexpr std::pair<const char*, const char*> kHandshakeFailures[] = {
    {"certificate verify failed",
     "the server's certificate has expired or is not trusted; give the CA that signed it"},
    {"is not in peer certificate",
     "the server's certificate is for another name; use that one, or give it as the server name"},
    {"wrong version number", "the server does not use TLS; turn it off, or check the port"},
    {"Ssl handshake failed", "check the server's TLS settings, and the client's certificate"},
};

}  // namespace

std::vector<std::string> SplitAddresses(const std::string& addresses) {
  if (addresses.starts_with("ipv4:") || addresses.starts_with("ipv6:")) return {addresses};
  std::vector<std::string> list = absl::StrSplit(addresses, ',', absl::SkipWhitespace());
  for (std::string& address : list) absl::StripAsciiWhitespace(&address);
  return list.empty() ? std::vector{addresses} : list;
}

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address,
                                           const std::optional<TlsOptions>& tls, ChannelUse use) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveTimeoutMs);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // gRPC would also obey http_proxy, which is set for browsing and not for a game's traffic.
  // A proxy would take what is in clear off this machine.
  const bool proxied = std::getenv("grpc_proxy") != nullptr && (tls || !IsLoopbackTarget(address));
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, proxied ? 1 : 0);
  if (use == ChannelUse::kStream) {
    arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kStreamWindowBytes);
  } else {
    arguments.SetMaxReceiveMessageSize(kLargestAnswerBytes);
  }
  if (tls && !tls->server_name.empty()) arguments.SetSslTargetNameOverride(tls->server_name);
  return grpc::CreateCustomChannel(
      address, tls ? TlsCredentials(*tls) : grpc::InsecureChannelCredentials(), arguments);
}

absl::Status CheckTokenStaysHere(const std::string& addresses, const char* remedy) {
  for (const std::string& address : SplitAddresses(addresses)) {
    if (IsLoopbackTarget(address)) continue;
    return Invalid("%.80s is beyond loopback, where a token with no TLS can be read on its way; %s",
                   address, remedy);
  }
  return absl::OkStatus();
}

void AddToken(const std::string& token, grpc::ClientContext& context) {
  if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
}

void AddRoute(const std::string& world, grpc::ClientContext& context) {
  // No world has another name, and a header could not hold one.
  if (!world.empty() && std::ranges::all_of(world, absl::ascii_isgraph))
    context.AddMetadata("leeward-world", world);
}

CallFailure Explain(const grpc::Status& status, bool tls) {
  const std::string message = status.error_message();
  const absl::Status plain(static_cast<absl::StatusCode>(status.error_code()), message);
  if (!absl::IsUnavailable(plain) || !message.starts_with("failed to connect")) return {plain};
  const auto with = [&](const std::string& cause) {
    return absl::UnavailableError(absl::StrCat(cause, " (", message, ")"));
  };
  for (const auto& [words, cause] : kHandshakeFailures) {
    if (!absl::StrContains(message, words)) continue;
    return {.status = with(absl::StrCat("the TLS handshake failed: ", cause)),
            .handshake_failed = true};
  }
  // A server gives no reason when it dislikes a client's side of the handshake. One that is
  // stopping looks the same, as does a proxy with no server behind it.
  for (const char* words : {"Socket closed", "Connection reset", "Broken pipe"}) {
    if (!absl::StrContains(message, words)) continue;
    return {.status = with(
                tls ? "the server hung up at once; it may want a TLS client certificate that its "
                      "own CA signed"
                    : "the server hung up at once; if it uses TLS, turn that on"),
            .hung_up = true};
  }
  return {plain};
}

}  // namespace leeward
