// What a volume's layer needs of its solver.
#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "kernels/device/arrays.h"
#include "kernels/grid/emitter.h"
#include "kernels/volume/fields.h"

namespace leeward {

// All of a fluid's state but its arrays.
struct FluidMemo {
  int64_t steps = 0;
  int64_t particles = 0;
  double speed = 0;   // The fastest, in cells a second. Infinity if the state is unsound.
  double calm_s = 0;  // For how long it has been at rest.
  // In particles.
  int64_t injected = 0, drained = 0;
  double age_s = 0;
  double last_step_s = 0;  // That a grid's pressure is of.

  // The most in any cell.
  struct Gas {
    float smoke = 0, heat_k = 0, fuel = 0;
  } gas;
  struct Mpm {
    float wave_speed = 0;  // The fastest, in cells a second.
    int64_t awake_particles = 0;
  } mpm;
  struct Sph {
    float head = 0;    // Half of its greatest pressure of late, over the density, in cells.
    float slow_s = 0;  // For how long nothing in it has been fast.
  } sph;
};

// Running counts, of which only the changes matter.
struct FluidWork {
  int64_t substeps = 0;
  int64_t updates = 0;  // Of cells or particles.
  int64_t iterations = 0, unconverged = 0;
  int64_t awake_cells = 0;  // This one is of the last step.
};

// The world around a volume.
struct Surroundings {
  std::function<Vec3f(const Vec3d& point_m)> velocity_mps;
  // The height of the water outside. If it is empty, what is outside is air.
  std::function<double(double x_m, double y_m)> level_m;
  // Where this is true, air crosses an open side at that velocity even if it leaves. It may be
  // empty.
  std::function<bool(const Vec3d& point_m)> is_forced;
};

// Liquid that a fluid hands to the world's water. It is negative if it is taken from that.
struct Parcel {
  Vec3d position_m;
  double particles = 1;
};

class Fluid {
 public:
  virtual ~Fluid() = default;

  const FluidMemo& memo() const { return memo_; }
  bool sound() const { return std::isfinite(memo_.speed); }
  // In the last step, on the colliders that it began with.
  const std::vector<ColliderLoad>& loads() const { return loads_; }
  virtual const std::vector<CellEmitter>& colliders() const = 0;
  virtual FluidWork work() const = 0;

  // It holds until the next call.
  virtual void Surround(const Surroundings& /*surroundings*/) {}
  // Adds these bodies' fluid, and places the colliders, with no time passing.
  virtual void Start(std::span<const VolumeEmitter> bodies) = 0;
  virtual double StableStep(std::span<const VolumeEmitter> bodies) const = 0;
  // The bodies are as they are at the step's end.
  virtual void Step(double dt_s, std::span<const VolumeEmitter> bodies) = 0;
  // Whether the collider is beside any of the fluid, or can be within that time.
  virtual bool MayTouch(const VolumeEmitter& /*collider*/, double /*within_s*/) { return true; }
  // Whether it wanted more particles than it has room for.
  virtual bool crowded() const { return false; }

  // From now on a liquid notes what leaves it by an open side. One that water surrounds is only a
  // closer look at that water, so it notes what its sources add and its drains take instead.
  void KeepOutflow() { keeps_outflow_ = true; }
  // Since the last call. No checkpoint has it.
  std::vector<Parcel> TakeOutflow() { return std::exchange(outflow_, {}); }

  // `whole` adds what only an export needs.
  virtual VolumeFields Read(bool whole) = 0;

  // The arrays, for a checkpoint.
  virtual int64_t SavedFloats(int64_t particles) const = 0;
  virtual DeviceArrays Saved() const = 0;
  void Save(std::span<float> arrays) const { Saved().Read(arrays); }
  // False if there is no room for its particles. With no arrays, it becomes empty.
  virtual bool Restore(const FluidMemo& memo, std::vector<CellEmitter> colliders,
                       std::span<const float> arrays) = 0;

 protected:
  FluidMemo memo_;
  std::vector<ColliderLoad> loads_;
  bool keeps_outflow_ = false;
  std::vector<Parcel> outflow_;
};

}  // namespace leeward
