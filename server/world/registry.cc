#include "server/world/registry.h"

#include <algorithm>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include "kernels/status.h"
#include "server/world/resume.h"
#include "server/world/update.h"

namespace leeward {
namespace {

constexpr char kStarting[] = "starting";
constexpr double kFailureListedS = 600;
// The time that clients get to reconnect, once calls are taken.
constexpr double kReconnectS = 5;
constexpr int64_t kMostFailures = 256;

absl::Status Cancelled() { return absl::CancelledError("the bake was cancelled"); }

absl::Status NoSuchWorld(const std::string& name) {
  return absl::NotFoundError(absl::StrFormat("there is no world \"%.80s\"", name));
}

// The clock is behind only if it has been set back. The world may then have shown any time up to
// its next checkpoint.
double EarliestTimeAfter(const store::v1::Checkpoint& saved) {
  return UnixTimeS() >= saved.time_s() ? saved.time_s() : saved.time_s() + saved.interval_s();
}

}  // namespace

Registry::Registry(WorldLoader loader, const Limits& limits, const StateOptions& state)
    : loader_(std::move(loader)),
      limits_(limits),
      state_(state),
      memory_(std::make_shared<MemoryQuota>(limits.max_memory_bytes, limits.max_gpu_memory_bytes)) {
}

absl::Status Registry::Reserve(WorldOrder order) {
  // Nested in a checkpoint or an order, they could pass the parser's limit on depth.
  order.description.DiscardUnknownFields();
  LW_RETURN_IF_ERROR(CheckWorld(order.description));
  const std::string name = order.description.name();
  const std::lock_guard lock(mutex_);
  LW_RETURN_IF_ERROR(closed_);
  if (phase_ == Phase::kDraining) {
    return absl::UnavailableError("the server is draining, and takes no new worlds; use another");
  }
  if (const auto old = entries_.find(name);
      old != entries_.end() && (!old->second.failed() || old->second.deleting)) {
    return absl::AlreadyExistsError(absl::StrFormat(
        "there is already a world named \"%s\"; choose another name, or delete it", name));
  }
  if (limits_.split && WorldsLeftLocked() == 0) {
    return absl::ResourceExhaustedError("a job of several ranks runs one world; start another job");
  }
  // A lower limit than before a restart should lose no world.
  if (WorldsLeftLocked() == 0 && (order.from_file || !order.resume)) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "the server is at its limit of %d worlds; delete one, or raise its --max-worlds",
        limits_.max_worlds));
  }
  Entry& entry = entries_[name] = {std::move(order)};
  entry.bake.set_world(name);
  entry.bake.set_stage("waiting");
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<World>> Registry::Create(const std::string& name,
                                                        const Progress& progress) {
  std::unique_lock lock(mutex_);
  // Nothing else removes an entry while it bakes.
  Entry& entry = entries_.at(name);
  lock.unlock();
  entry.stamp = StampOfFiles(entry.order.description, false);
  absl::StatusOr<std::shared_ptr<World>> world =
      Start(entry.order, [&](const std::string& stage, double fraction) {
        const bool wanted = progress(stage, fraction);
        const std::lock_guard progress_lock(mutex_);
        entry.bake.set_stage(stage);
        entry.bake.set_fraction(fraction);
        return wanted && closed_.ok() && !entry.deleting;
      });

  lock.lock();
  bake_ended_.notify_all();
  entry.order.terrain.reset();
  if (world.ok()) {
    entry.world = *world;
    return world;
  }
  entry.bake.set_code(static_cast<int>(world.status().code()));
  entry.bake.set_message(std::string(world.status().message()));
  entry.failure_time = std::chrono::steady_clock::now();
  const auto failures =
      std::ranges::count_if(entries_, [](const auto& other) { return other.second.failed(); });
  if (!entry.deleting && (!entry.order.unattended || failures > kMostFailures))
    entries_.erase(name);
  return closed_.ok() ? world.status() : closed_;
}

absl::StatusOr<std::shared_ptr<World>> Registry::Start(const WorldOrder& order,
                                                       const Progress& progress) {
  std::binary_semaphore& turn = order.terrain ? may_start_match_ : may_bake_;
  while (!turn.try_acquire_for(std::chrono::milliseconds(50))) {
    if (!progress("waiting", 0)) return Cancelled();
  }
  const absl::Cleanup release = [&] { turn.release(); };
  if (!progress("loading", 0)) return Cancelled();
  LW_ASSIGN_OR_RETURN(Loaded loaded, LoadAndResume(order, progress));
  if (!progress(kStarting, 1)) return Cancelled();

  const std::string& name = order.description.name();
  Keeping keeping = KeepingFor(order);
  if (keeping.folder && !order.resume) {
    LW_RETURN_IF_ERROR(
        keeping.folder->SetAsideAllAsUnused("it is new, and an earlier world had its name"));
  }
  spdlog::info("world {}: it runs on {}, from tick {}", name, loaded.parts.device,
               loaded.parts.first_tick);
  return std::make_shared<World>(order.description, std::move(loaded.parts), limits_,
                                 std::move(keeping), loaded.earliest_time_s);
}

Keeping Registry::KeepingFor(const WorldOrder& order) const {
  Keeping keeping{std::nullopt, state_.checkpoint_s, state_.max_log_bytes, order.from_file,
                  state_.logs_kept};
  if (state_.folder != nullptr) keeping.folder = state_.folder->Of(order.description.name());
  return keeping;
}

absl::StatusOr<Registry::Loaded> Registry::LoadAndResume(const WorldOrder& order,
                                                         const Progress& progress) {
  LayerContext context{
      .terrain = order.terrain, .memory = memory_, .shared = shared_, .progress = progress};
  while (true) {
    std::optional<Snapshot> saved;
    if (state_.folder != nullptr && order.resume) {
      const CheckpointFolder folder = state_.folder->Of(order.description.name());
      LW_ASSIGN_OR_RETURN(saved, limits_.split ? folder.OpenNewest() : folder.ReadNewest());
    }
    context.saved = saved ? &saved->header : nullptr;
    LW_ASSIGN_OR_RETURN(WorldParts parts, loader_(order.description, context));
    if (!saved) return Loaded{std::move(parts)};

    const absl::Status resumed = Resume(*saved, order.description, parts);
    if (resumed.ok()) return Loaded{std::move(parts), EarliestTimeAfter(saved->header)};
    // The checkpoint is not to blame for what a lost GPU made of it.
    LW_RETURN_IF_ERROR(parts.gpu_health());
    const CheckpointFolder folder = state_.folder->Of(order.description.name());
    const absl::Status set_aside = absl::IsFailedPrecondition(resumed)
                                       ? folder.SetAsideAllAsUnused(std::string(resumed.message()))
                                   : absl::IsDataLoss(resumed)
                                       ? folder.SetAsideNewestAsDamaged(resumed)
                                       : resumed;
    LW_RETURN_IF_ERROR(set_aside);
  }
}

absl::StatusOr<std::shared_ptr<World>> Registry::Find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  LW_RETURN_IF_ERROR(closed_);
  const auto found = entries_.find(name);
  if (found == entries_.end() || found->second.deleting) return NoSuchWorld(name);
  const Entry& entry = found->second;
  if (entry.world) return entry.world;
  if (entry.failed()) {
    return absl::NotFoundError(
        absl::StrFormat("world %s failed to start: %s", name, entry.bake.message()));
  }
  return absl::UnavailableError(absl::StrFormat("world %s is not ready (%s, %.0f%%); retry shortly",
                                                name, entry.bake.stage(),
                                                100 * entry.bake.fraction()));
}

std::vector<std::shared_ptr<World>> Registry::List() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<World>> worlds;
  for (const auto& [name, entry] : entries_) {
    if (entry.world && !entry.deleting) worlds.push_back(entry.world);
  }
  return worlds;
}

std::vector<v1::Bake> Registry::Bakes() const {
  const std::lock_guard lock(mutex_);
  std::vector<v1::Bake> bakes;
  for (const auto& [name, entry] : entries_) {
    if (!entry.world && !entry.deleting) bakes.push_back(entry.bake);
  }
  return bakes;
}

std::vector<std::string> Registry::Unresumed() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> names;
  for (const auto& [name, entry] : entries_) {
    if (entry.failed() && entry.order.resume) names.push_back(name);
  }
  return names;
}

void Registry::AddUnresumed(const std::string& name, const absl::Status& reason) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[name];
  entry.order.resume = true;
  entry.bake.set_world(name);
  entry.bake.set_code(static_cast<int>(reason.code()));
  entry.bake.set_message(std::string(reason.message()));
}

void Registry::set_phase(Phase phase) {
  const std::lock_guard lock(mutex_);
  if (phase == Phase::kServing) serving_since_ = std::chrono::steady_clock::now();
  phase_ = phase;
}

absl::Status Registry::Delete(const std::string& name, const std::string& why) {
  std::unique_lock lock(mutex_);
  LW_RETURN_IF_ERROR(closed_);
  const auto found = entries_.find(name);
  if (found == entries_.end() || found->second.deleting) return NoSuchWorld(name);
  Entry& entry = found->second;
  entry.deleting = true;
  bake_ended_.wait(lock, [&] { return (entry.world || entry.failed()) && !entry.updating; });
  std::shared_ptr<World> world = entry.world;
  lock.unlock();

  const std::string message = absl::StrFormat("world %s: it has been deleted, %s", name, why);
  if (world) world->Stop(absl::NotFoundError(message)).IgnoreError();
  // What a bake that never ran finds under its name is not its own.
  const bool kept = state_.folder != nullptr && (world || entry.order.resume);
  const absl::Status removed = kept ? state_.folder->Of(name).RemoveAll() : absl::OkStatus();
  spdlog::info("{}", message);

  lock.lock();
  entries_.erase(found);
  lock.unlock();
  return removed;
}

void Registry::Expire() {
  std::unique_lock lock(mutex_);
  // Nobody could use a world while the others were loading.
  const double usable_s = SecondsSince(serving_since_) - kReconnectS;
  lock.unlock();
  for (const std::shared_ptr<World>& world : List()) {
    const v1::World& description = world->description();
    const double idle_s = std::min(world->idle_s(), usable_s);
    if (!description.has_idle_expiry_s() || idle_s < description.idle_expiry_s()) continue;
    // One that hangs or has failed only seems idle, and keeps its checkpoints for a restart.
    if (SecondsSince(world->stats().last_tick_time) >
        2 * world->info().tick_s() + description.idle_expiry_s() / 2)
      continue;
    const absl::Status deleted =
        Delete(description.name(), absl::StrFormat("after %g s idle", description.idle_expiry_s()));
    if (absl::IsInternal(deleted))
      spdlog::error("world {}: {}", description.name(), std::string(deleted.message()));
  }
  lock.lock();
  std::erase_if(entries_, [](const auto& named) {
    const Entry& entry = named.second;
    // One that could not resume stays, so that it can be deleted.
    return entry.failed() && !entry.deleting && !entry.order.resume &&
           SecondsSince(entry.failure_time) > kFailureListedS;
  });
}

absl::Status Registry::Close(const absl::Status& reason) {
  {
    std::unique_lock lock(mutex_);
    closed_.Update(reason);
    // A bake that has heard of no cancellation is about to run, and must be stopped too.
    bake_ended_.wait(lock, [&] {
      return std::ranges::none_of(entries_, [](const auto& named) {
        const Entry& entry = named.second;
        return entry.updating ||
               (!entry.world && !entry.failed() && entry.bake.stage() == kStarting);
      });
    });
  }
  const std::vector<std::shared_ptr<World>> worlds = List();
  for (const auto& world : worlds) world->BeginStop(reason, true);
  absl::Status saved;
  for (const auto& world : worlds) saved.Update(world->Stop(reason));
  return saved;
}

absl::Status Registry::Liveness() const {
  const std::lock_guard lock(mutex_);
  for (const auto& [name, entry] : entries_) {
    if (!entry.world || entry.updating) continue;
    const double age_s = SecondsSince(entry.world->stats().last_tick_time);
    if (age_s > limits_.max_tick_age_s) {
      return absl::InternalError(absl::StrFormat("a world has not ticked for %.0f s", age_s));
    }
  }
  return absl::OkStatus();
}

int Registry::worlds_left() const {
  const std::lock_guard lock(mutex_);
  return WorldsLeftLocked();
}

int Registry::WorldsLeftLocked() const {
  const auto held =
      std::ranges::count_if(entries_, [](const auto& named) { return !named.second.failed(); });
  return std::max(limits_.max_worlds - static_cast<int>(held), 0);
}

}  // namespace leeward
