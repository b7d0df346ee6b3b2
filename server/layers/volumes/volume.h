// One volume in a world: its solver, its clock, and its sleep.
#pragma once

#include <future>

#include "kernels/volume/quantised.h"
#include "leeward/store/v1/store.pb.h"
#include "server/layers/common/home.h"
#include "server/layers/volumes/actors.h"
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
  // What it does in a tick. From kAway up, it starts that many steps and one more off the tick.
  enum Turn : uint8_t { kNow, kLast, kWait, kRest, kAway };
  struct Crowd {
    int awake = 1;
    bool lags = false;  // One that steps on the tick has fallen behind.
  };
  // An empty fluid, on its own device.
  struct Vessel {
    LayerHome home;
    std::unique_ptr<Fluid> fluid;
  };
  // The numbers that a checkpoint has of a collider.
  static constexpr int kColliderValues = 18;

  // These three are for any thread. It is empty until Fill or Restore.
  static absl::StatusOr<Vessel> MakeVessel(const std::string& name, const VolumeSettings& settings,
                                           const LayerContext& context);
  static absl::StatusOr<std::unique_ptr<Volume>> Create(const v1::Volume& description,
                                                        VolumeSettings settings,
                                                        const LayerContext& context);
  // RESOURCE_EXHAUSTED if its first liquid needs more than its `max_particles`.
  absl::Status Fill();
  void Start(uint32_t id, double time_s, Origin origin);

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
  // While it is, its fluid is another thread's, and all here tells of the state before.
  bool busy() const { return away_.valid(); }
  const FluidMemo& memo() const { return busy() ? last_memo_ : fluid_->memo(); }
  bool sound() const { return std::isfinite(memo().speed); }
  bool lags_on_tick(double time_s) const { return !was_away_ && time_s - state_s_ > 1e-6; }
  bool asleep() const { return asleep_; }
  double state_s() const { return state_s_; }
  // A boxless volume feels no source but those that it was last given here.
  bool Feels(const VolumeEmitter& body) const;
  void Take(std::vector<uint64_t> source_ids) { taken_ = std::move(source_ids); }
  size_t waiting() const { return actors_.once.size(); }
  int64_t waiting(const std::string& owner) const {
    return std::ranges::count(actors_.once_owners, owner);
  }
  void AddOnce(const GivenEmitter& placed, const std::string& owner) {
    actors_.once.push_back(placed);
    actors_.once_owners.push_back(owner);
  }

  // By the clock.
  uint32_t ChooseTurn(const Tick& tick, const Deadline& deadline, const Crowd& crowd) const;
  // Adds its steps to `stats` and the liquid that leaves it to `runoff`, and returns the time that
  // it gave up.
  absl::StatusOr<double> Advance(const Tick& tick, Deadline& deadline, uint32_t turn,
                                 VolumeStats& stats, Runoff& runoff);
  // Waits until it is not busy.
  void Settle();
  // `vessel` stands on the new ground. With none, it makes one now if it needs one.
  void FollowGround(const GroundChange& change, std::shared_ptr<Vessel> vessel);
  // Gives its part of the quota back, since it is about to go.
  void Release() { home_.memory = {}; }

  v1::VolumeState State() const;
  PartStats Cost() const;
  void AddTo(LayerStats& stats) const;
  void AddTo(LayerLedger& ledger) const;

  // These are read from the device once for each state.
  std::shared_ptr<const VolumeFields> Fields();
  const QuantisedVolume& Quantised();

  // The rest are for one that is not busy.
  VolumeFields WholeFields() { return fluid_->Read(true); }
  DeviceArrays Saved() const { return fluid_->Saved(); }
  void Save(store::v1::VolumesState::Volume& saved) const;
  absl::Status Restore(const store::v1::VolumesState::Volume& saved, std::span<const float> arrays);
  // Takes only the fluid.
  bool RestoreFluid(const store::v1::VolumesState::Volume& saved, std::span<const float> arrays);
  // It also forgets the commands that it has not finished with.
  void Empty();

  bool went_back = false;  // To the last snapshot.

 private:
  // It sleeps once it has been calm for so long.
  static constexpr double kCalmS = 1.5;

  // What some steps have done.
  struct Stride {
    double at_s = 0;
    int steps = 0;
    double seconds = 0, step_s = 0, busy_s = 0;
    bool crowded = false;
    FluidWork work;
    std::map<uint64_t, ColliderLoad> impulses;
    std::shared_ptr<const VolumeFields> fields;  // It may be null.
  };

  static std::array<float, kColliderValues> ValuesOf(const CellEmitter& body);
  Volume(v1::Volume description, VolumeSettings settings, Vessel vessel,
         std::shared_ptr<const Terrain> terrain);

  void NameGround();
  double particle_m3() const;
  LayerStats Usage() const;
  std::vector<VolumeEmitter> EmittersAt(const Actors& actors, double time_s) const;
  // Where it may have anything.
  Bounds Content() const;
  bool MeetsCloth(const Tick& tick) const;
  void FindNear(const Tick& tick);
  void Adopt(const Tick& tick);
  void TakeBlasts(const Tick& tick);
  void GiveLoads(const Tick& tick);
  bool Sleeps(const Tick& tick);
  void Shed(const Tick& tick, Runoff& runoff);
  void Recentre();
  void FitWindow();
  void Surround(const Tick& tick);
  void PublishLoads(const Scene& scene);

  // In volume_steps.cc. The first two return the time that they give up.
  double CatchUp(const Tick& tick, Deadline& deadline, uint32_t turn, VolumeStats& stats);
  double GiveUp(const Tick& tick, double most_lag_s);
  // It changes nothing of the volume's but its fluid.
  void Step(Actors& actors, double until_s, Stride& stride);
  void Absorb(const Stride& stride);
  void StepAway(const Tick& tick, int most_steps);
  void SendAway(std::function<void()> work);
  void Install(std::unique_ptr<Fluid> fluid);
  // Moves its state to a new fluid, whose cells are that many further on.
  void Decant(Vessel* vessel, const Vec3f& shift);

  // Only a splash's change, as it moves.
  v1::Volume description_;
  VolumeSettings settings_;
  std::shared_ptr<const Terrain> terrain_;
  std::shared_ptr<const Terrain> fluids_terrain_;  // It is the same near the volume.
  LayerHome home_;
  std::unique_ptr<Fluid> fluid_;
  // The fluid, if it is one of these.
  SphSolver* sph_ = nullptr;
  GasSolver* gas_ = nullptr;
  VolumeBox window_;
  v1::VolumeInfo info_;
  Origin origin_ = Origin::kCommand;
  bool asleep_ = false;
  std::vector<uint64_t> taken_;
  double state_s_ = 0, awake_until_s_ = 0;
  uint64_t bodies_hash_ = 0;
  Actors actors_;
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

  LayerStats uncounted_;                                 // Its work since the last Advance.
  std::map<std::string, double> earlier_phase_seconds_;  // On devices that it no longer has.
  struct {
    double busy_s = 0, skipped_s = 0;
    double step_s = 0, cores = 0;  // Lately, by the clock: of one step, and of a second of them.
  } cost_;
  bool was_away_ = false;
  FluidMemo last_memo_;
  LayerStats last_usage_;
  Stride stride_;
  std::future<void> away_;  // It is destroyed first, and waits.
};

}  // namespace leeward
