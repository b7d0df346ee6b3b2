// A Play call, as gRPC runs it; and what it shares with the other calls.
#pragma once

#include <atomic>
#include <mutex>

#include <grpcpp/grpcpp.h>

#include "server/rpc/rpc_server.h"

namespace leeward {

using Context = grpc::CallbackServerContext;
using PlayReactor = grpc::ServerBidiReactor<v1::PlayRequest, v1::PlayResponse>;

// A status travels in a header, which clients accept only up to 8 KiB.
inline constexpr size_t kLongestStatusMessage = 2000;

inline grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, kLongestStatusMessage))};
}

// Safe on any thread.
class Counters {
 public:
  Counters() {
    const auto* service = v1::PlayRequest::descriptor()->file()->service(0);
    for (int i = 0; i < service->method_count(); ++i)
      calls_[{service->method(i)->name(), absl::StatusCode::kOk}] = 0;
  }

  void Count(const char* method, const absl::Status& status) {
    const std::lock_guard lock(mutex_);
    ++calls_[{method, status.code()}];
  }
  RpcStats stats() const {
    const std::lock_guard lock(mutex_);
    return {live_streams, calls_};
  }

  std::atomic<int64_t> live_streams = 0;

 private:
  mutable std::mutex mutex_;
  decltype(RpcStats::calls) calls_;
};

// It has been counted as live. If it was not admitted, it only reports that error.
PlayReactor* StartPlayStream(Context& context, Host& host, Gate& gate, Counters& counters,
                             const absl::StatusOr<Call>& call);

}  // namespace leeward
