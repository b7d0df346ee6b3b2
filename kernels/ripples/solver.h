// Ripples and wakes: small waves on whatever water there is, on a sheet that exists only near them.
#pragma once

#include <functional>

#include "kernels/geometry/bounds_tree.h"
#include "kernels/graph/sheet.h"
#include "kernels/ripples/turns.h"
#include "kernels/ripples/wave_kernel.h"
#include "kernels/water/emitter.h"
#include "kernels/water/point.h"

namespace leeward {

struct RippleParams {
  Vec2d first_m;  // The centre of cell (0, 0).
  double cell_m = 1;
  Place2 cells;
  double speed_mps = 100;  // Water counts as no deeper than gives its long waves this speed.
  double decay_s = 6;
  int most_bricks = 4096;
  bool drifts = false;  // The water has currents.
};

class RippleSolver {
 public:
  // The water at each point, with no waves.
  using StillWater = std::function<std::vector<WaterPoint>(std::span<const Vec3d>)>;
  // Where one owner's hulls are.
  struct Fleet {
    std::vector<Vec3d> hulls_m;
    bool player = false;
  };

  // In radii. Beyond it an emitter's shape is under a thousandth of its height.
  static constexpr double kShapeReach = 3.2;
  // A stored brick is its state, its speeds, and any currents.
  static constexpr size_t BrickFloats(bool drifts) {
    return size_t{kSheetCells} * (ripples::kStatePlanes + (drifts ? 3 : 1));
  }
  // The same, or one of version 1, which has only the surface.
  static bool IsBrick(size_t floats);
  static constexpr int64_t kBrickBytes = int64_t{2 * ripples::kStatePlanes + 2} * kSheetCells * 4;

  RippleSolver(Device& device, const RippleParams& params, StillWater still);

  const RippleParams& params() const { return params_; }
  const Sheet& sheet() const { return sheet_; }
  int64_t steps() const { return steps_; }
  bool sound() const { return std::isfinite(stepped_.Peek().peak); }
  bool crowded() const { return crowded_; }

  double StableStep() const {
    return kSubsteps * ripples::kLongestStep * std::sqrt(params_.cell_m / kGravity);
  }
  // Each hull is where it will be at the end. The river's emitters are passed over. When bricks
  // run short, the fleets share them alike.
  void Step(double dt_s, std::span<const WaterEmitter> emitters,
            std::span<const Fleet> fleets = {});

  // Each cell's height, and with two planes its rate.
  std::vector<float> Read(std::span<const Place2> cells, int planes = ripples::kSurfacePlanes);
  std::vector<Undulation> Sample(std::span<const Vec3d> points_m);

  // Reads the water again, under the bricks that reach the box.
  void FathomAgain(const Bounds& box);
  // Drops the bricks that are not sound, and returns them.
  std::vector<Place2> Mend();

  // A stored brick has its part of each.
  std::vector<const Planes*> SavedPlanes() const;
  // Drops all bricks. RestoreBrick then adds each, and is false if it cannot.
  void Restore(int64_t steps);
  bool RestoreBrick(const Place2& brick, std::span<const float> planes);

 private:
  static constexpr int kSubsteps = 2;

  Vec3d CentreOf(const Place2& cell) const {
    return {params_.first_m.x + cell.x * params_.cell_m,
            params_.first_m.y + cell.y * params_.cell_m};
  }
  // Reads the water under those bricks.
  void Fathom(std::span<const Place2> bricks);
  void FathomAtOnce(std::span<const Place2> bricks);
  // Returns its slot, or 0. A new one joins `unfathomed`.
  int Wake(const Place2& brick, std::vector<Place2>& unfathomed);
  Place2 BrickAt(const Vec3d& cell) const;
  // Up to this many bricks, every wave has room.
  size_t plenty() const { return params_.most_bricks - params_.most_bricks / 4; }
  // It keeps a few players from taking a core for their waves.
  Allowance allowance() const;
  Sheet::Survey Look(float waking_m);
  // Of the bricks in `placed_`.
  size_t CountAsleep() const;
  std::vector<Place2> InOrderOfClaim(const std::set<Place2>& bricks, std::span<const Fleet> fleets,
                                     const Allowance& allowed) const;
  void WakeFirstInTurn(std::span<const Fleet> fleets, std::vector<Place2>& unfathomed);
  // Those that there is room for.
  std::set<Place2> ShareOut(const std::set<Place2>& wanted, std::span<const Fleet> fleets);
  void Reshape(std::span<const Fleet> fleets);
  // Adds it to `placed_`, for each brick that it reaches.
  void Place(const WaterEmitter& emitter, double dt_s);
  void Raise(bool short_of_room, std::vector<Place2>& unfathomed);
  void Disturb(double dt_s, std::span<const WaterEmitter> emitters, std::span<const Fleet> fleets);

  Device& device_;
  const RippleParams params_;
  const StillWater still_;
  Sheet sheet_;
  Planes &speeds_, &covers_, &state_, &next_;
  Planes* const currents_;  // Null unless it drifts.
  Buffer<SheetBrick> raised_;
  Buffer<ripples::RaisedBrick> lists_;
  Buffer<ripples::PlacedRise> rises_;
  std::vector<std::pair<Place2, ripples::PlacedRise>> placed_;  // Scratch.
  std::vector<Place2> covered_;  // The bricks that hulls lay on in the last step.
  int64_t steps_ = 0;
  PendingTotals stepped_{device_};  // Since the last Restore.
  bool crowded_ = false;
};

}  // namespace leeward
