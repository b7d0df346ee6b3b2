// A running world takes a new description.
#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include "kernels/status.h"
#include "server/assets/terrain_change.h"
#include "server/world/registry.h"
#include "server/world/resume.h"
#include "server/world/update.h"

namespace leeward {

absl::StatusOr<v1::UpdateWorldResponse> Registry::Update(v1::World description,
                                                         const Progress& progress) {
  description.DiscardUnknownFields();
  LW_RETURN_IF_ERROR(CheckWorld(description));
  const std::string name = description.name();
  if (limits_.split)
    return absl::FailedPreconditionError(
        "a job of several ranks takes a new description only as it starts; restart it");
  while (!may_bake_.try_acquire_for(std::chrono::milliseconds(50))) {
    if (!progress("waiting", 0)) return absl::CancelledError("the update was cancelled");
  }
  const absl::Cleanup release = [this] { may_bake_.release(); };
  LW_ASSIGN_OR_RETURN(const std::shared_ptr<World> world, Find(name));
  std::unique_lock lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end() || found->second.deleting || found->second.world != world ||
      !closed_.ok())
    return absl::UnavailableError("the world is stopping; retry shortly");
  Entry& entry = found->second;
  entry.updating = true;
  lock.unlock();
  const absl::Cleanup finish = [&] {
    const std::lock_guard last(mutex_);
    entry.updating = false;
    bake_ended_.notify_all();
  };

  const std::string stamp = StampOfFiles(description, false);
  LayerContext context{.memory = memory_,
                       .shared = shared_,
                       .progress =
                           [&](const std::string& stage, double fraction) {
                             const bool wanted = progress(stage, fraction);
                             const std::lock_guard own(mutex_);
                             return wanted && closed_.ok() && !entry.deleting;
                           },
                       .ground_only = true};
  LW_ASSIGN_OR_RETURN(const WorldParts ground, loader_(description, context));
  std::vector<std::string> warnings = ground.warnings;
  const bool is_small =
      stamp == entry.stamp && DifferOnlyInSolids(world->description(), description);
  if (!is_small || !TakeSolids(*world, ground.terrain, warnings)) {
    context.terrain = ground.terrain;
    context.ground_only = false;
    LW_RETURN_IF_ERROR(Rebuild(entry, description, context, warnings));
  }
  entry.stamp = stamp;
  spdlog::info("world {}: it has taken its new description", name);
  v1::UpdateWorldResponse response;
  *response.mutable_info() = entry.world->simulation().InfoNow();
  response.mutable_warnings()->Add(warnings.begin(), warnings.end());
  return response;
}

// A command log could not replay it, so with one the world starts another.
bool Registry::TakeSolids(World& world, const std::shared_ptr<const Terrain>& terrain,
                          std::vector<std::string>& warnings) const {
  const std::shared_ptr<Ground>& ground = world.parts().scene->ground;
  if (ground == nullptr || terrain == ground->described()) return true;
  if (state_.max_log_bytes > 0 || !HaveSameGround(*terrain, *ground->described())) return false;
  std::vector<std::string> notes;
  const auto taken = std::make_shared<std::promise<absl::Status>>();
  world.commands().Replace(WithEditsOn(terrain, memory_, notes),
                           [taken](const absl::Status& status) { taken->set_value(status); });
  if (!taken->get_future().get().ok()) return false;
  for (const std::string& note : notes)
    spdlog::warn("world {}: {}", world.info().name(), warnings.emplace_back(note));
  const auto written = std::make_shared<std::promise<void>>();
  world.Checkpoint([written](const auto&) { written->set_value(); });
  written->get_future().wait();
  return true;
}

// The old world runs on while the new one bakes, and stops only once that has its state.
absl::Status Registry::Rebuild(Entry& entry, const v1::World& description, LayerContext context,
                               std::vector<std::string>& warnings) {
  const std::shared_ptr<World> old = entry.world;
  store::v1::Checkpoint header;
  *header.mutable_description() = old->simulation().DescriptionNow();
  header.set_scene("");
  context.saved = &header;
  LW_ASSIGN_OR_RETURN(WorldParts parts, loader_(description, context));
  if (!context.progress("starting", 1)) return absl::CancelledError("the update was cancelled");
  double time_s = 0;
  const absl::Status moved = absl::UnavailableError(absl::StrFormat(
      "world %s: it has taken a new description; connect again", description.name()));
  LW_RETURN_IF_ERROR(old->HandOver(
      [&](const Snapshot& snapshot) {
        time_s = snapshot.header.time_s();
        return Resume(snapshot, description, parts);
      },
      moved));
  old->Stop(moved).IgnoreError();
  std::ranges::copy(parts.warnings, std::back_inserter(warnings));
  auto world = std::make_shared<World>(description, std::move(parts), limits_,
                                       KeepingFor(entry.order), time_s);
  const std::lock_guard lock(mutex_);
  entry.world = std::move(world);
  return absl::OkStatus();
}

}  // namespace leeward
