// Jelly, snow, sand and mud, by the material point method on a sparse grid.
#pragma once

#include "kernels/device/sort.h"
#include "kernels/mpm/layout.h"
#include "kernels/mpm/pace_kernel.h"
#include "kernels/particles/fluid.h"

namespace leeward {

struct MpmParams {
  static MpmParams Of(mpm::Model model);

  mpm::Model model = mpm::Model::kJelly;
  double density_kgm3 = 1000;
  double youngs_pa = 1e5, poisson = 0.3;
  // Snow gives past these shares of its length, and is e times as stiff for each 1 / `hardening` of
  // its volume that it loses.
  double compression = 0.025, stretch = 0.0075, hardening = 10;
  double friction_deg = 0;                 // Sand's.
  double yield_pa = 0, viscosity_pas = 0;  // Mud's.
  double wall_friction = 0.7;
  int64_t most_particles = 0;

  double WaveSpeedMps() const;
};

class MpmSolver final : public ParticleFluid {
 public:
  static int64_t BytesFor(const GridParams& grid, const MpmParams& params);

  MpmSolver(Device& device, const GridParams& grid, const MpmParams& params,
            StaticScene scene = {});

  // A step is a run of substeps, between which only the grid's blocks may change.
  double StableStep(std::span<const VolumeEmitter> bodies) const override;
  // In the last substep: the particles that were awake, and how many the nodes' masses came to.
  int64_t awake_particles() const { return memo_.mpm.awake_particles; }
  double gathered_particles() const { return gathered_; }

 private:
  void Move(double dt_s, std::span<const CellEmitter> before,
            std::span<const CellEmitter> impulses) override;
  int64_t Settle(int64_t first_new, const PendingTotals& culled,
                 std::span<const CellEmitter> drains) override;
  std::vector<float> Swellings() const override;

  void Stir(std::span<const CellEmitter> bodies);
  bool LayOut(bool reorder);
  void ClearPushes(int64_t nodes);
  void RunSubsteps(mpm::Pace& pace);
  void Substep();
  void KeepPace();
  void FindCells(int64_t items, bool by_slots);
  // With the present speeds.
  mpm::Pace Paced(mpm::Pace pace) const;

  const MpmParams params_;
  const mpm::Material material_;
  mpm::Layout layout_;
  Sorter sorter_{device_};
  Buffer<int32_t> order_, starts_, pushers_;
  Buffer<Quad> shares_, nodes_, pushes_, scene_pushes_, places_;
  Buffer<mpm::Pace> pace_{device_, 1};
  Buffer<Totals> sums_{device_, mpm::kPaceSums};
  Buffer<int32_t> stop_{device_, 1};
  Buffer<CellEmitter> stirring_;
  double gathered_ = 0;
};

}  // namespace leeward
