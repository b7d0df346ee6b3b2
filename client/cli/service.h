// The server's unary calls, each with a deadline and an error that a person can act on.
#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "client/cli/commands.h"
#include "client/net/client.h"
#include "leeward/v1/service.pb.h"

namespace grpc {
class Channel;
}

namespace leeward::cli {

class Service {
 public:
  explicit Service(const CommonOptions& common);
  void set_world(const std::string& world) { world_ = world; }

  absl::StatusOr<v1::ListWorldsResponse> ListWorlds() const;
  absl::StatusOr<v1::DescribeWorldResponse> Describe(const std::string& world) const;
  absl::StatusOr<v1::DescribeWorldResponse> Describe() const { return Describe(world_); }
  // It has a result for each command.
  absl::StatusOr<v1::ApplyCommandsResponse> Apply(const std::string& owner,
                                                  v1::CommandBatch batch) const;
  absl::StatusOr<v1::GetGeometryResponse> Geometry(const std::string& hash,
                                                   const std::string& since = "") const;
  absl::StatusOr<v1::CreateWorldResponse> Create(const v1::CreateWorldRequest& request) const;
  absl::StatusOr<v1::UpdateWorldResponse> Update(const v1::UpdateWorldRequest& request) const;
  absl::Status Delete(const std::string& world) const;
  absl::StatusOr<v1::CheckpointWorldResponse> Checkpoint() const;
  absl::StatusOr<v1::GetCapacityResponse> Capacity() const;
  // Splits the points into as many calls as the server's limit needs. The time is the last one's.
  absl::StatusOr<v1::SampleResponse> Sample(std::span<const Vec3d> points_m,
                                            bool above_ground) const;
  // The ocean's waves are all of one time, unless the calls take many seconds.
  absl::StatusOr<v1::SampleResponse> SampleWater(std::span<const Vec3d> points_m) const;
  // One call, as it is but for the world.
  absl::StatusOr<v1::SampleResponse> Report(v1::SampleRequest request) const;
  absl::StatusOr<v1::SampleResponse> SampleCells(std::span<const uint32_t> cells) const;
  // The ids of a graph's cells, from their names or ids.
  absl::StatusOr<std::vector<uint32_t>> FindCells(std::span<const std::string> cells) const;

 private:
  template <class Item, class Add>
  absl::StatusOr<v1::SampleResponse> SampleAll(std::span<const Item> items, const Add& add) const;
  template <class Response, class Method, class Request>
  absl::StatusOr<Response> Call(Method method, const Request& request) const;

  std::string address_, world_, token_;
  bool tls_;
  absl::Status may_call_;
  std::vector<std::shared_ptr<grpc::Channel>> channels_;  // One for each address.
  // The last that answered. Copies share it.
  std::shared_ptr<std::atomic<size_t>> first_ = std::make_shared<std::atomic<size_t>>();
};

absl::StatusOr<ClientOptions> ClientOptionsOf(const CommonOptions& common);

// Checks the world, and finds its wind.
absl::StatusOr<v1::LayerInfo> WindLayerOf(const v1::WorldInfo& world);
// The same, for a command that cannot work on a graph.
absl::StatusOr<v1::LayerInfo> TerrainWindOf(const v1::WorldInfo& world, const char* command);
// The size of a checked layer's cells at the ground.
double GroundCellM(const v1::LayerInfo& layer);
// Zero if there is no such state.
Vec3d AmbientWind(const v1::DescribeWorldResponse& world);

}  // namespace leeward::cli
