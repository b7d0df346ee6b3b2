// Smoke and fire, by Stam's Stable Fluids.
#pragma once

#include "kernels/gas/blow_kernel.h"
#include "kernels/grid/grid_fluid.h"
#include "kernels/wind/emitter.h"

namespace leeward {

struct GasParams {
  bool maccormack = true;
  double confinement = 1;  // A second.
  double diffusion_m2ps = 0;
  double smoke_weight_mps2 = 0;
  double smoke_decay_s = 20;
  double cooling_s = 4;
  double radiation_kps = 1500;  // How fast it cools at 1,500 K by that alone.
  double ignition_k = 550;
  double burn_s = 0.4;
  double flame_speed_mps = 1.5;
  double heat_per_fuel_k = 2500, smoke_per_fuel = 1;
};

class GasSolver final : public GridFluid {
 public:
  // Past so many, it takes the first.
  static constexpr size_t kMostBlowers = 32;

  static int64_t BytesFor(const GridParams& grid);

  GasSolver(Device& device, const GridParams& grid, const GasParams& params,
            const StaticScene& scene = {});

  // The wind's emitters, of which those that blow into the box act until the next call. Blasts and
  // colliders are not among those.
  void SetBlowers(std::span<const Emitter> emitters);
  void Start(std::span<const VolumeEmitter> bodies) override;
  double StableStep(std::span<const VolumeEmitter> bodies) const override;
  void Step(double dt_s, std::span<const VolumeEmitter> bodies) override;
  VolumeFields Read(bool whole) override;
  int64_t SavedFloats(int64_t particles) const override;
  DeviceArrays Saved() const override;
  bool Restore(const FluidMemo& memo, std::vector<CellEmitter> colliders,
               std::span<const float> arrays) override;

 private:
  void Advect(double dt_s, const grid::Field& values, int axis, int plane, grid::Field& result);
  void AdvectAll(double dt_s);
  void React(double dt_s, std::span<const VolumeEmitter> bodies);
  void TakePeaks();
  void Accelerate(double dt_s, std::span<const VolumeEmitter> bodies);
  void Blow(double dt_s);

  Device& device_;
  const GasParams params_;
  const grid::GridLayout shape_;
  grid::Field scalars_, earlier_, moved_, next_, range_;
  Buffer<CellEmitter> bodies_;
  Buffer<gas::Blower> blowers_;
  float blown_mps_ = 0;  // The fastest that they drive the air.
  bool expands_ = false;
  const bool has_shelters_;
  // Of each scalar.
  PendingTotals peaks_[3] = {PendingTotals(device_), PendingTotals(device_),
                             PendingTotals(device_)};
};

}  // namespace leeward
