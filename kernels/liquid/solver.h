// Liquid as particles, with its pressure on a grid.
#pragma once

#include "kernels/grid/grid_fluid.h"
#include "kernels/particles/clearance.h"

namespace leeward {

struct LiquidParams {
  double flip = 0.95;   // 0 is PIC.
  bool affine = false;  // APIC, which takes no share of FLIP.
  double density_kgm3 = 1000;
  int64_t most_particles = 0;
};

class LiquidSolver final : public GridFluid {
 public:
  static int64_t BytesFor(const GridParams& grid, const LiquidParams& params);

  LiquidSolver(Device& device, const GridParams& grid, const LiquidParams& params,
               const StaticScene& scene = {});

  void Surround(const Surroundings& surroundings) override;
  void Start(std::span<const VolumeEmitter> bodies) override;
  double StableStep(std::span<const VolumeEmitter> bodies) const override;
  void Step(double dt_s, std::span<const VolumeEmitter> bodies) override;
  bool MayTouch(const VolumeEmitter& collider, double within_s) override {
    return clearance_.MayTouch(collider, within_s);
  }
  bool crowded() const override { return crowded_; }
  VolumeFields Read(bool whole) override;
  int64_t SavedFloats(int64_t particles) const override;
  DeviceArrays Saved() const override;
  bool Restore(const FluidMemo& memo, std::vector<CellEmitter> colliders,
               std::span<const float> arrays) override;

  // The two transfers alone, with no forces, no FLIP and no spray.
  void TransferAndBack();

 private:
  // Where the water around the grid replaces the liquid.
  enum class Feeding { kNone, kBands, kAll };

  template <int kAxis>
  void Scatter(grid::Field& onto);
  void ScatterVelocity();
  void SolveSpreading();
  void FinishVelocity(double dt_s);
  void TakeVelocity(double dt_s, std::span<const CellEmitter> impulses);
  bool AdmitColliders(std::span<const VolumeEmitter> bodies, double dt_s);
  void Move(double dt_s, std::span<const CellEmitter> sources);
  void NoteMove(int64_t moved_particles);
  void PlaceColliders(std::vector<CellEmitter> colliders, bool force = false);
  void Renew(std::span<const VolumeEmitter> bodies, Feeding feeding, bool buries = false);
  float fall(double dt_s) const {
    return static_cast<float>(grid_.params().gravity_mps2 * dt_s / grid_.cell_m());
  }

  Device& device_;
  const LiquidParams params_;
  const grid::GridLayout shape_;
  const float flip_;
  particles::Store particles_;
  particles::Clearance clearance_;
  grid::Field sums_, change_, carrier_, extrapolated_, room_;
  Buffer<CellEmitter> bodies_;
  PendingTotals moved_{device_}, renewed_{device_};
  Surroundings water_;
  bool crowded_ = false;
};

}  // namespace leeward
