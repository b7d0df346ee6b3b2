// What solvers share whose whole state is their particles.
#pragma once

#include <optional>

#include "kernels/grid/fluid.h"
#include "kernels/particles/clearance.h"
#include "kernels/particles/distance_bricks.h"
#include "kernels/particles/loads.h"
#include "kernels/particles/store.h"

namespace leeward {

class ParticleFluid : public Fluid {
 public:
  // What is on its way to the host has its place here.
  ~ParticleFluid() override { device_.Wait(); }

  const CellFrame& frame() const { return frame_; }
  // Of the particles, in the world. There are none if it is empty.
  const std::optional<Bounds>& extent_m() const;
  // The box of its fields. A boxless fluid's follows its particles, each time that this is called.
  const VolumeBox& FitWindow();

  // For each of the static scene's solids, whether its load is wanted. Those that are near then
  // follow the colliders in loads(), with their places in that list as their ids. Call it before
  // Start or Restore.
  void WantLoadsOn(std::vector<bool> solids);

  // In the order in which they are saved.
  std::vector<Vec3d> PositionsM() const;
  // Moves the particles at these places in that list to the outflow, and counts them as drained.
  // Those in a source stay, since it would only replace them. Returns whether any went.
  bool HandOver(std::span<const int64_t> indices, std::span<const VolumeEmitter> bodies);

  void Start(std::span<const VolumeEmitter> bodies) final;
  void Step(double dt_s, std::span<const VolumeEmitter> bodies) final;
  bool MayTouch(const VolumeEmitter& collider, double within_s) final;
  bool crowded() const final { return crowded_; }
  const std::vector<CellEmitter>& colliders() const final { return colliders_; }
  FluidWork work() const final { return work_; }
  VolumeFields Read(bool whole) final;
  int64_t SavedFloats(int64_t particles) const final { return particles * particles_.planes(); }
  DeviceArrays Saved() const final { return particles_.Saved(); }
  bool Restore(const FluidMemo& memo, std::vector<CellEmitter> colliders,
               std::span<const float> arrays) final;

 protected:
  struct Traits {
    VolumeKind kind;
    VolumeEmitterKind source;
    int planes;
    int64_t most_particles, buckets;
    double density_kgm3;
    float clearance;  // How far from solids a new particle must be, in cells.
  };

  static int64_t BytesFor(const GridParams& grid, int planes, int64_t most_particles);
  ParticleFluid(Device& device, const GridParams& grid, const Traits& traits, StaticScene scene);

  // A GPU takes at the start what a step may need, so that nothing is allocated when a body comes
  // or the particles wake. More bodies than this do allocate.
  static constexpr int64_t kUsualBodies = 64;
  void Reserve(int64_t pushes, int64_t cloth_points);

  // The colliders are where the step ends, and `before` where the last one did.
  virtual void Move(double dt_s, std::span<const CellEmitter> before,
                    std::span<const CellEmitter> impulses) = 0;
  // Removes the particles whose keys are the store's `removed_key`, and whatever others it will.
  // Those from `first_new` on are new. Returns how many of these it refused.
  // It calls ForgetPositions, and QueueGaps before its last wait.
  virtual int64_t Settle(int64_t first_new, const PendingTotals& culled,
                         std::span<const CellEmitter> drains) = 0;
  // After a restore, which must keep the particles' order.
  virtual void Resume() {}
  // Each particle's volume, over what it was. It is empty if none changes.
  virtual std::vector<float> Swellings() const { return {}; }

  // The longest step that the CFL number and the sources allow, for that speed in cells a second.
  double CflStep(double speed, std::span<const VolumeEmitter> bodies) const;
  // In this step, of the fastest collider that the fluid feels.
  double stirring_speed() const { return stirring_speed_; }
  void QueueGaps() { clearance_.QueueGaps(colliders_); }
  particles::Obstacles obstacles() const;
  // Valid during Move.
  View<const CellEmitter> sources() const { return bodies_.const_view(); }
  // Whether any solid of the static scene is near, and its load is wanted.
  bool has_solids() const { return !bricks_.solids().empty(); }
  // In cells: of the colliders, and of those solids.
  std::vector<Bounds> LoadedBounds() const;
  // Queues the sums of what was done in a step so long, by colliders and cloth and by the static
  // scene. Either may have a count of 0. They reach the loads, and TakePushes, by the step's end.
  void SumPushes(const particles::Pushes& of_movers, int64_t cloth_points,
                 const particles::Pushes& of_scene, double dt_s);
  virtual void TakePushes(const particles::PushSums& /*sums*/, double /*dt_s*/) {}
  // Three planes. They are read once for each state.
  const std::vector<float>& positions() const;
  // Call it once particles have moved or gone. If their positions will be `wanted`, a GPU's come
  // with its next wait.
  void ForgetPositions(bool wanted = false);
  // Whether they are wanted after each move.
  bool follows_positions() const { return frame_.params().boxless || may_spill(); }
  double particle_kg() const;

  Device& device_;
  const CellFrame frame_;
  particles::Store particles_;
  FluidWork work_;

 private:
  void PlaceColliders(std::vector<CellEmitter> colliders);
  void Renew(std::span<const VolumeEmitter> bodies);
  bool may_spill() const { return keeps_outflow_ && frame_.params().open_sides != 0; }
  void NoteSpills();
  void AddLoads();

  const Traits traits_;
  particles::DistanceBricks bricks_;
  particles::Clearance clearance_{device_, frame_, particles_, traits_.kind == VolumeKind::kLiquid,
                                  0};
  std::vector<CellEmitter> colliders_;  // Their solid parts.
  double stirring_speed_ = 0;
  int64_t most_pushes_ = 0;  // As reserved.
  Buffer<CellEmitter> placed_, bodies_;
  bool crowded_ = false;
  VolumeBox window_;
  PendingTotals culled_{device_};
  particles::PushSums movers_sums_{device_}, scene_sums_{device_};
  // For each of those, the step that it is of. It is 0 unless they are on their way.
  double movers_pushed_s_ = 0, scene_pushed_s_ = 0;
  mutable std::vector<float> positions_;
  mutable bool has_positions_ = false;
  mutable std::optional<std::optional<Bounds>> extent_m_;
};

}  // namespace leeward
