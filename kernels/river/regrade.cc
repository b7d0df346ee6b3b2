// A river on ground that has changed. Its cells keep their depth, so no water is made or lost, but
// where the open sea comes or goes.
#include <algorithm>

#include "kernels/river/solver.h"

namespace leeward {
namespace {

// An edge's face looks this far inland.
constexpr double kReachCells = 9;

std::span<const float> HeldIn(const std::vector<float>& ground) {
  return std::span(ground).subspan(size_t{river::kHeld} * kSheetCells, kSheetCells);
}

}  // namespace

Regrade::Regrade(RiverBed before, StaticScene scene, std::span<const Bounds> boxes)
    : bed(std::move(before)) {
  for (const Bounds& box : boxes) {
    const Bounds wide = box.Grown(kReachCells * bed.cell_m);
    const Place2 first = bed.CellAt(wide.low.x, wide.low.y).brick(),
                 last = bed.CellAt(wide.high.x, wide.high.y).brick();
    for (Place2 brick = first; brick.y <= last.y; ++brick.y) {
      for (brick.x = first.x; brick.x <= last.x; ++brick.x) bricks[brick];
    }
  }
  for (auto& [brick, own] : bricks) {
    for (int cell = 0; cell < kSheetCells; ++cell) {
      const Place2 at = brick.CellAt(cell);
      own.was_sea[cell] = bed.Holds(at) && bed.IsOpenSea(at, bed.HeightOf(at));
    }
  }
  bed.scene = std::move(scene);
  for (auto& [brick, own] : bricks) {
    own.ground = bed.Bake(brick);
    own.is_shore = bed.IsShore(brick);
    for (int cell = 0; cell < kSheetCells; ++cell)
      own.sea_has_moved |= own.was_sea[cell] != (HeldIn(own.ground)[cell] > 0);
  }
}

void RiverSolver::SetGround(const Regrade& regrade) {
  if (share_) share_->Receive();
  bed_.scene = regrade.bed.scene;
  const bool is_current = bed_.dams == regrade.bed.dams && bed_.flood_m == regrade.bed.flood_m &&
                          std::ranges::equal(bed_.gates, regrade.bed.gates, {}, &RiverGate::opening,
                                             &RiverGate::opening);
  std::erase_if(shores_, [&](const Place2& brick) { return regrade.bricks.contains(brick); });
  for (const auto& [brick, own] : regrade.bricks) {
    if (own.is_shore) shores_.push_back(brick);
    if (const int slot = sheet_.SlotOf(brick); slot != 0)
      ground_.Set(slot, is_current ? own.ground : bed_.Bake(brick));
    if (own.sea_has_moved) Wake(brick);
  }
  Settle();
  for (const auto& [brick, own] : regrade.bricks) {
    if (own.sea_has_moved && Owns(brick)) MoveSea(brick, own);
  }
  Settle();
  BeginStep(dt_s_);
}

// The open sea is no part of the ledger.
void RiverSolver::MoveSea(const Place2& brick, const Regrade::Brick& own) {
  std::vector<float> state(kBrickFloats);
  state_.Get(sheet_.SlotOf(brick), state);
  for (int cell = 0; cell < kSheetCells; ++cell) {
    const float held_m = HeldIn(own.ground)[cell];
    if (own.was_sea[cell] == (held_m > 0)) continue;
    float& depth_m = state[river::kWater * kSheetCells + cell];
    if (held_m > 0) {
      Count({{.lost = depth_m}});
      depth_m = river::DepthOfSea(held_m, static_cast<float>(memo_.sea_rise_m));
    } else {
      depth_m = static_cast<float>(std::max(
          bed_.sea_level_m.value_or(0) + memo_.sea_rise_m - bed_.HeightOf(brick.CellAt(cell)),
          0.0));
      Count({{.gained = depth_m}});
    }
    state[river::kCarry * kSheetCells + cell] = 0;
    memo_.signal_mps = std::max<double>(memo_.signal_mps, std::sqrt(kGravity * depth_m));
  }
  state_.Set(sheet_.SlotOf(brick), state);
}

std::vector<Place2> RiverSolver::Mend() {
  std::vector<Place2> faulty;
  std::vector<float> state(kBrickFloats);
  own_memo();
  memo_.signal_mps = 0;
  for (const auto& [brick, slot] : sheet_.slots()) {
    if (!Owns(brick)) continue;
    state_.Get(slot, state);
    if (!std::ranges::all_of(state, [](float value) { return std::abs(value) < 1e6f; })) {
      faulty.push_back(brick);
      Furnish(brick, slot, true);
      continue;
    }
    for (int cell = 0; cell < kSheetCells; ++cell) {
      const auto at = [&](int plane) { return state[plane * kSheetCells + cell]; };
      memo_.signal_mps = std::max<double>(
          memo_.signal_mps,
          river::SignalSpeed(at(river::kU), at(river::kV), std::max(at(river::kWater), 0.0f)));
    }
  }
  Settle();
  OpenLedger();
  return share_ ? team_.ranks->Join(faulty) : faulty;
}

}  // namespace leeward
