// What a server and a relay have in common: their ports, their keys and their process's settings.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/cli/address.h"
#include "server/cli/commands.h"
#include "server/metrics/metrics_server.h"

namespace leeward {

// Between two rounds of the main thread's chores.
inline constexpr std::chrono::milliseconds kChorePeriod{100};

class Front {
 public:
  // Checks the options, reads the keys, and sets the process up. Call it before any thread starts.
  static absl::StatusOr<std::unique_ptr<Front>> Open(const FrontOptions& options, int max_clients);

  // Opens the ports. Call Close before the host ends.
  absl::Status Listen(Host& host, MetricsServer::Scraper scrape);
  // Says where it listens, on standard output.
  void Announce(const char* verb, const std::vector<std::string>& worlds, bool json);
  // Keeps the health service and the keys up to date.
  void Tend();
  // Closes the host, and returns its result once every call has ended.
  absl::Status Close();

  Gate& gate() { return *gate_; }

 private:
  explicit Front(FrontOptions options) : options_(std::move(options)) {}

  const FrontOptions options_;
  Address listen_;
  std::optional<Address> http_;
  std::unique_ptr<Gate> gate_;
  std::unique_ptr<RpcServer> rpc_;
  std::unique_ptr<MetricsServer> metrics_;
  bool announced_ = false;
  std::chrono::steady_clock::time_point keys_read_ = std::chrono::steady_clock::now();
};

}  // namespace leeward
