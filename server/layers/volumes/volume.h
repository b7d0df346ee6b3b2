// One volume in a world: its solver, its clock, and its sleep.
#pragma once

#include "kernels/volume/quantised.h"
#include "leeward/store/v1/store.pb.h"
#include "server/layers/common/home.h"
#include "server/layers/volumes/runoff.h"
#include "server/layers/volumes/settings.h"
#include "server/layers/volumes/surroundings.h"

namespace leeward {

struct VolumeStats : LayerStats {
  int64_t substep_limits = 0;  // Times that a volume ran slowly, for lack of substeps.
};

class Volume {
 public:
  enum class Origin { kFile, kCommand, kSplash };
  // The numbers that a checkpoint has of a collider.
  static constexpr int kColliderValues = 18;

  // It is empty until Start or Restore.
  static absl::StatusOr<std::unique_ptr<Volume>> Create(const v1::Volume& description,
                                                        VolumeSettings settings,
                                                        const LayerContext& context);
  // RESOURCE_EXHAUSTED if its first liquid needs more than its `max_particles`.
  absl::Status Start(uint32_t id, double time_s, Origin origin);

  const v1::Volume& description() const { return description_; }
  const VolumeSettings& settings() const { return settings_; }
  const v1::VolumeInfo& info() const { return info_; }
  const std::string& name() const { return info_.name(); }
  uint32_t id() const { return info_.id(); }
  // The cells of its fields. Those of a boxless volume follow its liquid.
  const VolumeBox& window() const { return window_; }
  // Where a boxless volume's liquid is, or with none, where it started.
  Bounds Occupied() const;
  // A splash that has nothing left.
  bool spent() const;
  const Fluid& fluid() const { return *fluid_; }
  bool asleep() const { return asleep_; }
  double state_s() const { return state_s_; }
  // A boxless volume feels no source but those that it was last given here.
  bool Feels(const VolumeEmitter& body) const;
  void Take(std::vector<uint64_t> source_ids) { taken_ = std::move(source_ids); }
  size_t waiting() const { return once_.size(); }
  int64_t waiting(const std::string& owner) const {
    return std::ranges::count(once_owners_, owner);
  }
  void AddOnce(const GivenEmitter& placed, const std::string& owner) {
    once_.push_back(placed);
    once_owners_.push_back(owner);
  }

  // Adds its steps to `stats` and the liquid that leaves it to `runoff`, and returns the time that
  // it gave up.
  absl::StatusOr<double> Advance(const Tick& tick, Deadline& deadline, VolumeStats& stats,
                                 Runoff& runoff);
  v1::VolumeState State() const;
  void AddTo(LayerStats& stats) const;
  void AddTo(LayerLedger& ledger) const;

  // These are read from the device once for each state.
  std::shared_ptr<const VolumeFields> Fields();
  const QuantisedVolume& Quantised();
  VolumeFields WholeFields() { return fluid_->Read(true); }

  int64_t SavedFloats() const { return fluid_->SavedFloats(fluid_->memo().particles); }
  void Save(store::v1::VolumesState::Volume& saved) const;
  absl::Status Restore(const store::v1::VolumesState::Volume& saved, std::span<const float> arrays);
  // Takes only the fluid. With no arrays, it becomes empty.
  bool RestoreFluid(const store::v1::VolumesState::Volume& saved, std::span<const float> arrays);

 private:
  // It sleeps once it has been calm for so long.
  static constexpr double kCalmS = 1.5;

  static std::array<float, kColliderValues> ValuesOf(const CellEmitter& body);
  Volume(v1::Volume description, VolumeSettings settings, LayerHome home,
         std::shared_ptr<const Terrain> terrain);

  void MakeFluid();
  double particle_m3() const;
  std::vector<VolumeEmitter> EmittersAt(double time_s, const Tick& tick) const;
  // Where it may have anything.
  Bounds Content() const;
  void FindNear(const Tick& tick);
  void TakeBlasts(const Tick& tick);
  void GiveLoads(const Tick& tick);
  bool Sleeps(const Tick& tick);
  absl::StatusOr<double> CatchUp(const Tick& tick, Deadline& deadline, VolumeStats& stats);
  void Shed(const Tick& tick, Runoff& runoff);
  void Recentre();
  void FitWindow();
  void Surround(const Tick& tick);
  void Step(double dt_s, const Tick& tick);
  void PublishLoads(const Scene& scene);

  // Only a splash's change, as it moves.
  v1::Volume description_;
  VolumeSettings settings_;
  const std::shared_ptr<const Terrain> terrain_;
  const LayerHome home_;
  std::unique_ptr<Fluid> fluid_;
  // The fluid, if it is one of these.
  SphSolver* sph_ = nullptr;
  GasSolver* gas_ = nullptr;
  VolumeBox window_;
  v1::VolumeInfo info_;
  Origin origin_ = Origin::kCommand;
  bool asleep_ = false;
  std::vector<uint64_t> taken_;
  double born_s_ = 0, state_s_ = 0, awake_until_s_ = 0;
  uint64_t bodies_hash_ = 0;
  std::vector<GivenEmitter> once_;
  std::vector<std::string> once_owners_;  // Of those that commands have added.
  std::vector<VolumeEmitter> near_;       // The scene's that it may feel in this tick.
  // A gas's blasts, as sources of air, and for how much longer they act.
  std::vector<Emitter> blasts_;
  double blasts_left_s_ = 0;
  std::optional<double> wind_cell_m_;
  // When each last happened.
  double slowed_s_ = -1e9, unconverged_s_ = -1e9, crowded_s_ = -1e9;
  // Since the loads were last published.
  std::map<uint64_t, ColliderLoad> impulses_;
  double impulses_s_ = 0;
  std::vector<v1::ColliderLoad> loads_;
  // The means over the last tick in which it stepped, and their sums in this one.
  std::map<uint64_t, ColliderLoad> held_, summed_;
  double summed_s_ = 0;
  std::shared_ptr<const VolumeFields> fields_;
  std::optional<QuantisedVolume> quantised_;
};

}  // namespace leeward
