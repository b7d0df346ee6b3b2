// A world's layers and its tick, with no clock and no thread.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "server/assets/terrain.h"
#include "server/layers/together.h"
#include "server/world/snapshot.h"
#include "server/world/time_shares.h"

namespace leeward {

// What loading and baking make of a description.
struct WorldParts {
  // As it was loaded: the scene has it as it now is. A stand-in with no hash, if the wind is a
  // graph.
  std::shared_ptr<const Terrain> terrain;
  std::shared_ptr<Scene> scene = std::make_shared<Scene>();
  Layers layers;
  // As KeysFor in the table of layers.
  std::function<std::string(const v1::Command&)> keys_for = [](const v1::Command&) { return ""; };
  std::string device;
  std::vector<std::string> warnings;
  // Not 0 if the layers have been restored.
  uint64_t first_tick = 0;
  // An error once the GPU that they run on is lost to the whole process. Safe on any thread.
  std::function<absl::Status()> gpu_health = absl::OkStatus;
};

double TickHz(const v1::World& world);

// Checks all of a description but its terrain and layers.
absl::Status CheckWorld(const v1::World& description);

inline int CountSamples(const v1::SampleRequest& request) {
  return request.points_m_size() + request.cells_size();
}

// One thread at a time, except as noted.
class Simulation {
 public:
  // The description must have passed CheckWorld. The first tick is at the world time `time_s`. It
  // takes a first snapshot.
  Simulation(v1::World description, WorldParts parts, double time_s);

  // Goes on to a later tick. The layers share the time left to the deadline. The last goes first,
  // so it reads the earlier ones as they were, and the wind gets all that is left. One that is no
  // longer finite goes back to the snapshot. `resting` is as a Deadline has it.
  absl::Status Advance(uint64_t tick, std::chrono::steady_clock::time_point deadline,
                       bool resting = false);
  // The same, as stopped_at() and choices() once said. If those are empty, no layer lags.
  absl::Status Repeat(uint64_t tick, std::span<const uint32_t> stopped_at,
                      std::span<const uint32_t> choices = {});
  // One tick in lockstep.
  absl::Status Step() { return Repeat(tick_ + 1, {}); }
  // Each layer's Deadline::passed_at in the last tick.
  const std::vector<uint32_t>& stopped_at() const { return stopped_at_; }
  const std::vector<uint32_t>& choices() const { return choices_.made; }
  bool busy() const;

  // Overwrites the one snapshot, which other threads may read until the next call.
  void TakeSnapshot();
  const Snapshot& snapshot() const { return snapshot_; }
  // An error if a layer's device has failed, so that what it has given is not to be trusted.
  absl::Status CheckDevices() const;
  // An error if the snapshot came from a device that has failed, and so must not be stored. It is
  // safe wherever reading the snapshot is.
  absl::Status CheckSnapshot() const;

  absl::Status Sample(const v1::SampleRequest& request, v1::SampleResponse& response);
  std::vector<v1::LayerState> Report() const;

  uint64_t tick() const { return tick_; }
  double elapsed_s() const { return tick_ * info_.tick_s(); }
  // These three are constant, as the world started, and safe on any thread.
  const v1::World& description() const { return description_; }
  const v1::WorldInfo& info() const { return info_; }
  const WorldParts& parts() const { return parts_; }
  // These two are as it now is, and also safe.
  v1::World DescriptionNow() const;
  v1::WorldInfo InfoNow() const;
  v1::TerrainInfo Describe(const Terrain& terrain) const;

 private:
  Tick Begin(uint64_t tick);
  absl::Status AdvanceLayer(size_t index, const Tick& tick, Deadline deadline);

  const v1::World description_;
  const WorldParts parts_;
  const v1::WorldInfo info_;
  const Fields fields_{parts_.layers};
  uint64_t tick_;
  std::vector<uint32_t> stopped_at_;
  Choices choices_;
  TimeShares shares_{parts_.layers};
  Snapshot snapshot_;
  absl::Status snapshot_failure_;
  // For each layer, whether it has already gone back to this snapshot.
  std::vector<bool> went_back_;
};

}  // namespace leeward
