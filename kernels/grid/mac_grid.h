// A volume's velocity and walls, and the solves that liquid and gas share.
#pragma once

#include <span>
#include <vector>

#include "kernels/geometry/static_scene.h"
#include "kernels/grid/beds.h"
#include "kernels/grid/fluid.h"
#include "kernels/grid/frame.h"
#include "kernels/grid/loads.h"
#include "kernels/grid/poisson.h"
#include "kernels/grid/wall_kernels.h"

namespace leeward {

class MacGrid : public CellFrame {
 public:
  static constexpr double kPlanes = 17 + grid::PoissonSolver::kPlanes;

  MacGrid(Device& device, const GridParams& params, const StaticScene& scene);

  Device& device() const { return device_; }
  const grid::GridLayout& shape() const { return shape_; }

  // Returns whether the solids have changed.
  bool PlaceColliders(std::vector<CellEmitter> colliders);
  const std::vector<CellEmitter>& colliders() const { return colliders_; }
  // Whether any solid is near a cell.
  bool has_solids() const { return has_fixed_solids_ || !colliders_.empty(); }
  grid::In fixed_distances() const { return fixed_.in(); }
  const std::vector<grid::Bed>& beds() const { return beds_; }
  // Wind sets the velocity on the open sides by which it enters, and water presses on those that it
  // covers.
  void Surround(const Surroundings& surroundings);
  float rim_speed() const { return rim_speed_; }

  // Sets the velocity to `from`, with a change everywhere and the bodies' pushes.
  void Push(const grid::Field& from, const Vec3f& change, std::span<const CellEmitter> bodies);
  // Adds what the water outside does to the sides, while gravity adds `fall`.
  void PressRim(float fall);
  // By the grid's viscosity, with no slip at walls.
  void DiffuseVelocity(double dt_s);
  void DiffuseScalar(grid::Field& field, int plane, double diffusion_m2ps, double dt_s);
  // Afterward the solver holds the pressure's matrix. `expansion`, if there is one, is the
  // divergence to leave in each cell.
  void Project(double dt_s, bool unknown_elsewhere, const grid::In& expansion = {});
  // After it: the fastest face's speed, or infinity if one is not a number.
  double TakeSpeed();
  // Queues the sums of its pressure on the colliders, and with `on_static`, on the static solids
  // that want that. `weight_mps2` is the gravity that the pressure bears.
  void SumLoads(double weight_mps2, bool on_static);
  // After the device's next wait.
  std::vector<ColliderLoad> TakeLoads(double density_kgm3) const;

  // The pressure and the velocity, at the start of `arrays`. With no arrays, both become 0.
  int64_t SavedFloats() const { return 4 * shape_.floats; }
  DeviceArrays Saved() const { return {&device_, {pressure.in(), velocity.in()}}; }
  void Restore(std::span<const float> arrays, double pressure_dt_s);

  // Of the cells alone, x fastest.
  std::vector<float> ReadCells(const grid::Field& field, int plane = 0) const;
  std::vector<Vec3f> ReadVelocitiesMps() const;
  std::vector<float> ReadPressuresPa(double density_kgm3) const;

  grid::Field velocity, fill, pressure, scratch;
  grid::Field distances, open, wall;
  grid::PoissonSolver solver;
  // Of the last projection, and the counts over all solves.
  grid::SolveReport last_solve;
  int64_t iterations = 0, unconverged = 0;

 private:
  MacGrid(Device& device, const GridParams& params, const grid::GridLayout& shape);
  void OpenFaces();
  void SurroundWithWater(const Surroundings& water);
  void Diffuse(grid::Field& field, int axis, int plane, double inertia);
  grid::SolveReport Solve(grid::Field& x, float guess);

  Device& device_;
  const grid::GridLayout shape_;
  grid::Field fixed_;
  Buffer<int32_t> fixed_owners_, owners_;
  bool has_fixed_solids_ = false;
  std::vector<grid::Bed> beds_;
  std::vector<CellEmitter> colliders_;
  Buffer<CellEmitter> placed_, pushes_;
  Buffer<grid::RimFace> rim_, heads_;
  float rim_speed_ = 0;
  double pressure_dt_s_ = 0;  // The step that the pressure is of.
  PendingTotals fastest_{device_};
  grid::SolidLoads loads_{device_, *this};
};

}  // namespace leeward
