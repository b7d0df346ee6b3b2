#include "server/metrics/metrics_server.h"

#include <civetweb.h>

#include <array>

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>

namespace leeward {
namespace {

constexpr int kPatienceMs = 5000;
// A connection that sends nothing holds a thread for this long, and a health check may be waiting.
constexpr char kRequestPatienceMs[] = "500";

int Reply(mg_connection* connection, int code, const std::string& body) {
  mg_printf(connection,
            "HTTP/1.1 %d %s\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
            "Content-Length: %zu\r\nConnection: close\r\n\r\n",
            code, mg_get_response_code_text(connection, code), body.size());
  if (std::string_view(mg_get_request_info(connection)->request_method) != "HEAD")
    mg_write(connection, body.data(), body.size());
  return code;
}

int Reply(mg_connection* connection, const absl::Status& health) {
  return health.ok() ? Reply(connection, 200, "ok\n")
                     : Reply(connection, 503, std::string(health.message()) + "\n");
}

}  // namespace

absl::StatusOr<std::unique_ptr<MetricsServer>> MetricsServer::Start(const std::string& address,
                                                                    const Host& host,
                                                                    const RpcServer& rpc,
                                                                    Scraper scrape) {
  std::unique_ptr<MetricsServer> server(new MetricsServer(host, rpc, std::move(scrape)));
  mg_callbacks callbacks{};
  callbacks.begin_request = [](mg_connection* connection) {
    return static_cast<MetricsServer*>(mg_get_request_info(connection)->user_data)
        ->Answer(connection);
  };
  const char* options[] = {"listening_ports",    address.c_str(),    "num_threads", "16",
                           "request_timeout_ms", kRequestPatienceMs, nullptr};
  server->context_ = mg_start(&callbacks, server.get(), options);
  if (server->context_ != nullptr) return server;
  return absl::UnavailableError(absl::StrFormat(
      "cannot serve metrics on %s: the port is in use, or the address is not this machine's; "
      "give --metrics another, or off",
      address));
}

MetricsServer::~MetricsServer() {
  if (context_ != nullptr) mg_stop(context_);
}

int MetricsServer::port() const {
  mg_server_port first{};
  mg_get_server_ports(context_, 1, &first);
  return first.port;
}

int MetricsServer::Answer(mg_connection* connection) const {
  const char* uri = mg_get_request_info(connection)->local_uri;
  const std::string_view path = uri != nullptr ? uri : "";
  if (path == "/metrics") return Reply(connection, 200, scrape_(rpc_.stats()));
  if (path == "/readyz") return Reply(connection, host_.Readiness());
  if (path == "/livez") return Reply(connection, host_.Liveness());
  return Reply(connection, 404, "there are /metrics, /readyz and /livez\n");
}

absl::Status ProbeHttp(const std::string& host, int port, const std::string& path) {
  const std::string url = absl::StrFormat("%s:%d%s", host, port, path);
  std::array<char, 256> text{};
  const std::unique_ptr<mg_connection, decltype(&mg_close_connection)> connection(
      mg_connect_client(host.c_str(), port, 0, text.data(), text.size()), mg_close_connection);
  if (connection) mg_printf(connection.get(), "GET %s HTTP/1.0\r\n\r\n", path.c_str());
  if (!connection || mg_get_response(connection.get(), text.data(), text.size(), kPatienceMs) < 0) {
    return absl::UnavailableError(
        absl::StrFormat("no answer from %s; is a server running with that --metrics?", url));
  }
  if (mg_get_response_info(connection.get())->status_code == 200) return absl::OkStatus();
  const int bytes = std::max(mg_read(connection.get(), text.data(), text.size()), 0);
  return absl::UnavailableError(absl::StrFormat(
      "%s: %s", url, absl::StripAsciiWhitespace(absl::string_view(text.data(), bytes))));
}

}  // namespace leeward
