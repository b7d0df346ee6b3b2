// Rivers, lakes and floods: the shallow-water equations on a sheet. docs/water.md gives the method.
#pragma once

#include <bitset>
#include <functional>
#include <span>

#include "kernels/graph/sheet_share.h"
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
  double sea_rise_m = 0;
};

struct RiverForcing {
  std::span<const WaterEmitter> emitters;  // Hulls and splashes are passed over.
  double rain_mps = 0;                     // Negative soaks in.
};

// A bed's bricks on ground that has changed within some boxes. It can be made on any thread.
struct Regrade {
  struct Brick {
    std::vector<float> ground;  // As RiverBed::Bake gives it.
    std::bitset<kSheetCells> was_sea;
    bool is_shore = false, sea_has_moved = false;
  };

  Regrade(RiverBed before, StaticScene scene, std::span<const Bounds> boxes);

  RiverBed bed;
  std::map<Place2, Brick> bricks;
};

// With a team, every rank makes the same calls, except as noted, and each gets the whole river's
// answers.
class RiverSolver {
 public:
  // A stored brick's planes, and all that a brick takes on the device.
  static constexpr int kBrickFloats = river::kStatePlanes * kSheetCells;
  static constexpr int64_t kBrickBytes =
      int64_t{2 * river::kStatePlanes + river::kBedPlanes + river::kProfilePlanes} * kSheetCells *
      4;

  // It starts dry. Past `most_bricks`, water stops as at a wall.
  RiverSolver(Device& device, RiverBed bed, double manning, int most_bricks, Team team = {});

  const RiverBed& bed() const { return bed_; }
  const Team& team() const { return team_; }
  // This rank's.
  const Sheet& sheet() const { return sheet_; }
  int64_t awake_bricks() const { return share_ ? share_->awake() : std::ssize(sheet_.slots()); }
  bool IsAwake(const Place2& brick) const {
    return share_ ? share_->IsAwake(brick) : sheet_.SlotOf(brick) != 0;
  }
  RiverMemo memo() const;
  bool sound() const { return std::isfinite(own_memo().signal_mps); }
  const absl::Status& status() const { return device_.status(); }
  // Water has lately wanted a brick that there was no room for.
  bool crowded() const { return crowded_; }

  // `start(cell, bed_m)` gives a cell's depth, as its density, and its velocity.
  using Start = std::function<Flowf(const Place2&, double)>;
  // Replaces the water, and opens a new ledger. The sea is added. False if there is no room for it
  // all.
  bool Fill(const Start& start);
  // As RiverBed's. Call it before Fill.
  void SetEdgeLevels(std::map<Place2, double> levels_m) {
    bed_.edge_levels_m = std::move(levels_m);
  }
  void OpenLedger();
  // The step under way starts again.
  void SetOpening(int gate, double opening);
  void SetDams(std::vector<RiverDam> dams);
  void SetGround(const Regrade& regrade);
  // Over its own level. Set it only between steps.
  double sea_rise_m() const { return memo_.sea_rise_m; }
  void SetSeaRise(double rise_m);
  // Takes what the cells hold now for right, and corrects the ledger's first amount.
  void Reconcile();
  // Empties the bricks that are not sound, opens a new ledger, and returns them.
  std::vector<Place2> Mend();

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
  // A cell of no brick is all zeros. Only on rank 0, while the others call Lend if it asks them.
  std::vector<Flowf> Read(std::span<const Place2> cells);
  void Lend();

  // A stored brick has its part of each.
  std::vector<const Planes*> SavedPlanes() const { return {&state_}; }
  // Drops all bricks. RestoreBrick then adds each, on any one rank, and FinishRestore ends that.
  // They are false if there is no room.
  void Restore(const RiverMemo& memo);
  bool RestoreBrick(const Place2& brick, std::span<const float> planes);
  bool FinishRestore();

 private:
  // False if there is no room. Settle must come before any use of the brick.
  bool Wake(const Place2& brick);
  void Furnish(const Place2& brick, int slot, bool is_new);
  void Settle();
  void AddBricksNear(const Bounds& bounds, std::set<Place2>& bricks) const;
  void BakeAgain(const std::set<Place2>& bricks);
  bool Owns(const Place2& brick) const { return share_ ? share_->Owns(brick) : IsAwake(brick); }
  // Returns whether it is wet.
  bool FirstState(const Place2& brick, const Start& start, std::span<float> state);
  void MoveSea(const Place2& brick, const Regrade::Brick& own);
  bool IsSurrounded(const Place2& brick) const;
  void MakeProfiles(int64_t end);
  Sheet::Survey Look();
  void Reshape();
  void Rain(double rain_mps);
  void Force(std::span<const WaterEmitter> emitters);
  void Count(const Totals& totals) const;
  // Brings it up to date with the device.
  const RiverMemo& own_memo() const;

  Device& device_;
  RiverBed bed_;
  const double manning_;
  const int most_bricks_;
  const Team team_;
  Sheet sheet_;
  Planes &ground_, &state_, &next_, &profiles_;
  Buffer<SheetBrick> forced_;
  Buffer<float> forcing_;
  std::unique_ptr<SheetShare> share_;  // Null with no team.
  mutable RiverMemo memo_;             // Its `injected` and `drained` are this rank's.
  bool crowded_ = false;
  // Where the open sea meets other cells. They never sleep, since it may rise or be let in.
  std::vector<Place2> shores_;

  float dt_s_ = 0;
  river::Step step_;
  int64_t profiled_ = 0, merged_ = 0;  // Items of the step under way.
  // What the memo does not have yet. The first counts once the step has finished.
  mutable PendingTotals merge_totals_{device_}, rain_totals_{device_}, force_totals_{device_};
  mutable bool finished_ = false;
};

}  // namespace leeward
