#include "client/viewer/host/http_server.h"

#include <civetweb.h>

#include <absl/strings/str_format.h>

#include "client/viewer/host/page.h"

namespace leeward::viewer {
namespace {

constexpr long long kLargestRequestBytes = 64 << 10;
constexpr std::string_view kFeedPath = "/feed/";
// A browser keeps up to six connections open, and each holds a thread.
constexpr char kThreads[] = "32";

int Send(mg_connection* connection, int code, const char* type, std::string_view head,
         std::string_view rest = {}) {
  mg_printf(
      connection,
      "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n"
      "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
      "Content-Security-Policy: default-src 'self'; img-src data:; frame-ancestors 'none'\r\n\r\n",
      code, mg_get_response_code_text(connection, code), type, head.size() + rest.size());
  if (std::string_view(mg_get_request_info(connection)->request_method) == "HEAD") return code;
  for (const std::string_view part : {head, rest}) mg_write(connection, part.data(), part.size());
  return code;
}

int Refuse(mg_connection* connection, int code, const std::string& reason) {
  return Send(connection, code, "text/plain; charset=utf-8", reason + "\n");
}

std::string Header(mg_connection* connection, const char* name) {
  const char* const value = mg_get_header(connection, name);
  return value != nullptr ? value : "";
}

// Any port will do, since a tunnel may have changed it.
bool IsLoopback(std::string_view host) {
  const size_t colon = host.rfind(':');
  if (colon != host.npos && host.find_first_not_of("0123456789", colon + 1) == host.npos)
    host = host.substr(0, colon);
  return host == "127.0.0.1" || host == "localhost" || host == "[::1]";
}

int SendFile(mg_connection* connection, std::string_view path) {
  const std::string_view name = path.size() <= 1 ? "index.html" : path.substr(1);
  const std::string_view content = PageFile(name);
  if (content.empty()) return Refuse(connection, 404, "there is no such page; the viewer is at /");
  return Send(connection, 200,
              name.ends_with(".js")    ? "text/javascript; charset=utf-8"
              : name.ends_with(".css") ? "text/css; charset=utf-8"
                                       : "text/html; charset=utf-8",
              content);
}

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(int port, Feeds feeds) {
  std::unique_ptr<HttpServer> server(new HttpServer(std::move(feeds)));
  mg_callbacks callbacks{};
  callbacks.begin_request = [](mg_connection* connection) {
    return static_cast<HttpServer*>(mg_get_request_info(connection)->user_data)->Answer(connection);
  };
  const std::string address = absl::StrFormat("127.0.0.1:%d", port);
  const char* options[] = {"listening_ports",
                           address.c_str(),
                           "num_threads",
                           kThreads,
                           "enable_keep_alive",
                           "yes",
                           "keep_alive_timeout_ms",
                           "2000",
                           "request_timeout_ms",
                           "30000",
                           "tcp_nodelay",
                           "1",
                           nullptr};
  server->context_ = mg_start(&callbacks, server.get(), options);
  if (server->context_ != nullptr) return server;
  return absl::UnavailableError(absl::StrFormat(
      "cannot listen on %s, which is in use or reserved; give --port another, or 0", address));
}

HttpServer::~HttpServer() {
  if (context_ != nullptr) mg_stop(context_);
}

int HttpServer::port() const {
  mg_server_port listening{};
  mg_get_server_ports(context_, 1, &listening);
  return listening.port;
}

int HttpServer::Answer(mg_connection* connection) const {
  const mg_request_info& request = *mg_get_request_info(connection);
  const std::string host = Header(connection, "Host");
  if (!IsLoopback(host))
    return Refuse(connection, 403, "the viewer answers only as 127.0.0.1 or localhost");
  const std::string_view path = request.local_uri != nullptr ? request.local_uri : "",
                         method = request.request_method;
  const bool feed = path.starts_with(kFeedPath);
  if (feed ? method != "POST" : method != "GET" && method != "HEAD")
    return Refuse(connection, 405, "GET the page, and POST to a feed");
  if (!feed) return SendFile(connection, path);
  if (Header(connection, "Origin") != "http://" + host)
    return Refuse(connection, 403, "the request's origin is not the viewer's own page");
  if (request.content_length < 0 || request.content_length > kLargestRequestBytes)
    return Refuse(connection, 413, "a request needs a Content-Length of at most 64 KiB");
  try {
    return AnswerFeed(connection, std::string(path.substr(kFeedPath.size())));
  } catch (const Json::exception& error) {
    return Refuse(connection, 400, error.what());
  } catch (const std::exception& error) {
    return Refuse(connection, 500, error.what());
  }
}

int HttpServer::AnswerFeed(mg_connection* connection, const std::string& name) const {
  constexpr int kDeepestJson = 32;
  std::string body(mg_get_request_info(connection)->content_length, '\0');
  if (!body.empty() && mg_read(connection, body.data(), body.size()) != std::ssize(body))
    return Refuse(connection, 400, "the request was cut short");
  const auto feed = feeds_.find(name);
  if (feed == feeds_.end()) return Refuse(connection, 404, "there is no such feed");
  // Copying and printing JSON recurse, so what lies deeper is dropped.
  const Json request =
      Json::parse(body, [](int depth, Json::parse_event_t, Json&) { return depth < kDeepestJson; });
  const absl::StatusOr<Reply> answer = feed->second(request);
  // A failure is an answer like any other. As an HTTP error, it would fill the browser's console.
  const Reply failure(Json{{"error", std::string(answer.status().message())}});
  const Reply& reply = answer.ok() ? *answer : failure;
  return Send(connection, 200, "application/octet-stream", reply.Head(), reply.arrays());
}

}  // namespace leeward::viewer
