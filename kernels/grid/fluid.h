// What a volume's layer needs of its solver.
#pragma once

#include <span>
#include <vector>

#include "kernels/grid/mac_grid.h"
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
  // For a gas: the most smoke, heat and fuel.
  Vec3f peaks;
  double age_s = 0;
};

class Fluid {
 public:
  virtual ~Fluid() = default;

  MacGrid& grid() { return grid_; }
  const MacGrid& grid() const { return grid_; }
  const FluidMemo& memo() const { return memo_; }
  bool sound() const { return std::isfinite(memo_.speed); }
  // In the last step, on the colliders that it began with.
  const std::vector<BodyLoad>& loads() const { return loads_; }

  // It holds until the next call.
  virtual void Surround(const Surroundings& surroundings) { grid_.Surround(surroundings); }
  // Adds these bodies' fluid, and places the colliders, with no time passing.
  virtual void Start(std::span<const Body> bodies) = 0;
  virtual double StableStep(std::span<const Body> bodies) const = 0;
  // The bodies are as they are at the step's end.
  virtual void Step(double dt_s, std::span<const Body> bodies) = 0;
  // Whether it wanted more particles than it has room for.
  virtual bool crowded() const { return false; }

  // `whole` adds what only an export needs.
  virtual VolumeFields Read(bool whole) = 0;

  // The arrays, for a checkpoint.
  virtual int64_t SavedFloats(int64_t particles) const = 0;
  virtual void Save(std::span<float> arrays) const = 0;
  // False if there is no room for its particles. With no arrays, it becomes empty.
  virtual bool Restore(const FluidMemo& memo, std::vector<CellBody> colliders,
                       std::span<const float> arrays) = 0;

 protected:
  Fluid(Device& device, const GridParams& params, const grid::Scenery& scenery)
      : grid_(device, params, scenery) {}

  // The step in which nothing moves more than the grid's CFL number, though it gains
  // `acceleration`, in cells a second squared.
  double CflStep(std::span<const CellBody> bodies, double acceleration) const {
    auto speed = Max<double>(memo_.speed, grid_.rim_speed());
    double impulses = 0;
    for (const CellBody& body : bodies) {
      if (body.kind == BodyKind::kImpulse) {
        impulses += body.TopSpeed();
      } else {
        speed = Max<double>(speed, body.TopSpeed());
      }
    }
    speed = Min<double>(speed + impulses, kFastestFlowMps / grid_.cell_m());
    const double cfl = grid_.params().cfl;
    return 2 * cfl / Max(speed + std::sqrt(speed * speed + 4 * acceleration * cfl), 1e-3);
  }

  MacGrid grid_;
  FluidMemo memo_;
  std::vector<BodyLoad> loads_;
};

}  // namespace leeward
