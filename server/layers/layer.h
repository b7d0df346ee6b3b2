// The interface between a world and each of its solvers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "kernels/ranks/ranks.h"
#include "leeward/v1/service.pb.h"
#include "server/layers/common/deadline.h"
#include "server/layers/common/resources.h"
#include "server/layers/ground.h"
#include "server/layers/saving/layer_snapshot.h"
#include "server/layers/tick.h"
#include "server/scene/edit.h"
#include "server/stream/tile_source.h"

namespace leeward {

class Device;
namespace store::v1 {
class Checkpoint;
}

// The account of what a layer conserves: initial + injected - drained = current.
struct LayerLedger {
  double initial = 0;
  double injected = 0;
  double drained = 0;
  double current = 0;
};

// A number that only one kind of layer has.
struct LayerFigure {
  const char* key;     // In a report.
  const char* metric;  // It is a counter if this ends in _total.
  const char* help;
  double value = 0;
};

// Of one of a layer's things that each have a clock, such as a volume.
struct PartStats {
  std::string name;
  double busy_s = 0, skipped_s = 0;  // In all: the time that its steps took, and that it gave up.

  void Add(const PartStats& other) {
    busy_s += other.busy_s;
    skipped_s += other.skipped_s;
  }
};

struct LayerStats {
  int64_t steps = 0;
  int64_t updates = 0;   // Of cells or particles, in all those steps.
  double step_s = 0;     // The length of the last one.
  double lag_s = 0;      // How far it is behind now.
  double skipped_s = 0;  // World time that it gave up in all, having fallen too far behind.
  int64_t resets = 0;    // Times that its state was not finite, and was replaced.
  // The memory that it holds alone, its snapshot included, and what it shares with other worlds.
  int64_t host_bytes = 0;
  int64_t gpu_bytes = 0;
  int64_t shared_bytes = 0;
  int64_t lasting = 0;  // Emitters and the like.
  int64_t particles = 0;
  int64_t awake_cells = 0;  // Of a layer whose cells come and go.
  bool crowded = false;     // It wants more of those than it may have.
  int64_t solver_iterations = 0, unconverged_solves = 0;
  int64_t ranks = 1, halo_cells = 0;  // With several, the halo, memory and phases are rank 0's.
  std::map<std::string, double> phase_seconds;
  std::vector<LayerFigure> figures;
  std::vector<PartStats> parts;
  // The error of any of its devices. From then on, what it saves is not its state.
  absl::Status failure;

  // 0 if it has none of that key.
  double figure(std::string_view key) const {
    const auto found = std::ranges::find(figures, key, &LayerFigure::key);
    return found != figures.end() ? found->value : 0;
  }
  // A layer that is over a second behind gives the rest up. Returns how much that is.
  double NoteLag(double behind_s) {
    const double given_up_s = std::max(behind_s - 1, 0.0);
    skipped_s += given_up_s;
    lag_s = behind_s > 1e-6 ? behind_s - given_up_s : 0;
    return given_up_s;
  }
};

// What a layer has made off the tick, for a command.
struct Prepared {
  virtual ~Prepared() = default;
};

// A layer's part of one batch. It checks and prices what is to go into the scene, and holds back
// any change to the layer itself.
class LayerEdit {
 public:
  virtual ~LayerEdit() = default;
  // `notice` may be set, to what was clamped for one, until the end of Commit.
  virtual absl::Status Add(const v1::Command& command, std::string& notice) = 0;
  // Cannot fail.
  virtual void Commit() {}

  std::unique_ptr<Prepared> prepared;  // For the command in hand. It may be null.
};

// Times are seconds since the world's tick 0. Unless noted, only the world's thread calls a layer.
class Layer {
 public:
  // For any thread. It gives null if it fails.
  using Job = std::function<std::unique_ptr<Prepared>()>;

  virtual ~Layer() = default;

  // Safe on any thread. Fills all but the index.
  virtual void Describe(v1::LayerInfo& info) const = 0;
  virtual TileSource& tiles() = 0;
  // Safe on any thread. What it adds to the world's static geometry, and a hash of that or "".
  virtual void AddGeometry(v1::GetGeometryResponse& /*response*/) const {}
  virtual std::string geometry_hash() const { return {}; }
  // Gives the world time of tick 0 and the time between frames, after any Restore and before all
  // that follows.
  virtual void SetClock(double /*start_time_s*/, double /*frame_s*/) {}
  // With SetClock. The fields outlive the layer's use.
  virtual void SetFields(const Fields& /*fields*/) {}
  // Its claim on a tick's time, against the other layers'.
  virtual double weight() const { return 1; }
  // Whether it gets only the time that wind and water leave.
  virtual bool yields() const { return false; }
  // Whether it has a step under way off the tick, for which Save or an edit would wait.
  virtual bool busy() const { return false; }

  // For a batch with commands that it handles. The result must be committed or dropped before any
  // other call.
  virtual std::unique_ptr<LayerEdit> Edit(SceneEdit& scene) = 0;
  // The part of a command that is too slow for a tick, or null. The layer goes on meanwhile.
  virtual Job Prepare(const v1::Command& /*command*/) { return nullptr; }
  virtual GroundWork FollowGround() { return {}; }
  // Adds what it would cost to feel the body.
  virtual void Price(const RigidBody& /*body*/, Costs& /*costs*/) const {}
  // For a layer whose steps may be longer than a tick.
  virtual void NoteFelt(FeltTicks& /*felt*/) const {}

  // As Fields has them. A device's failure shows in the next Advance.
  virtual bool is_wind() const { return false; }
  virtual void FillWind(std::span<const Vec3d> /*points_m*/, double /*time_s*/,
                        std::span<WindPoint> /*winds*/) {}
  virtual double water_cell_m(WaterParts /*part*/) const { return 0; }
  virtual void AddWater(std::span<const Vec3d> /*points_m*/, WaterParts /*parts*/,
                        double /*time_s*/, std::span<WaterPoint> /*waters*/) {}

  // Does the work of one tick. A step longer than a tick is spread over
  // ticks. At the deadline the layer stops and lags. The results depend only on the commands, their
  // ticks and the deadline's answers. An error, such as a lack of memory, stops the world. Only the
  // loss of the GPU stops the server.
  virtual absl::Status Advance(const Tick& tick, Deadline& deadline) = 0;

  // False if Advance has met a state that is not finite. Recover must then be the next call.
  virtual bool sound() const = 0;
  // Takes the fields of its own earlier snapshot, and keeps its clock and what commands have made.
  // With none, it resets the part that is at fault, and drops what clients have made there.
  virtual void Recover(const LayerSnapshot* last_good) = 0;
  // If so it always gets the snapshot, and itself knows which parts have gone back to that before.
  virtual bool recovers_in_parts() const { return false; }

  // This is on the tick: it only copies, and reuses the snapshot's memory.
  virtual void Save(LayerSnapshot& snapshot) const = 0;
  // Goes on from that tick as the saved layer would have. FAILED_PRECONDITION if that had other
  // cells, and DATA_LOSS if the snapshot makes no sense. After an error the layer is of no use.
  virtual absl::Status Restore(const LayerSnapshot& snapshot, uint64_t tick) = 0;
  // Nothing if Restore can take the snapshot, which is of the world that `was` describes. Otherwise
  // the nearest one that it can. Only rank 0 calls it.
  virtual absl::StatusOr<std::optional<LayerSnapshot>> Refit(const LayerSnapshot& /*saved*/,
                                                             const v1::World& /*was*/) {
    return std::nullopt;
  }
  // In place of Restore, for a layer that is new to a world that has run.
  virtual void StartAt(uint64_t /*tick*/, double /*time_s*/) {}
  // Adds the commands that would give another layer what commands have set in this one.
  virtual void AddSettings(std::vector<v1::Command>& /*commands*/) const {}

  // Fills its own part of each sample. `response` already has the tick, the time and one sample a
  // point. Layers sample in order, so waves can add to the water of those before. A point outside
  // the layer, or a level that it lacks, is an error.
  virtual absl::Status Sample(const v1::SampleRequest& request, v1::SampleResponse& response) = 0;

  // Fills all but the layer's index.
  virtual void Report(v1::LayerState& state) const = 0;
  virtual LayerStats stats() const = 0;
  // Reads every cell, so it costs part of a step.
  virtual LayerLedger Audit() = 0;
  // Writes its present state as files for other programs, if it has any to write.
  virtual absl::Status Export(const std::filesystem::path& /*folder*/, int /*frame*/) {
    return absl::OkStatus();
  }

  // Whether it stands for the parts that several ranks have of it. If not, a snapshot that it
  // restores has no far blocks.
  virtual bool is_split() const { return false; }
  // These two are for such a part. The first is safe on any thread, and names the rank that is to
  // restore a block. The second is what the other ranks do while rank 0 borrows their cells.
  virtual int RankOf(uint64_t /*key*/) const { return 0; }
  virtual void Lend() {}

  // The table of layers sets it. Safe on any thread.
  std::function<bool(const v1::Command&)> handles;
  // Hears what Refit and Restore cannot keep.
  std::function<void(const std::string&)> note = [](const std::string&) {};
};

// Hears of a long job's stage and the share of it that is done. Returns false to cancel the job.
using Progress = std::function<bool(const std::string& stage, double fraction)>;

struct LayerContext;
using MakeLayer = std::function<absl::StatusOr<std::unique_ptr<Layer>>(const LayerContext&)>;

struct LayerContext {
  std::shared_ptr<const Terrain> terrain;
  // Used by this world alone.
  std::shared_ptr<Device> device;
  // Where bakes are kept. If empty, they are not.
  std::filesystem::path cache_folder;
  // A layer takes what it needs from here, before it allocates.
  std::shared_ptr<MemoryQuota> memory;
  std::shared_ptr<SharedParts> shared = std::make_shared<SharedParts>();
  std::shared_ptr<Scene> scene = std::make_shared<Scene>();
  Progress progress = [](const std::string&, double) { return true; };
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  // The header of the checkpoint from which the world will go on, or null.
  const store::v1::Checkpoint* saved = nullptr;
  // That will replace this layer's first state, so it need not develop one. The table sets it.
  bool resuming = false;
  // The loader is to make the terrain, and no layers.
  bool ground_only = false;
  // The world will not run: it gets no wind, and no layer develops a first state.
  bool check_only = false;
  // Makes a layer that ranks can share. In a job, each of the others calls CreateLayerPart
  // meanwhile.
  std::function<absl::StatusOr<std::unique_ptr<Layer>>(const char* name, const v1::World&,
                                                       const LayerContext&, const MakeLayer&)>
      split = [](const char*, const v1::World&, const LayerContext& context,
                 const MakeLayer& make) { return make(context); };
  Team team;  // That sets it.
};

}  // namespace leeward
