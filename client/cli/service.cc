#include "client/cli/service.h"

#include <cmath>

#include <grpcpp/channel.h>

#include "client/cache/frame_check.h"
#include "client/net/channel.h"
#include "kernels/codec/surface_codec.h"
#include "kernels/status.h"
#include "leeward/v1/service.grpc.pb.h"

namespace leeward::cli {
namespace {

using Stub = v1::LeewardService::Stub;

constexpr std::chrono::seconds kDeadline{30}, kBakeDeadline{3600}, kConnectPatience{2};
constexpr size_t kPointsPerCall = 4096;

template <class Request>
std::string WorldOf(const Request& request, const std::string& otherwise) {
  if constexpr (requires { request.from_world(); }) {
    return request.from_world().empty() ? request.world().name() : request.from_world();
  } else if constexpr (requires { request.world().name(); }) {
    return request.world().name();
  } else if constexpr (requires { request.world(); }) {
    return request.world();
  } else {
    return otherwise;
  }
}

// A hung server, or a lost machine, neither takes a connection nor refuses it.
bool Hangs(grpc::Channel& channel) {
  const auto deadline = std::chrono::system_clock::now() + kConnectPatience;
  for (auto state = channel.GetState(true);
       state == GRPC_CHANNEL_IDLE || state == GRPC_CHANNEL_CONNECTING;
       state = channel.GetState(true)) {
    if (!channel.WaitForStateChange(state, deadline)) return true;
  }
  return false;
}

absl::Status MaySendToken(const CommonOptions& common) {
  if (common.token.empty() || common.tls || common.token_without_tls) return absl::OkStatus();
  return CheckTokenStaysHere(common.server, "give --tls, or --token-without-tls to allow that");
}

}  // namespace

Service::Service(const CommonOptions& common)
    : address_(common.server),
      world_(common.world),
      token_(common.token),
      tls_(common.tls.has_value()),
      may_call_(MaySendToken(common)) {
  for (const std::string& address : SplitAddresses(common.server))
    channels_.push_back(OpenChannel(address, common.tls, ChannelUse::kCalls));
}

template <class Response, class Method, class Request>
absl::StatusOr<Response> Service::Call(Method method, const Request& request) const {
  LW_RETURN_IF_ERROR(may_call_);
  Response response;
  grpc::Status status;
  bool reached = false;
  for (size_t tried = 0, first = *first_; tried < channels_.size(); ++tried) {
    const size_t index = (first + tried) % channels_.size();
    const std::shared_ptr<grpc::Channel>& channel = channels_[index];
    if (tried + 1 < channels_.size() && Hangs(*channel)) continue;
    grpc::ClientContext context;
    context.set_deadline(
        std::chrono::system_clock::now() +
        (std::is_same_v<Request, v1::UpdateWorldRequest> ? kBakeDeadline : kDeadline));
    AddToken(token_, context);
    AddRoute(WorldOf(request, world_), context);
    Stub stub(channel);
    const grpc::Status end = (stub.*method)(&context, request, &response);
    if (end.ok()) {
      *first_ = index;
      return response;
    }
    // A relay's own words say more than a failure to connect to the next.
    const bool ready = channel->GetState(false) == GRPC_CHANNEL_READY;
    if (ready || !reached) status = end;
    reached |= ready;
    if (ready && end.error_code() != grpc::StatusCode::UNAVAILABLE) break;
  }
  const CallFailure failure = Explain(status, tls_);
  std::string message(failure.status.message());
  if (absl::IsUnauthenticated(failure.status) && token_.empty()) {
    message += " (set --token or LEEWARD_TOKEN)";
  } else if (failure.hung_up || failure.handshake_failed) {
    message = absl::StrFormat("at %s, %s; --help lists the --tls options", address_, message);
  } else if (!reached) {
    message = absl::StrFormat(
        "no server answers at %s; start `leeward-server serve`, or give its "
        "address with --server (%s)",
        address_, message);
  }
  return absl::Status(failure.status.code(), message);
}

absl::StatusOr<v1::ListWorldsResponse> Service::ListWorlds() const {
  return Call<v1::ListWorldsResponse>(&Stub::ListWorlds, v1::ListWorldsRequest());
}

absl::StatusOr<v1::DescribeWorldResponse> Service::Describe(const std::string& world) const {
  v1::DescribeWorldRequest request;
  request.set_world(world);
  return Call<v1::DescribeWorldResponse>(&Stub::DescribeWorld, request);
}

absl::StatusOr<v1::ApplyCommandsResponse> Service::Apply(const std::string& owner,
                                                         v1::CommandBatch batch) const {
  v1::ApplyCommandsRequest request;
  request.set_world(world_);
  request.set_owner(owner);
  *request.mutable_batch() = std::move(batch);
  LW_ASSIGN_OR_RETURN(auto response,
                      Call<v1::ApplyCommandsResponse>(&Stub::ApplyCommands, request));
  if (response.results_size() != request.batch().commands_size())
    return absl::DataLossError("the server gave no result");
  return response;
}

absl::StatusOr<v1::GetGeometryResponse> Service::Geometry(const std::string& hash,
                                                          const std::string& since) const {
  v1::GetGeometryRequest request;
  request.set_hash(hash);
  request.set_since(since);
  return Call<v1::GetGeometryResponse>(&Stub::GetGeometry, request);
}

absl::StatusOr<v1::CreateWorldResponse> Service::Create(
    const v1::CreateWorldRequest& request) const {
  return Call<v1::CreateWorldResponse>(&Stub::CreateWorld, request);
}

absl::StatusOr<v1::UpdateWorldResponse> Service::Update(
    const v1::UpdateWorldRequest& request) const {
  return Call<v1::UpdateWorldResponse>(&Stub::UpdateWorld, request);
}

absl::Status Service::Delete(const std::string& world) const {
  v1::DeleteWorldRequest request;
  request.set_world(world);
  return Call<v1::DeleteWorldResponse>(&Stub::DeleteWorld, request).status();
}

absl::StatusOr<v1::CheckpointWorldResponse> Service::Checkpoint() const {
  v1::CheckpointWorldRequest request;
  request.set_world(world_);
  return Call<v1::CheckpointWorldResponse>(&Stub::CheckpointWorld, request);
}

absl::StatusOr<v1::GetCapacityResponse> Service::Capacity() const {
  return Call<v1::GetCapacityResponse>(&Stub::GetCapacity, v1::GetCapacityRequest());
}

template <class Item, class Add>
absl::StatusOr<v1::SampleResponse> Service::SampleAll(std::span<const Item> items,
                                                      const Add& add) const {
  constexpr double kOldestWavesS = 5;
  v1::SampleResponse all;
  std::optional<double> waves_s;
  for (size_t batch = kPointsPerCall; !items.empty();) {
    batch = std::min(batch, items.size());
    v1::SampleRequest request;
    request.set_world(world_);
    for (const Item& item : items.first(batch)) add(item, request);
    if (request.water_only() && !all.samples().empty()) {
      if (!waves_s || all.time_s() - *waves_s > kOldestWavesS) waves_s = all.time_s();
      request.set_time_s(*waves_s);
    }
    const auto response = Call<v1::SampleResponse>(&Stub::Sample, request);
    if (absl::IsResourceExhausted(response.status()) && batch > 1) {
      batch /= 2;
      continue;
    }
    if (!response.ok()) return response.status();
    if (response->samples_size() != static_cast<int>(batch)) {
      return absl::DataLossError("the server gave the wrong number of samples");
    }
    all.MergeFrom(*response);
    items = items.subspan(batch);
  }
  return all;
}

absl::StatusOr<v1::SampleResponse> Service::Sample(std::span<const Vec3d> points_m,
                                                   bool above_ground) const {
  return SampleAll(points_m, [=](const Vec3d& point_m, v1::SampleRequest& request) {
    request.set_above_ground(above_ground);
    SetVector(point_m, request.add_points_m());
  });
}

absl::StatusOr<v1::SampleResponse> Service::SampleWater(std::span<const Vec3d> points_m) const {
  return SampleAll(points_m, [](const Vec3d& point_m, v1::SampleRequest& request) {
    request.set_water_only(true);
    SetVector(point_m, request.add_points_m());
  });
}

absl::StatusOr<v1::SampleResponse> Service::Report(v1::SampleRequest request) const {
  request.set_world(world_);
  return Call<v1::SampleResponse>(&Stub::Sample, request);
}

absl::StatusOr<v1::SampleResponse> Service::SampleCells(std::span<const uint32_t> cells) const {
  return SampleAll(cells,
                   [](uint32_t cell, v1::SampleRequest& request) { request.add_cells(cell); });
}

absl::StatusOr<std::vector<uint32_t>> Service::FindCells(std::span<const std::string> cells) const {
  LW_ASSIGN_OR_RETURN(const auto world, Describe());
  LW_RETURN_IF_ERROR(CheckWorld(world.info()));
  const CellNames names = NamesOfCells(world.info());
  std::vector<uint32_t> ids;
  for (const std::string& cell : cells) {
    LW_ASSIGN_OR_RETURN(ids.emplace_back(), names.FindNameOrId(cell));
  }
  return ids;
}

absl::StatusOr<ClientOptions> ClientOptionsOf(const CommonOptions& common) {
  LW_RETURN_IF_ERROR(MaySendToken(common));
  return ClientOptions{.address = common.server,
                       .world = common.world,
                       .token = common.token,
                       .tls = common.tls,
                       .token_without_tls = common.token_without_tls};
}

absl::StatusOr<v1::LayerInfo> WindLayerOf(const v1::WorldInfo& world) {
  LW_RETURN_IF_ERROR(CheckWorld(world));
  for (const v1::LayerInfo& layer : world.layers()) {
    if (layer.has_wind()) return layer;
  }
  return Invalid("world '%s' has no wind; choose another with --world", world.name());
}

absl::StatusOr<v1::LayerInfo> TerrainWindOf(const v1::WorldInfo& world, const char* command) {
  LW_ASSIGN_OR_RETURN(v1::LayerInfo layer, WindLayerOf(world));
  if (layer.tiles().graph_cells() == 0) return layer;
  return Invalid("%s needs a terrain, and world '%s' is a graph; use sample or watch with --cell",
                 command, world.name());
}

double GroundCellM(const v1::LayerInfo& layer) {
  if (IsWater(layer)) return layer.tiles().cell_m() * kTileSide / kSurfaceSpan;
  return std::ldexp(layer.tiles().cell_m(), static_cast<int>(layer.tiles().ground_level()));
}

Vec3d AmbientWind(const v1::DescribeWorldResponse& world) {
  for (const v1::LayerState& layer : world.layers()) {
    if (layer.has_wind()) return ToVector(layer.wind().ambient_mps());
  }
  return {};
}

}  // namespace leeward::cli
