#include "server/rpc/unary_calls.h"

#include <algorithm>
#include <utility>

#include <spdlog/spdlog.h>

#include "kernels/status.h"
#include "server/layers/table.h"
#include "server/rpc/entry.h"
#include "server/rpc/geometry.h"
#include "server/world/asset_folder.h"

namespace leeward {
namespace {

// Null if the world does not have, and has not lately had, the geometry with that hash.
std::shared_ptr<const Terrain> TerrainOf(const World& world, const std::string& hash) {
  const std::shared_ptr<Ground>& ground = world.parts().scene->ground;
  std::shared_ptr<const Terrain> terrain =
      ground != nullptr ? ground->Find(hash) : world.parts().terrain;
  return terrain != nullptr && world.simulation().Describe(*terrain).hash() == hash ? terrain
                                                                                    : nullptr;
}

absl::Status Succeed(const Call& call) {
  call.done(absl::OkStatus());
  return absl::OkStatus();
}

}  // namespace

UnaryCalls::UnaryCalls(Registry& registry, const RoleLimits& roles, const CoreMeter& cores,
                       std::filesystem::path assets_folder)
    : registry_(registry), roles_(roles), cores_(cores), assets_folder_(std::move(assets_folder)) {}

absl::Status UnaryCalls::Handle(const v1::ListWorldsRequest& /*request*/,
                                v1::ListWorldsResponse& response, const Call& call) {
  // In this order, a bake that ends meanwhile is never missed.
  std::vector<v1::Bake> bakes = registry_.Bakes();
  for (const auto& world : registry_.List()) {
    std::erase_if(bakes,
                  [&](const v1::Bake& bake) { return bake.world() == world->info().name(); });
    if (call.caller.Covers(world->info().name()))
      *response.add_worlds() = world->simulation().InfoNow();
  }
  for (const v1::Bake& bake : bakes) {
    if (call.caller.Covers(bake.world())) *response.add_bakes() = bake;
  }
  const bool sees_all = call.caller.role == Role::kAdmin ||
                        (call.caller.role == Role::kAuthority && call.caller.Covers("*"));
  if (response.worlds().empty() && response.bakes().empty() && !sees_all) return NoWorldForToken();
  return Succeed(call);
}

absl::Status UnaryCalls::Handle(const v1::DescribeWorldRequest& request,
                                v1::DescribeWorldResponse& response, const Call& call) {
  LW_ASSIGN_OR_RETURN(const auto world, FindWorld(registry_, call.caller, request.world()));
  LW_RETURN_IF_ERROR(world->health());
  const TickStats stats = world->stats();
  *response.mutable_info() = world->simulation().InfoNow();
  *response.mutable_description() = world->simulation().DescriptionNow();
  response.set_tick(stats.tick);
  response.mutable_layers()->Add(stats.states.begin(), stats.states.end());
  response.set_clients(world->streamer().stats().players);
  response.set_realtime_factor(stats.realtime_factor);
  response.set_cores(stats.busy_share);
  for (const LayerStats& layer : stats.layers) {
    response.set_own_memory_bytes(response.own_memory_bytes() + layer.host_bytes);
    response.set_own_gpu_memory_bytes(response.own_gpu_memory_bytes() + layer.gpu_bytes);
  }
  return Succeed(call);
}

absl::StatusOr<WorldOrder> UnaryCalls::ReadOrder(const v1::CreateWorldRequest& request,
                                                 const Caller& caller) const {
  LW_RETURN_IF_ERROR(caller.MayAs(Role::kAdmin, "create a world"));
  LW_RETURN_IF_ERROR(caller.MayUse(request.world().name()));
  WorldOrder order{.description = request.world(), .unattended = request.background()};
  if (request.from_world().empty()) {
    LW_RETURN_IF_ERROR(ConfineToFolder(assets_folder_, order.description));
    return order;
  }
  LW_ASSIGN_OR_RETURN(const auto source, FindWorld(registry_, caller, request.from_world()));
  LW_ASSIGN_OR_RETURN(order.description,
                      DescribeMatch(source->simulation().DescriptionNow(), request.world()));
  const std::shared_ptr<Ground>& ground = source->parts().scene->ground;
  order.terrain = ground != nullptr ? ground->described() : source->parts().terrain;
  return order;
}

absl::Status UnaryCalls::Handle(const v1::CreateWorldRequest& request,
                                v1::CreateWorldResponse& response, const Call& call) {
  LW_ASSIGN_OR_RETURN(WorldOrder order, ReadOrder(request, call.caller));
  LW_RETURN_IF_ERROR(registry_.Reserve(std::move(order)));
  const std::string name = request.world().name();
  if (request.background()) {
    RunInBackground([this, name] {
      const auto world = registry_.Create(name, [](const std::string&, double) { return true; });
      if (!world.ok())
        spdlog::warn("world {}: it did not start: {}", name, std::string(world.status().message()));
    });
    return Succeed(call);
  }
  RunInBackground([this, name, &response, call] {
    const auto world = registry_.Create(
        name, [&](const std::string&, double) { return !call.cancelled.stop_requested(); });
    if (world.ok()) {
      *response.mutable_info() = (*world)->info();
      for (const std::string& warning : (*world)->parts().warnings) response.add_warnings(warning);
    }
    call.done(world.status());
  });
  return absl::OkStatus();
}

absl::Status UnaryCalls::Handle(const v1::UpdateWorldRequest& request,
                                v1::UpdateWorldResponse& response, const Call& call) {
  LW_RETURN_IF_ERROR(call.caller.MayAs(Role::kAdmin, "update a world"));
  LW_ASSIGN_OR_RETURN(const auto world, FindWorld(registry_, call.caller, request.world().name()));
  v1::World description = request.world();
  description.set_name(world->info().name());
  LW_RETURN_IF_ERROR(ConfineToFolder(assets_folder_, description));
  RunInBackground([this, description = std::move(description), &response, call] {
    const auto updated = registry_.Update(
        description, [&](const std::string&, double) { return !call.cancelled.stop_requested(); });
    if (updated.ok()) response = *updated;
    call.done(updated.status());
  });
  return absl::OkStatus();
}

absl::Status UnaryCalls::Handle(const v1::DeleteWorldRequest& request,
                                v1::DeleteWorldResponse& /*response*/, const Call& call) {
  LW_RETURN_IF_ERROR(call.caller.MayAs(Role::kAdmin, "delete a world"));
  std::string name = request.world();
  if (name.empty()) {
    LW_ASSIGN_OR_RETURN(const auto only, FindWorld(registry_, call.caller, name));
    name = only->info().name();
  }
  LW_RETURN_IF_ERROR(call.caller.MayUse(name));
  RunInBackground([this, name, call] { call.done(registry_.Delete(name, "on request")); });
  return absl::OkStatus();
}

absl::Status UnaryCalls::Handle(const v1::CheckpointWorldRequest& request,
                                v1::CheckpointWorldResponse& response, const Call& call) {
  LW_RETURN_IF_ERROR(call.caller.MayAs(Role::kAuthority, "checkpoint a world"));
  LW_ASSIGN_OR_RETURN(const auto world, FindWorld(registry_, call.caller, request.world()));
  world->Checkpoint([&response, call](const absl::StatusOr<v1::CheckpointWorldResponse>& written) {
    if (written.ok()) response = *written;
    call.done(written.status());
  });
  return absl::OkStatus();
}

absl::Status UnaryCalls::Handle(const v1::GetCapacityRequest& /*request*/,
                                v1::GetCapacityResponse& response, const Call& call) {
  LW_RETURN_IF_ERROR(call.caller.MayAs(Role::kAdmin, "get the capacity"));
  response.set_draining(registry_.phase() == Registry::Phase::kDraining);
  response.set_worlds_left(response.draining() ? 0 : registry_.worlds_left());
  response.set_clients_left(
      std::max<int64_t>(registry_.limits().max_clients - call.live_streams, 0));
  const Footprint left = registry_.memory().left();
  response.set_memory_bytes_left(left.host_bytes);
  response.set_gpu_memory_bytes_left(left.gpu_bytes);
  response.set_cores_left(cores_.cores_left());
  return Succeed(call);
}

absl::Status UnaryCalls::Handle(const v1::ApplyCommandsRequest& request,
                                v1::ApplyCommandsResponse& response, const Call& call) {
  LW_ASSIGN_OR_RETURN(const auto world, FindWorld(registry_, call.caller, request.world()));
  const absl::StatusOr<std::string> owner = call.caller.OwnerFor(request.owner());
  if (!owner.ok()) {
    world->commands().CountDenied(request.batch().commands_size());
    return owner.status();
  }
  SubmitAs(call.caller, *owner, registry_.limits(), roles_, assets_folder_, *world, request.batch(),
           [&response, call](const CommandQueue::Results& results) {
             if (results.ok()) {
               response.mutable_results()->Add(results->begin(), results->end());
             }
             call.done(results.status());
           });
  return absl::OkStatus();
}

absl::Status UnaryCalls::Handle(const v1::SampleRequest& request, v1::SampleResponse& response,
                                const Call& call) {
  LW_ASSIGN_OR_RETURN(const auto world, FindWorld(registry_, call.caller, request.world()));
  const Caller& caller = call.caller;
  const SampleCaller who =
      caller.has_token()
          ? SampleCaller{caller.subject, roles_.max_sample_rate * caller.LimitFactor(roles_),
                         caller.role < Role::kAuthority}
          : SampleCaller{call.peer};
  world->Sample(request, response, call.done, who);
  return absl::OkStatus();
}

absl::Status UnaryCalls::Handle(const v1::GetGeometryRequest& request,
                                v1::GetGeometryResponse& response, const Call& call) {
  const uint32_t max_side = request.max_side() == 0 ? kLongestRasterSide : request.max_side();
  if (max_side < 2 || max_side > kLongestRasterSide) {
    return Invalid("max_side is %d, and must be from 2 to %d", max_side, kLongestRasterSide);
  }
  for (const auto& world : registry_.List()) {
    if (!world->info().has_terrain() || !call.caller.Covers(world->info().name())) continue;
    const std::shared_ptr<const Terrain> terrain = TerrainOf(*world, request.hash()),
                                         held = TerrainOf(*world, request.since());
    if (terrain == nullptr) continue;
    FillGeometry(*terrain, held.get(), world->parts().layers, static_cast<int>(max_side), response);
    return Succeed(call);
  }
  // A token that covers only some worlds learns nothing of the others.
  return {
      call.caller.Covers("*") ? absl::StatusCode::kNotFound : absl::StatusCode::kPermissionDenied,
      absl::StrFormat(
          "no world of yours has geometry with the hash \"%.80s\"; take it from a WorldInfo",
          request.hash())};
}

void UnaryCalls::RunInBackground(std::function<void()> job) {
  const std::lock_guard lock(mutex_);
  jobs_.remove_if([](const std::future<void>& other) {
    return other.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  jobs_.push_back(std::async(std::launch::async, std::move(job)));
}

}  // namespace leeward
