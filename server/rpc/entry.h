// What calls and streams share: a caller's way to a world, and its limits there.
#pragma once

#include <memory>
#include <string>

#include "server/access/gate.h"
#include "server/world/registry.h"

namespace leeward {

// An empty name finds the only world that the caller may use. Errors tell of no others.
absl::StatusOr<std::shared_ptr<World>> FindWorld(const Registry& registry, const Caller& caller,
                                                 const std::string& name);

// For a caller whose token covers none of the server's worlds.
absl::Status NoWorldForToken();

Sender SenderFor(const Caller& caller, std::string owner, const Limits& limits,
                 const RoleLimits& roles);

// Queues the batch, if the caller may send it.
void SubmitAs(const Caller& caller, const std::string& owner, const Limits& limits,
              const RoleLimits& roles, const std::filesystem::path& assets_folder, World& world,
              v1::CommandBatch batch, CommandQueue::Done done);

}  // namespace leeward
