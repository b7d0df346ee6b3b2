// Rivers, lakes and floods: the shallow-water equations on a sheet. docs/water.md gives the method.
#pragma once

#include <functional>
#include <span>

#include "kernels/river/bed.h"
#include "kernels/river/cell.h"
#include "kernels/water/emitter.h"

namespace leeward {

// In m³, without the open sea: initial + injected - drained = current.
struct RiverLedger {
  double initial = 0, injected = 0, drained = 0, current = 0;
};

// What a solver needs, besides its bricks, to go on to the same bits.
struct RiverMemo {
  RiverLedger ledger;
  double signal_mps = 0;
  int64_t steps = 0;
};

struct RiverForcing {
  std::span<const WaterEmitter> emitters;  // Hulls and splashes are passed over.
  double rain_mps = 0;                     // Negative soaks in.
};

class RiverSolver {
 public:
  // A stored brick's planes, and all that a brick takes on the device.
  static constexpr int kBrickFloats = river::kStatePlanes * kSheetCells;
  static constexpr int64_t kBrickBytes =
      int64_t{2 * river::kStatePlanes + river::kBedPlanes + river::kProfilePlanes} * kSheetCells *
      4;

  // It starts dry. Past `most_bricks`, water stops as at a wall.
  RiverSolver(Device& device, RiverBed bed, double manning, int most_bricks);

  const RiverBed& bed() const { return bed_; }
  const Sheet& sheet() const { return sheet_; }
  const RiverMemo& memo() const { return memo_; }
  bool sound() const { return std::isfinite(memo_.signal_mps); }
  const absl::Status& status() const { return device_.status(); }
  // Water has lately wanted a brick that there was no room for.
  bool crowded() const { return crowded_; }

  // Replaces the water, and opens a new ledger. `start(cell, bed_m)` gives a cell's depth, as its
  // density, and its velocity. The sea is added. False if there is no room for it all.
  bool Fill(const std::function<Flowf(const Place2&, double)>& start);
  void OpenLedger();
  // The step under way starts again.
  void SetOpening(int gate, double opening);

  float StableStep() const;
  // A step may be spread out: until it finishes, the cells keep their state.
  void BeginStep(float dt_s);
  void ContinueStep(double share);
  void FinishStep(const RiverForcing& forcing);
  void Step(float dt_s, const RiverForcing& forcing = {}) {
    BeginStep(dt_s);
    FinishStep(forcing);
  }

  RiverLedger Audit();
  // A cell of no brick is all zeros.
  std::vector<Flowf> Read(std::span<const Place2> cells);

  void SaveBrick(int slot, std::span<float> planes) const { state_.Get(slot, planes); }
  // Drops all bricks. RestoreBrick then adds each, and is false if it cannot.
  void Restore(const RiverMemo& memo);
  bool RestoreBrick(const Place2& brick, std::span<const float> planes);

 private:
  // Returns its slot, or 0.
  int Wake(const Place2& brick);
  Sheet::Survey Look();
  void Reshape();
  void Rain(double rain_mps);
  void Force(std::span<const WaterEmitter> emitters);
  void Count(const Totals& totals);

  Device& device_;
  RiverBed bed_;
  const double manning_;
  Sheet sheet_;
  Planes &ground_, &state_, &next_, &profiles_;
  Buffer<SheetBrick> forced_;
  Buffer<float> forcing_;
  RiverMemo memo_;
  bool crowded_ = false;

  float dt_s_ = 0;
  river::Step step_;
  int64_t profiled_ = 0, merged_ = 0;  // Items of the step under way.
  Totals totals_;
};

}  // namespace leeward
