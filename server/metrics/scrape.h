// The server's metrics. docs/monitoring.md lists them.
#pragma once

#include <optional>
#include <string>

#include "kernels/device/gpu.h"
#include "server/relay/relay.h"
#include "server/rpc/rpc_server.h"
#include "server/world/registry.h"

namespace leeward {

// In Prometheus's text format. It reads the worlds' own counters, so a deleted world leaves no
// series behind.
std::string ScrapeText(const Registry& registry, std::optional<GpuObstacle::Cause> gpu_fallback,
                       const RpcStats& rpc);
std::string ScrapeText(const Relay& relay, const RpcStats& rpc);

}  // namespace leeward
