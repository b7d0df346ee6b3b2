// The gRPC server: LeewardService, health and reflection.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include <absl/status/statusor.h>

#include "server/access/gate.h"
#include "server/rpc/host.h"
#include "server/rpc/tls.h"

namespace leeward {

struct RpcOptions {
  // HOST:PORT. Port 0 takes a free one.
  std::string listen = "127.0.0.1:50051";
  TlsFiles tls;
};

struct RpcStats {
  // Play calls that gRPC has not yet let go of, whether or not they have joined.
  int64_t live_streams = 0;
  // The calls that have ended, by their method and status.
  std::map<std::pair<std::string, absl::StatusCode>, int64_t> calls;
};

class RpcServer {
 public:
  // The host must last until Shutdown, and the gate must outlive the server.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(const RpcOptions& options, Host& host,
                                                          Gate& gate);
  virtual ~RpcServer() = default;

  // Tells gRPC's health service what the host says now.
  virtual void UpdateHealth() = 0;
  // Closes the host, and returns its result once every call has ended. Streams that are stalled
  // in a write get a second, and are then cancelled.
  virtual absl::Status Shutdown() = 0;

  virtual int port() const = 0;
  // Safe on any thread.
  virtual RpcStats stats() const = 0;
};

}  // namespace leeward
