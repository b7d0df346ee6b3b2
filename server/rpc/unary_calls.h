// What the unary calls do, apart from gRPC.
#pragma once

#include <filesystem>
#include <functional>
#include <future>
#include <list>
#include <mutex>

#include <absl/status/status.h>

#include "server/rpc/host.h"
#include "server/world/cores.h"
#include "server/world/registry.h"

namespace leeward {

// Safe on any thread. No call blocks: each either returns an error, or calls `done` once, at once
// or later and from any thread. Its messages must live until then.
class UnaryCalls {
 public:
  UnaryCalls(Registry& registry, const RoleLimits& roles, const CoreMeter& cores,
             std::filesystem::path assets_folder);

  absl::Status Handle(const v1::ListWorldsRequest& request, v1::ListWorldsResponse& response,
                      const Call& call);
  absl::Status Handle(const v1::DescribeWorldRequest& request, v1::DescribeWorldResponse& response,
                      const Call& call);
  absl::Status Handle(const v1::CreateWorldRequest& request, v1::CreateWorldResponse& response,
                      const Call& call);
  absl::Status Handle(const v1::UpdateWorldRequest& request, v1::UpdateWorldResponse& response,
                      const Call& call);
  absl::Status Handle(const v1::DeleteWorldRequest& request, v1::DeleteWorldResponse& response,
                      const Call& call);
  absl::Status Handle(const v1::CheckpointWorldRequest& request,
                      v1::CheckpointWorldResponse& response, const Call& call);
  absl::Status Handle(const v1::GetCapacityRequest& request, v1::GetCapacityResponse& response,
                      const Call& call);
  absl::Status Handle(const v1::ApplyCommandsRequest& request, v1::ApplyCommandsResponse& response,
                      const Call& call);
  absl::Status Handle(const v1::SampleRequest& request, v1::SampleResponse& response,
                      const Call& call);
  absl::Status Handle(const v1::GetGeometryRequest& request, v1::GetGeometryResponse& response,
                      const Call& call);

  const std::filesystem::path& assets_folder() const { return assets_folder_; }

 private:
  absl::StatusOr<WorldOrder> ReadOrder(const v1::CreateWorldRequest& request,
                                       const Caller& caller) const;
  void RunInBackground(std::function<void()> job);

  Registry& registry_;
  const RoleLimits roles_;
  const CoreMeter& cores_;
  const std::filesystem::path assets_folder_;
  std::mutex mutex_;
  // The destructor waits for them.
  std::list<std::future<void>> jobs_;
};

}  // namespace leeward
