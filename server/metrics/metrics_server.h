// The HTTP port: /metrics, /readyz and /livez.
#pragma once

#include <memory>
#include <string>

#include <absl/status/statusor.h>

#include "server/rpc/rpc_server.h"

struct mg_connection;
struct mg_context;

namespace leeward {

class MetricsServer {
 public:
  using Scraper = std::function<std::string(const RpcStats&)>;

  // Serves at HOST:PORT; port 0 takes a free one. The host and the service must outlive it.
  static absl::StatusOr<std::unique_ptr<MetricsServer>> Start(const std::string& address,
                                                              const Host& host,
                                                              const RpcServer& rpc, Scraper scrape);
  MetricsServer(const MetricsServer&) = delete;
  MetricsServer& operator=(const MetricsServer&) = delete;
  ~MetricsServer();

  int port() const;

 private:
  MetricsServer(const Host& host, const RpcServer& rpc, Scraper scrape)
      : host_(host), rpc_(rpc), scrape_(std::move(scrape)) {}
  int Answer(mg_connection* connection) const;

  const Host& host_;
  const RpcServer& rpc_;
  const Scraper scrape_;
  mg_context* context_ = nullptr;
};

// Asks a server's port for a path, and is OK if the answer is 200.
absl::Status ProbeHttp(const std::string& host, int port, const std::string& path);

}  // namespace leeward
