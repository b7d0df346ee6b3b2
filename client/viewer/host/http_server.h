// Serves the page and its feeds, on loopback and to that page alone.
#pragma once

#include <memory>

#include "client/viewer/host/reply.h"

struct mg_connection;
struct mg_context;

namespace leeward::viewer {

// The host acts with its user's token, so another site must not reach it through the user's
// browser. A request must name loopback as its host, which stops DNS rebinding. A feed takes only a
// POST whose origin is that host.
class HttpServer {
 public:
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(int port, Feeds feeds);
  ~HttpServer();

  int port() const;

 private:
  explicit HttpServer(Feeds feeds) : feeds_(std::move(feeds)) {}
  int Answer(mg_connection* connection) const;
  int AnswerFeed(mg_connection* connection, const std::string& name) const;

  const Feeds feeds_;
  mg_context* context_ = nullptr;
};

}  // namespace leeward::viewer
