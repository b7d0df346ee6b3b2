// The worlds of one server: those that bake, those that run, and those that wait on disk.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <semaphore>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "server/world/checkpoint_folder.h"
#include "server/world/limits.h"
#include "server/world/world.h"

namespace leeward {

// Loads and bakes a world. The context has the memory, the shared parts and the progress, and for a
// match the terrain.
using WorldLoader =
    std::function<absl::StatusOr<WorldParts>(const v1::World& description, LayerContext context)>;

struct StateOptions {
  // Null if nothing is kept. It must outlive the registry.
  StateFolder* folder = nullptr;
  double checkpoint_s = 60;
  int64_t max_log_bytes = 0;  // 0: no command log.
  int logs_kept = INT_MAX;
};

struct WorldOrder {
  v1::World description;
  bool from_file = false;
  // Whether to go on from its checkpoints. If not, any that have its name are set aside.
  bool resume = false;
  // Whether a failure stays listed, since no caller waits to hear of it.
  bool unattended = false;
  // Its source's, if it is a match.
  std::shared_ptr<const Terrain> terrain;
};

// Safe on any thread.
class Registry {
 public:
  enum class Phase { kStarting, kServing, kDraining };

  Registry(WorldLoader loader, const Limits& limits, const StateOptions& state = {});

  // Makes every check that needs no loading, and does not block. The name, and a place among the
  // worlds, are then held until Create is called with it.
  absl::Status Reserve(WorldOrder order);
  // Returns once the world runs. Bakes take turns, and so do matches.
  absl::StatusOr<std::shared_ptr<World>> Create(const std::string& name, const Progress& progress);

  // Gives the running world of that name this description, and keeps all that it can of its state.
  // After an error the world is as it was.
  absl::StatusOr<v1::UpdateWorldResponse> Update(v1::World description, const Progress& progress);

  // UNAVAILABLE while it bakes.
  absl::StatusOr<std::shared_ptr<World>> Find(const std::string& name) const;
  // These two are in the order of the names.
  std::vector<std::shared_ptr<World>> List() const;
  std::vector<v1::Bake> Bakes() const;
  // The worlds that have checkpoints, and could not be brought back from them.
  std::vector<std::string> Unresumed() const;
  void AddUnresumed(const std::string& name, const absl::Status& reason);

  // Stops a world with NOT_FOUND and `why`, and removes its checkpoints; or ends its bake. Returns
  // once the name is free.
  absl::Status Delete(const std::string& name, const std::string& why);
  // Deletes the worlds that have been idle too long, and forgets old failures.
  void Expire();
  // Checkpoints and stops every world, and fails later calls, all with the reason. An error means
  // that a checkpoint failed.
  absl::Status Close(const absl::Status& reason);

  // While it drains, it refuses new worlds.
  void set_phase(Phase phase);
  Phase phase() const { return phase_; }
  // An error if a world has stopped ticking, as one that has failed has.
  absl::Status Liveness() const;

  int worlds_left() const;
  const MemoryQuota& memory() const { return *memory_; }
  const Limits& limits() const { return limits_; }
  const StateOptions& state() const { return state_; }

 private:
  struct Entry {
    WorldOrder order;
    std::shared_ptr<World> world;  // Null until it runs.
    v1::Bake bake;
    std::chrono::steady_clock::time_point failure_time;
    bool deleting = false, updating = false;
    std::string stamp;  // Of the files that it was loaded from, but for its terrain's.

    bool failed() const { return bake.code() != 0; }
  };
  struct Loaded {
    WorldParts parts;
    double earliest_time_s = 0;
  };

  absl::StatusOr<std::shared_ptr<World>> Start(const WorldOrder& order, const Progress& progress);
  absl::StatusOr<Loaded> LoadAndResume(const WorldOrder& order, const Progress& progress);
  Keeping KeepingFor(const WorldOrder& order) const;
  // In registry_update.cc. The second is false if the change is more than an edit can make.
  absl::Status Rebuild(Entry& entry, const v1::World& description, LayerContext context,
                       std::vector<std::string>& warnings);
  bool TakeSolids(World& world, const std::shared_ptr<const Terrain>& terrain,
                  std::vector<std::string>& warnings) const;
  int WorldsLeftLocked() const;

  const WorldLoader loader_;
  const Limits limits_;
  const StateOptions state_;
  const std::shared_ptr<MemoryQuota> memory_;
  const std::shared_ptr<SharedParts> shared_ = std::make_shared<SharedParts>();
  std::binary_semaphore may_bake_{1}, may_start_match_{1};
  std::atomic<Phase> phase_ = Phase::kStarting;

  mutable std::mutex mutex_;
  std::condition_variable bake_ended_;
  std::map<std::string, Entry> entries_;
  std::chrono::steady_clock::time_point serving_since_;
  absl::Status closed_;
};

}  // namespace leeward
