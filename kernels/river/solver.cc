#include "kernels/river/solver.h"

#include <algorithm>

#include "kernels/river/footprint.h"
#include "kernels/river/merge_kernel.h"
#include "kernels/river/profile_kernel.h"
#include "kernels/river/sea_reach.h"

namespace leeward {
namespace {

constexpr double kCourant = 0.25;
constexpr double kLeastSignalMps = 0.01;
constexpr double kTurbulenceS = 4, kTwistS = 1;
// Deeper water wakes the bricks that it nears. What a sleeping brick still held counts as drained.
constexpr float kWakingM = 1e-5f;
// Of a step's work.
constexpr double kProfilesShare = 0.25;
// Room is kept for emitters in so many.
constexpr int64_t kUsualForcedBricks = 16;

// In steps, since the edges are baked again for each.
double FloodOf(const RiverBed& bed, double rise_m) {
  return rise_m > bed.tide_m ? SeaReach::kStepM * std::ceil(rise_m / SeaReach::kStepM) : 0;
}

}  // namespace

RiverSolver::RiverSolver(Device& device, RiverBed bed, double manning, int most_bricks, Team team)
    : device_(device),
      bed_(std::move(bed)),
      manning_(manning),
      most_bricks_(most_bricks),
      team_(std::move(team)),
      sheet_(device, bed_.cells, most_bricks),
      ground_(sheet_.AddPlanes(river::kBedPlanes)),
      state_(sheet_.AddPlanes(river::kStatePlanes)),
      next_(sheet_.AddPlanes(river::kStatePlanes)),
      profiles_(sheet_.AddPlanes(river::kProfilePlanes)),
      forced_(device),
      forcing_(device) {
  forced_.Reserve(kUsualForcedBricks);
  forcing_.Reserve(kUsualForcedBricks * river::ForceCells::kPlanes * kSheetCells);
  // A negative depth tells a kernel that there is no brick.
  std::vector<float> none(kBrickFloats);
  std::fill_n(&none[size_t{river::kWater} * kSheetCells], kSheetCells, -1.0f);
  for (Planes* planes : {&state_, &next_}) planes->Set(0, none);
  if (team_.ranks == nullptr) return;
  share_ = std::make_unique<SheetShare>(device, *team_.ranks, sheet_, state_,
                                        std::bind_front(&RiverSolver::Furnish, this));
}

RiverMemo RiverSolver::memo() const {
  RiverMemo whole = own_memo();
  if (!share_) return whole;
  whole.ledger.injected = team_.ranks->Sum(memo_.ledger.injected);
  whole.ledger.drained = team_.ranks->Sum(memo_.ledger.drained);
  return whole;
}

bool RiverSolver::Wake(const Place2& brick) {
  if (IsAwake(brick)) return true;
  if (awake_bricks() >= most_bricks_ || !sheet_.Holds(brick.CellAt(0))) {
    crowded_ = true;
    return false;
  }
  share_ ? share_->Add(brick) : Furnish(brick, sheet_.Add(brick), true);
  return true;
}

void RiverSolver::Furnish(const Place2& brick, int slot, bool is_new) {
  const std::vector<float> ground = bed_.Bake(brick);
  ground_.Set(slot, ground);
  if (!is_new) return;
  std::vector<float> state(kBrickFloats);
  for (int cell = 0; cell < kSheetCells; ++cell) {
    const float given_m = ground[river::kHeld * kSheetCells + cell];
    const float held_m =
        given_m > 0 ? river::DepthOfSea(given_m, static_cast<float>(memo_.sea_rise_m)) : 0;
    state[river::kWater * kSheetCells + cell] = held_m;
    memo_.signal_mps = std::max<double>(memo_.signal_mps, std::sqrt(kGravity * held_m));
  }
  state_.Set(slot, state);
}

void RiverSolver::Settle() {
  if (!share_) return;
  share_->Settle();
  memo_.signal_mps = team_.ranks->Max(own_memo().signal_mps);
}

bool RiverSolver::FirstState(const Place2& brick, const Start& start, std::span<float> state) {
  bool wet = false;
  for (int own = 0; own < kSheetCells; ++own) {
    const Place2 cell = brick.CellAt(own);
    Flowf flow;
    if (const double bed_m = bed_.HeightOf(cell); bed_.Holds(cell) && bed_.IsOpenSea(cell, bed_m)) {
      flow.density = static_cast<float>(bed_.held_m());
    } else if (bed_.Holds(cell)) {
      flow = start(cell, bed_m);
      flow.density = std::max(flow.density, static_cast<float>(bed_.FirstDepth(cell, bed_m)));
      wet |= flow.density > 0;
    }
    river::ForEachPlane(flow,
                        [&](int plane, float value) { state[plane * kSheetCells + own] = value; });
    memo_.signal_mps = std::max<double>(
        memo_.signal_mps, river::SignalSpeed(flow.velocity.x, flow.velocity.y, flow.density));
  }
  return wet;
}

// By bricks that are awake, or the edge.
bool RiverSolver::IsSurrounded(const Place2& brick) const {
  for (int i = 0; i < 9; ++i) {
    const Place2 other{brick.x + i % 3 - 1, brick.y + i / 3 - 1};
    if (bed_.Holds(other.CellAt(0)) && !IsAwake(other)) return false;
  }
  return true;
}

// The ranks take turns to look for the wet bricks, whose owners then fill them.
bool RiverSolver::Fill(const Start& start) {
  Restore({});
  std::vector<float> state(kBrickFloats);
  std::vector<Place2> wet;
  shores_.clear();
  const Place2 bricks = bed_.bricks();
  const Wire::Seat seat = share_ ? team_.ranks->seat() : Wire::Seat();
  for (int64_t i = seat.rank; i < int64_t{bricks.x} * bricks.y && std::ssize(wet) <= most_bricks_;
       i += seat.size) {
    const Place2 brick{static_cast<int>(i % bricks.x), static_cast<int>(i / bricks.x)};
    if (FirstState(brick, start, state)) wet.push_back(brick);
    if (bed_.IsShore(brick)) shores_.push_back(brick);
  }
  if (share_) {
    wet = team_.ranks->Join(wet);
    shores_ = team_.ranks->Join(shores_);
  }
  if (std::ssize(wet) > most_bricks_) {
    crowded_ = true;
    return false;
  }
  for (const Place2& brick : wet) Wake(brick);
  Settle();
  for (const Place2& brick : wet) {
    if (Owns(brick) && FirstState(brick, start, state)) state_.Set(sheet_.SlotOf(brick), state);
  }
  Reshape();
  OpenLedger();
  return true;
}

void RiverSolver::OpenLedger() { memo_.ledger = {.initial = Audit().current}; }

void RiverSolver::Reconcile() {
  const RiverLedger ledger = Audit();
  memo_.ledger.initial = ledger.current - ledger.injected + ledger.drained;
}

void RiverSolver::SetOpening(int gate, double opening) {
  RiverGate& changed = bed_.gates[gate];
  if (std::exchange(changed.opening, opening) == opening) return;
  const Vec3d from_m{changed.from_m.x, changed.from_m.y};
  std::set<Place2> bricks;
  AddBricksNear(Bounds{from_m, from_m}.With({changed.to_m.x, changed.to_m.y}), bricks);
  BakeAgain(bricks);
}

void RiverSolver::SetSeaRise(double rise_m) {
  memo_.sea_rise_m = rise_m;
  const double flood_m = FloodOf(bed_, rise_m);
  if (std::exchange(bed_.flood_m, flood_m) == flood_m) return;
  const Vec2d low_m = bed_.origin_m, high_m = bed_.CentreOf(bed_.cells);
  std::set<Place2> bricks;
  for (const auto& [x_m, y_m] : {low_m, high_m}) {
    AddBricksNear({{x_m, low_m.y}, {x_m, high_m.y}}, bricks);
    AddBricksNear({{low_m.x, y_m}, {high_m.x, y_m}}, bricks);
  }
  BakeAgain(bricks);
}

// They keep their order, so those that have changed are mostly found in step.
void RiverSolver::SetDams(std::vector<RiverDam> dams) {
  const std::vector<RiverDam> before = std::exchange(bed_.dams, std::move(dams));
  std::set<Place2> bricks;
  for (const auto& [some, others] :
       {std::pair(&before, &std::as_const(bed_.dams)), {&bed_.dams, &before}}) {
    for (size_t index = 0; index < some->size(); ++index) {
      const RiverDam& dam = (*some)[index];
      if (index < others->size() && (*others)[index] == dam) continue;
      if (some->size() == others->size() || std::ranges::find(*others, dam) == others->end())
        AddBricksNear(dam.bounds(), bricks);
    }
  }
  BakeAgain(bricks);
}

void RiverSolver::AddBricksNear(const Bounds& bounds, std::set<Place2>& bricks) const {
  const auto [low, high] = bounds.Grown(bed_.cell_m);
  const Place2 first = bed_.CellAt(low.x, low.y).brick(),
               last = bed_.CellAt(high.x, high.y).brick();
  for (Place2 brick = first; brick.y <= last.y; ++brick.y) {
    for (brick.x = first.x; brick.x <= last.x; ++brick.x) {
      if (IsAwake(brick)) bricks.insert(brick);
    }
  }
}

void RiverSolver::BakeAgain(const std::set<Place2>& bricks) {
  if (bricks.empty()) return;
  for (const Place2& brick : bricks) {
    if (const int slot = sheet_.SlotOf(brick); slot != 0) ground_.Set(slot, bed_.Bake(brick));
  }
  BeginStep(dt_s_);
}

float RiverSolver::StableStep() const {
  return static_cast<float>(kCourant * bed_.cell_m /
                            std::max(own_memo().signal_mps, kLeastSignalMps));
}

void RiverSolver::BeginStep(float dt_s) {
  dt_s_ = dt_s;
  step_ = {static_cast<float>(dt_s / bed_.cell_m),
           static_cast<float>(dt_s * kGravity * manning_ * manning_),
           static_cast<float>(std::exp(-dt_s / kTurbulenceS)),
           static_cast<float>(-std::expm1(-dt_s / kTwistS)),
           static_cast<float>(kTwistSeconds / (4 * bed_.cell_m)),
           static_cast<float>(memo_.sea_rise_m),
           static_cast<float>(dt_s * kGravity)};
  profiled_ = merged_ = 0;
  own_memo();
  merge_totals_.Take();
  if (share_) share_->Send();
}

// The inner bricks come first, while the copies are on their way. A face's flux needs the profiles
// on both sides, so the copies get theirs too.
void RiverSolver::MakeProfiles(int64_t end) {
  const auto make_until = [&](int64_t last) {
    device_.ForEach("river.profiles", profiled_, last,
                    river::MakeProfiles{step_, sheet_.bricks(), ground_.read(), state_.read(),
                                        profiles_.write()});
    profiled_ = std::max(profiled_, last);
  };
  if (share_) {
    share_->Nudge();
    make_until(std::min(end, share_->inner_items()));
    if (end > share_->inner_items()) share_->Receive();
  }
  make_until(end);
}

void RiverSolver::ContinueStep(double share) {
  // Slices are summed in the same order however a step is spread, so the ledger's bits agree.
  constexpr int64_t kSlice = int64_t{128} * kSheetCells;
  const int64_t items = sheet_.items();
  const auto due = [](double part, int64_t all) {
    return part >= 1 ? all : static_cast<int64_t>(std::max(part, 0.0) * all) / kSlice * kSlice;
  };
  MakeProfiles(due(share / kProfilesShare, sheet_.items_with_copies()));
  const river::MergeCells merge{step_,         sheet_.bricks(),  ground_.read(),
                                state_.read(), profiles_.read(), next_.write()};
  const int64_t slice = device_.is_gpu() ? items : kSlice;
  while (merged_ < due((share - kProfilesShare) / (1 - kProfilesShare), items)) {
    const int64_t end = std::min(merged_ + slice, items);
    device_.ForEach("river.merge", std::exchange(merged_, end), end, merge, merge_totals_);
  }
}

void RiverSolver::FinishStep(const RiverForcing& forcing) {
  ContinueStep(1);
  if (share_) share_->Receive();
  state_.Swap(next_);
  memo_.signal_mps = 0;
  finished_ = true;
  Settle();
  if (++memo_.steps % kSheetMargin == 0 && sound() && forcing.rain_mps <= 0) Reshape();
  Rain(forcing.rain_mps);
  Force(forcing.emitters);
  Settle();
}

const RiverMemo& RiverSolver::own_memo() const {
  if (std::exchange(finished_, false)) Count(merge_totals_.Take());
  Count(rain_totals_.Take());
  Count(force_totals_.Take());
  return memo_;
}

void RiverSolver::Count(const Totals& totals) const {
  const double area_m2 = bed_.cell_m * bed_.cell_m;
  memo_.signal_mps = std::max(memo_.signal_mps, totals.peak);
  memo_.ledger.injected += totals.gained * area_m2;
  memo_.ledger.drained += totals.lost * area_m2;
}

Sheet::Survey RiverSolver::Look() {
  Sheet::Survey own = sheet_.Look(
      state_, {.plane = river::kWater, .mask = ground_.read(), .mask_plane = river::kHeld},
      kWakingM);
  if (share_) return share_->Join(own);
  return own;
}

void RiverSolver::Reshape() {
  Sheet::Survey survey = Look();
  survey.wanted.insert(shores_.begin(), shores_.end());
  for (const auto& [brick, sum_m] : survey.sums) {
    if (survey.wanted.contains(brick)) continue;
    if (Owns(brick)) Count({{.lost = sum_m}});
    share_ ? share_->Remove(brick) : sheet_.Remove(brick);
  }
  crowded_ = false;
  for (const Place2& brick : survey.wanted) Wake(brick);
  Settle();
}

void RiverSolver::Rain(double rain_mps) {
  if (rain_mps == 0) return;
  const Place2 bricks = bed_.bricks();
  if (rain_mps > 0 && awake_bricks() < int64_t{bricks.x} * bricks.y) {
    crowded_ = awake_bricks() >= most_bricks_;
    for (int y = 0; y < bricks.y && !crowded_; ++y) {
      for (int x = 0; x < bricks.x; ++x) Wake({x, y});
    }
    Settle();
  }
  device_.ForEach("river.rain", sheet_.items(),
                  river::RainOnCells{static_cast<float>(rain_mps * dt_s_), sheet_.bricks(),
                                     ground_.read(), state_.write()},
                  rain_totals_);
}

void RiverSolver::Force(std::span<const WaterEmitter> emitters) {
  const std::map<Place2, BrickForcing> plan = PlanForcing(emitters, bed_, dt_s_);
  bool acts = false;
  for (const auto& [brick, forcing] : plan) {
    const bool adds = std::ranges::max(forcing[river::ForceCells::kGain]) > 0;
    acts |= adds ? Wake(brick) : IsAwake(brick);
  }
  if (!acts) return;
  if (share_) share_->Settle();
  std::vector<SheetBrick> bricks;
  std::vector<float> planes;
  for (const auto& [brick, forcing] : plan) {
    if (!Owns(brick)) continue;
    bricks.push_back({sheet_.SlotOf(brick)});
    for (const auto& plane : forcing) planes.insert(planes.end(), plane.begin(), plane.end());
  }
  forced_.Assign(bricks);
  forcing_.Assign(planes);
  device_.ForEach("river.force", forced_.size() * kSheetCells,
                  river::ForceCells{forced_.const_view(), ground_.read(), forcing_.const_view(),
                                    state_.write()},
                  force_totals_);
  // A pour may be at a brick's edge, with the next look some steps away.
  if (std::ranges::count(emitters, WaterEmitterKind::kPour, &WaterEmitter::kind) == 0 ||
      std::ranges::all_of(plan, [&](const auto& forced) { return IsSurrounded(forced.first); }))
    return;
  Settle();
  if (!sound()) return;
  for (const Place2& brick : Look().wanted) Wake(brick);
}

RiverLedger RiverSolver::Audit() {
  RiverLedger ledger = memo().ledger;
  ledger.current = 0;
  for (const auto& [brick, sum_m] : Look().sums)
    ledger.current += sum_m * bed_.cell_m * bed_.cell_m;
  return ledger;
}

std::vector<Flowf> RiverSolver::Read(std::span<const Place2> cells) {
  std::vector<float> values;
  if (share_ && !share_->HasAll(cells)) {
    team_.borrow([&] { values = share_->Gather(river::kCarry, cells); });
  } else {
    values = sheet_.Gather(state_, river::kCarry, cells);
  }
  std::vector<Flowf> flows(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    flows[i] =
        river::FlowFromPlanes<float>([&](int plane) { return values[i * river::kCarry + plane]; });
    flows[i].density = std::max(flows[i].density, 0.0f);
  }
  return flows;
}

void RiverSolver::Lend() { share_->Gather(river::kCarry, {}); }

void RiverSolver::Restore(const RiverMemo& memo) {
  share_ ? share_->Clear() : sheet_.Clear();
  own_memo();
  memo_ = memo;
  bed_.flood_m = FloodOf(bed_, memo.sea_rise_m);
  if (!team_.leads()) memo_.ledger.injected = memo_.ledger.drained = 0;
  crowded_ = false;
}

bool RiverSolver::RestoreBrick(const Place2& brick, std::span<const float> planes) {
  const int slot = sheet_.Add(brick);
  if (slot == 0) return false;
  Furnish(brick, slot, true);
  state_.Set(slot, planes);
  return true;
}

bool RiverSolver::FinishRestore() {
  if (share_) share_->Adopt();
  if (awake_bricks() > most_bricks_) return false;
  Settle();
  return true;
}

}  // namespace leeward
