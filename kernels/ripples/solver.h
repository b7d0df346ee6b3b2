// Ripples and wakes: small waves on whatever water there is, on a sheet that exists only near them.
#pragma once

#include <functional>

#include "kernels/graph/sheet.h"
#include "kernels/ripples/wave_kernel.h"
#include "kernels/water/emitter.h"
#include "kernels/water/point.h"

namespace leeward {

struct RippleParams {
  Vec2d first_m;  // The centre of cell (0, 0).
  double cell_m = 1;
  Place2 cells;
  double speed_mps = 3;  // In deep water. In the shallows it is sqrt(g depth).
  double decay_s = 6;
  int most_bricks = 4096;
};

class RippleSolver {
 public:
  // The still water's depth at each point.
  using Depths = std::function<std::vector<float>(std::span<const Vec3d>)>;

  // In radii. Beyond it an emitter's shape is under a thousandth of its height.
  static constexpr double kShapeReach = 3.2;
  // A stored brick is its state, and then its speeds.
  static constexpr int kBrickFloats = (ripples::kStatePlanes + 1) * kSheetCells;
  static constexpr int64_t kBrickBytes = int64_t{2 * ripples::kStatePlanes + 1} * kSheetCells * 4;

  RippleSolver(Device& device, const RippleParams& params, Depths depths);

  const RippleParams& params() const { return params_; }
  const Sheet& sheet() const { return sheet_; }
  int64_t steps() const { return steps_; }
  bool sound() const { return std::isfinite(stepped_.Peek().peak); }
  bool crowded() const { return crowded_; }

  // The Courant limit, with room for the viscosity.
  double StableStep() const { return 0.5 * params_.cell_m / params_.speed_mps; }
  // Each hull is where it will be at the end. Sources, currents and pours are passed over.
  void Step(double dt_s, std::span<const WaterEmitter> emitters);

  // Each cell's height and its rate.
  std::vector<float> Read(std::span<const Place2> cells);
  std::vector<Undulation> Sample(std::span<const Vec3d> points_m);

  // A stored brick has its part of each.
  std::vector<const Planes*> SavedPlanes() const { return {&state_, &speeds_}; }
  // Drops all bricks. RestoreBrick then adds each, and is false if it cannot.
  void Restore(int64_t steps);
  bool RestoreBrick(const Place2& brick, std::span<const float> planes);

 private:
  Vec3d CentreOf(const Place2& cell) const {
    return {params_.first_m.x + cell.x * params_.cell_m,
            params_.first_m.y + cell.y * params_.cell_m};
  }
  std::vector<float> DepthsOf(const Place2& brick) const;
  std::vector<float> SpeedsOf(const Place2& brick) const;
  // Returns its slot, or 0.
  int Wake(const Place2& brick);
  void Reshape();
  void Disturb(double dt_s, std::span<const WaterEmitter> emitters);

  Device& device_;
  const RippleParams params_;
  const Depths depths_;
  Sheet sheet_;
  Planes &speeds_, &state_, &next_;
  Buffer<SheetBrick> raised_;
  Buffer<float> rises_;
  int64_t steps_ = 0;
  PendingTotals stepped_{device_};  // Since the last Restore.
  bool crowded_ = false;
};

}  // namespace leeward
