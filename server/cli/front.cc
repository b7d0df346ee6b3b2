#include "server/cli/front.h"

#include <sched.h>
#include <sys/resource.h>

#include <csignal>
#include <iostream>

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include "kernels/status.h"
#include "server/cli/console.h"
#include "server/world/memory.h"

namespace leeward {
namespace {

constexpr double kKeyPeriodS = 2;

// Each client takes a descriptor, and the usual soft limit is 1,024.
void AllowManyConnections(int clients) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  if (files.rlim_max > static_cast<rlim_t>(clients)) return;
  spdlog::warn("this process may open only {} files, too few for {} clients; raise `ulimit -Hn`",
               files.rlim_max, clients);
}

// Each frame's write wakes one of gRPC's threads. On busy cores that would interrupt the stream
// thread once for every client; under this policy they wait their turn, and take many at once.
// Later threads inherit it.
void BatchWakeUps() {
  const sched_param none{};
  if (sched_getscheduler(0) == SCHED_OTHER) sched_setscheduler(0, SCHED_BATCH, &none);
}

absl::Status CheckExposure(const Address& listen, const FrontOptions& options) {
  if (listen.IsLoopback()) return absl::OkStatus();
  if (options.keys.empty() && !options.insecure) {
    return Invalid(
        "--listen %s is beyond loopback, where anyone could delete its worlds; give --keys, or "
        "--insecure to allow that",
        options.rpc.listen);
  }
  if (options.keys.empty()) {
    spdlog::warn("anyone who reaches {} may do anything, since there are no --keys",
                 options.rpc.listen);
  } else if (options.rpc.tls.certificate.empty()) {
    spdlog::warn("tokens can be read on their way to {}, since there is no --tls-cert",
                 options.rpc.listen);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Front>> Front::Open(const FrontOptions& options, int max_clients) {
  HoldStopSignals();
  ReturnLargeBlocksWhenFreed();
  BatchWakeUps();
  // A write then fails, and does not end the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::unique_ptr<Front> front(new Front(options));
  LW_ASSIGN_OR_RETURN(front->listen_, ParseAddress("--listen", options.rpc.listen));
  if (options.metrics != "off") {
    LW_ASSIGN_OR_RETURN(front->http_, ParseAddress("--metrics", options.metrics));
  }
  LW_RETURN_IF_ERROR(CheckExposure(front->listen_, options));
  LW_ASSIGN_OR_RETURN(front->gate_, Gate::Open(options.keys, options.roles));
  AllowManyConnections(max_clients);
  return front;
}

absl::Status Front::Listen(Host& host, MetricsServer::Scraper scrape) {
  LW_ASSIGN_OR_RETURN(rpc_, RpcServer::Start(options_.rpc, host, *gate_));
  if (!http_) return absl::OkStatus();
  LW_ASSIGN_OR_RETURN(metrics_,
                      MetricsServer::Start(options_.metrics, host, *rpc_, std::move(scrape)));
  return absl::OkStatus();
}

void Front::Announce(const char* verb, const std::vector<std::string>& worlds, bool json) {
  rpc_->UpdateHealth();
  const std::string listen = listen_.WithPort(rpc_->port());
  const std::string metrics = http_ ? http_->WithPort(metrics_->port()) : "";
  if (json) {
    nlohmann::json line = {{"listen", listen}, {"worlds", worlds}};
    if (http_) line["metrics"] = metrics;
    std::cout << line.dump() + "\n";
  } else {
    std::cout << verb << " on " << listen << '\n';
    if (http_) std::cout << "Metrics at http://" << metrics << "/metrics\n";
  }
  std::cout.flush();
  announced_ = true;
}

void Front::Tend() {
  rpc_->UpdateHealth();
  if (SecondsSince(keys_read_) < kKeyPeriodS) return;
  gate_->Reload();
  keys_read_ = std::chrono::steady_clock::now();
}

absl::Status Front::Close() {
  if (!rpc_) return absl::OkStatus();
  absl::Status saved = rpc_->Shutdown();
  if (announced_ || StopRequested())
    spdlog::info("stopped, with {} live streams", rpc_->stats().live_streams);
  metrics_.reset();
  rpc_.reset();
  return saved;
}

absl::Status Probe(const std::string& metrics, bool live) {
  LW_ASSIGN_OR_RETURN(const Address address, ParseAddress("--metrics", metrics));
  const std::string host = address.bare_host();
  // It may be given the address that the server listens on.
  return ProbeHttp(host == "0.0.0.0" ? "127.0.0.1"
                   : host == "::"    ? "::1"
                                     : host,
                   address.port, live ? "/livez" : "/readyz");
}

}  // namespace leeward
