#include "server/rpc/entry.h"

#include <absl/strings/str_join.h>

#include "kernels/status.h"
#include "server/world/asset_folder.h"

namespace leeward {
namespace {

std::vector<std::string> NamesFor(const Registry& registry, const Caller& caller) {
  std::vector<std::string> names;
  for (const auto& world : registry.List()) {
    if (caller.Covers(world->info().name())) names.push_back(world->info().name());
  }
  return names;
}

}  // namespace

absl::StatusOr<std::shared_ptr<World>> FindWorld(const Registry& registry, const Caller& caller,
                                                 const std::string& name) {
  if (!name.empty()) {
    LW_RETURN_IF_ERROR(caller.MayUse(name));
    absl::StatusOr<std::shared_ptr<World>> world = registry.Find(name);
    if (!absl::IsNotFound(world.status())) return world;
    const std::vector<std::string> names = NamesFor(registry, caller);
    if (names.empty()) return world;
    return absl::NotFoundError(absl::StrFormat("%s; name one of: %s", world.status().message(),
                                               absl::StrJoin(names, ", ")));
  }
  const std::vector<std::string> names = NamesFor(registry, caller);
  if (names.size() == 1) return registry.Find(names.front());
  if (!names.empty())
    return Invalid("the server has several worlds; name one of: %s", absl::StrJoin(names, ", "));
  return caller.has_token() ? NoWorldForToken()
                            : absl::NotFoundError("the server has no world; create one");
}

absl::Status NoWorldForToken() {
  return absl::PermissionDeniedError(
      "none of the token's worlds runs on this server; get one for a world that does");
}

Sender SenderFor(const Caller& caller, std::string owner, const Limits& limits,
                 const RoleLimits& roles) {
  const int factor = caller.LimitFactor(roles);
  Sender sender{std::move(owner), limits.max_emitters_per_owner * factor,
                limits.max_command_rate * factor, caller.role < Role::kAuthority};
  if (!sender.player) return sender;
  sender.max_speed_mps = roles.max_player_speed_mps;
  sender.max_size_m = roles.max_player_size_m;
  return sender;
}

void SubmitAs(const Caller& caller, const std::string& owner, const Limits& limits,
              const RoleLimits& roles, const std::filesystem::path& assets_folder, World& world,
              v1::CommandBatch batch, CommandQueue::Done done) {
  absl::Status allowed = caller.MaySend(batch, roles);
  if (allowed.ok()) allowed = LoadMeshes(assets_folder, batch);
  if (!allowed.ok()) {
    world.commands().CountDenied(batch.commands_size());
    return done(allowed);
  }
  world.commands().Submit(SenderFor(caller, owner, limits, roles), std::move(batch),
                          CommandQueue::Clock::now(), std::move(done));
}

}  // namespace leeward
