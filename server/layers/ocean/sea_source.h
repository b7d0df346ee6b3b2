// The server's own copy of the sea. It makes a frame of the swell only when someone asks about it.
#pragma once

#include <map>

#include "kernels/ocean/seabed.h"
#include "kernels/ocean/swell.h"
#include "kernels/river/sea_reach.h"
#include "server/layers/ocean/coast.h"
#include "server/layers/water/sheet_layer.h"
#include "server/layers/water/surface_tiles.h"

namespace leeward {

class SeaSource {
 public:
  // The two frames around a time, kept alive.
  struct Surface {
    std::shared_ptr<const SwellFrame> before, after;
    Swell swell;
  };

  // What stands still.
  struct Floor {
    std::shared_ptr<const Terrain> terrain;
    std::shared_ptr<const SeaReach> reach;  // Null with no sea.
    std::shared_ptr<const Coast> coast;
  };

  static absl::StatusOr<std::shared_ptr<SeaSource>> Create(const v1::World& world,
                                                           const LayerContext& context);
  SeaSource(LayerHome home, std::unique_ptr<Synthesizer> synthesizer, const OceanSettings& settings,
            Floor ground, const v1::World& world, std::shared_ptr<MemoryQuota> memory);

  // For any thread: what would stand there after an edit.
  absl::StatusOr<Floor> GroundAfter(const GroundChange& change) const;
  // Returns whether the sea floor may have changed far from the edit.
  bool SwapGround(Floor& ground);

  // These are safe on any thread, and change only with the ground.
  const OceanSettings& settings() const { return settings_; }
  const Seabed& seabed() const { return seabed_; }
  const SurfaceGrid& seabed_grid() const { return seabed_grid_; }
  // Over the sea's level, and rounded as clients get it.
  float SeabedNode(const Place2& node) const;
  double BedAt(double x_m, double y_m) const;
  // Of a lake as it starts, or 0.
  double LakeDepthAt(double x_m, double y_m) const;
  const Coast& coast() const { return *ground_.coast; }
  // Over this depth of still water. `shortest_m` is as Swell has it.
  Undulation WavesAt(const Swell& swell, const Vec2d& at_m, double depth_m,
                     double shortest_m = 0) const;

  SeaHistory& history() { return history_; }
  // The world time of the last tick.
  double now_s() const { return start_s_ + elapsed_s_; }
  double elapsed_s() const { return elapsed_s_; }
  double ElapsedAt(double time_s) const { return time_s - start_s_; }
  double RiseAt(double elapsed_s) const { return history_.RiseAt(settings_.params, elapsed_s); }
  double LevelAt(double elapsed_s) const { return seabed_.sea_level_m + RiseAt(elapsed_s); }
  void set_start_s(double time_s) { start_s_ = time_s; }
  void set_elapsed_s(double time_s) { elapsed_s_ = time_s; }
  // The first failure of its device.
  const absl::Status& status() const { return status_; }

  absl::StatusOr<Surface> At(double time_s);
  LayerStats stats() const;

 private:
  absl::StatusOr<std::shared_ptr<const SwellFrame>> FrameAt(int64_t index);

  const LayerHome home_;
  const std::unique_ptr<Synthesizer> synthesizer_;
  const OceanSettings settings_;
  const v1::World waters_;
  const std::shared_ptr<MemoryQuota> memory_;
  Floor ground_;
  const Terrain* terrain_ = ground_.terrain.get();
  const Seabed seabed_;
  const SurfaceGrid seabed_grid_;

  SeaHistory history_;
  double start_s_ = 0, elapsed_s_ = 0;
  std::map<int64_t, std::shared_ptr<const SwellFrame>> frames_;
  absl::Status status_;
  int64_t made_ = 0;
  double making_s_ = 0;
  // The last significant height that was asked for, and its wind.
  mutable std::optional<std::pair<SeaWind, double>> height_m_;
};

}  // namespace leeward
