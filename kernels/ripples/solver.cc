#include "kernels/ripples/solver.h"

#include <algorithm>

#include "kernels/water/gravity.h"

namespace leeward {
namespace {

constexpr float kWakingM = 0.002f;
// In units of a cell and g.
constexpr double kViscosity = 0.06, kSoundDamping = 0.4;
// In m/s through the water. A slower hull makes no waves.
constexpr double kSlightestMps = 0.01;
// A hull's wake comes from the pressure that it puts on a free surface, so one that is under way
// stops being a lid, at about this Froude number.
constexpr double kLidFroude = 0.2;
// Rivers and tides change the level, so each brick looks at the depth again after this many
// surveys.
constexpr int kSurveysADepth = 16;
// In cells. The grid would turn a narrower shape into noise.
constexpr double kLeastRadius = 2;
// The least of an Allowance. So many bricks take a fifth of a core.
constexpr int kFreeBricks = 1024, kPlayersBricks = 64;

// A widened shape moves as much water as it would have.
WaterEmitter Resolved(WaterEmitter emitter, double cell_m) {
  const double radius_m = std::max(emitter.radius_m, kLeastRadius * cell_m);
  const double length_m = Length(emitter.half_length_m);
  emitter.amount *=
      emitter.radius_m * (emitter.radius_m + length_m) / (radius_m * (radius_m + length_m));
  emitter.radius_m = radius_m;
  return emitter;
}

// A stiff hull holds the surface as if it were deeper by its half width. One that is narrower than
// its shape on the grid holds less of it.
double LidOf(const WaterEmitter& hull, double resolved_m) {
  if (hull.kind != WaterEmitterKind::kHull || hull.amount <= 0) return 0;
  const double length_m = 2 * (hull.radius_m + Length(hull.half_length_m));
  const double froude = Length(hull.velocity_mps) / std::sqrt(kGravity * length_m);
  return (hull.amount + hull.radius_m) * std::pow(hull.radius_m / resolved_m, 2) *
         std::max(1 - std::pow(froude / kLidFroude, 2), 0.0);
}

}  // namespace

RippleSolver::RippleSolver(Device& device, const RippleParams& params, StillWater still)
    : device_(device),
      params_(params),
      still_(std::move(still)),
      sheet_(device, params.cells, params.most_bricks),
      speeds_(sheet_.AddPlanes(1)),
      covers_(sheet_.AddPlanes(1)),
      state_(sheet_.AddPlanes(ripples::kStatePlanes)),
      next_(sheet_.AddPlanes(ripples::kStatePlanes)),
      currents_(params.drifts ? &sheet_.AddPlanes(2) : nullptr),
      raised_(device),
      lists_(device),
      rises_(device) {}

std::vector<const Planes*> RippleSolver::SavedPlanes() const {
  if (currents_ == nullptr) return {&state_, &speeds_};
  return {&state_, &speeds_, currents_};
}

// A GPU is waited for once. On the CPU, scratch space that fits the cache is faster.
void RippleSolver::Fathom(std::span<const Place2> bricks) {
  const size_t most = device_.is_gpu() ? bricks.size() : 4;
  for (size_t first = 0; first < bricks.size(); first += most)
    FathomAtOnce(bricks.subspan(first, std::min(most, bricks.size() - first)));
}

void RippleSolver::FathomAtOnce(std::span<const Place2> bricks) {
  std::vector<Vec3d> centres_m;
  centres_m.reserve(bricks.size() * kSheetCells);
  for (const Place2& brick : bricks) {
    for (int cell = 0; cell < kSheetCells; ++cell)
      centres_m.push_back(CentreOf(brick.CellAt(cell)));
  }
  const std::vector<WaterPoint> waters = still_(centres_m);
  auto water = waters.begin();
  std::array<float, kSheetCells> squares{};
  std::array<float, size_t{2} * kSheetCells> currents{};
  for (const Place2& brick : bricks) {
    for (int cell = 0; cell < kSheetCells; ++cell, ++water) {
      squares[cell] = kGravity * std::max(water->depth_m, 0.0f);
      currents[cell] = water->velocity_mps.x;
      currents[kSheetCells + cell] = water->velocity_mps.y;
    }
    speeds_.Set(sheet_.SlotOf(brick), squares);
    if (currents_ != nullptr) currents_->Set(sheet_.SlotOf(brick), currents);
  }
}

int RippleSolver::Wake(const Place2& brick, std::vector<Place2>& unfathomed) {
  if (const int slot = sheet_.SlotOf(brick); slot != 0) return slot;
  crowded_ |= sheet_.full();
  const int slot = sheet_.Add(brick);
  if (slot == 0) return 0;
  unfathomed.push_back(brick);
  state_.Set(slot, std::vector<float>(state_.floats()));
  covers_.Set(slot, std::vector<float>(covers_.floats()));
  return slot;
}

Place2 RippleSolver::BrickAt(const Vec3d& cell) const {
  return Place2{static_cast<int>(Clamp(cell.x, 0.0, params_.cells.x - 1.0)),
                static_cast<int>(Clamp(cell.y, 0.0, params_.cells.y - 1.0))}
      .brick();
}

Sheet::Survey RippleSolver::Look(float waking_m) {
  const auto radian_s = static_cast<float>(std::sqrt(params_.cell_m / kGravity));
  return sheet_.Look(state_, {ripples::kHeight, ripples::kRate, radian_s}, waking_m);
}

Allowance RippleSolver::allowance() const {
  return {static_cast<size_t>(std::max(params_.most_bricks / 4, kFreeBricks)),
          std::max(params_.most_bricks / 64, kPlayersBricks)};
}

std::vector<Place2> RippleSolver::InOrderOfClaim(const std::set<Place2>& bricks,
                                                 std::span<const Fleet> fleets,
                                                 const Allowance& allowed) const {
  std::vector<FleetBricks> under(fleets.size());
  for (size_t fleet = 0; fleet < fleets.size(); ++fleet) {
    const auto& [hulls_m, player] = fleets[fleet];
    under[fleet] = {std::vector<Place2>(hulls_m.size()), player};
    std::ranges::transform(hulls_m, under[fleet].bricks.begin(), [&](const Vec3d& hull_m) {
      return BrickAt((hull_m - CentreOf({})) / params_.cell_m);
    });
  }
  return InTurns(bricks, under, sheet_, allowed);
}

size_t RippleSolver::CountAsleep() const {
  size_t count = 0;
  for (size_t index = 0; index < placed_.size(); ++index) {
    const Place2& brick = placed_[index].first;
    if ((index == 0 || placed_[index - 1].first != brick) && sheet_.SlotOf(brick) == 0) ++count;
  }
  return count;
}

// Between surveys, what little room there is goes to the first in turn.
void RippleSolver::WakeFirstInTurn(std::span<const Fleet> fleets, std::vector<Place2>& unfathomed) {
  std::set<Place2> reached;
  for (const auto& [brick, rise] : placed_) reached.insert(reached.end(), brick);
  Allowance allowed = allowance();
  allowed.free -= std::min(allowed.free, sheet_.slots().size());
  std::vector<Place2> first = InOrderOfClaim(reached, fleets, allowed);
  first.resize(std::min(first.size(), params_.most_bricks - plenty()));
  for (const Place2& brick : first) Wake(brick, unfathomed);
}

// The last in turn lose their faint waves first. Some room stays free for new ones.
std::set<Place2> RippleSolver::ShareOut(const std::set<Place2>& wanted,
                                        std::span<const Fleet> fleets) {
  const float fullness = static_cast<float>(sheet_.slots().size()) / params_.most_bricks;
  const std::vector<Place2> in_order = InOrderOfClaim(wanted, fleets, allowance());
  if (in_order.size() <= plenty()) return {in_order.begin(), in_order.end()};
  std::set<Place2> tall = Look(kWakingM * std::exp2(20 * std::max(fullness - 0.75f, 0.0f))).wanted;
  for (const auto& [brick, rise] : placed_) tall.insert(brick);
  const size_t room = params_.most_bricks - params_.most_bricks / 16;
  std::set<Place2> kept;
  for (const Place2& brick : in_order) {
    if (kept.size() >= plenty() && !tall.contains(brick)) continue;
    crowded_ = kept.size() == room;
    if (crowded_) break;
    kept.insert(brick);
  }
  return kept;
}

void RippleSolver::Reshape(std::span<const Fleet> fleets) {
  Sheet::Survey survey = Look(kWakingM);
  crowded_ = false;
  if (std::max(survey.wanted.size(), sheet_.slots().size()) + CountAsleep() >
      std::min(plenty(), allowance().free)) {
    for (const auto& [brick, rise] : placed_) survey.wanted.insert(brick);
    survey.wanted = ShareOut(survey.wanted, fleets);
  }
  std::vector<Place2> unfathomed;
  for (const auto& [brick, sum] : survey.sums) {
    if (!survey.wanted.contains(brick)) {
      sheet_.Remove(brick);
    } else if ((steps_ / kSheetMargin + brick.x + brick.y) % kSurveysADepth == 0) {
      unfathomed.push_back(brick);
    }
  }
  for (const Place2& brick : survey.wanted) Wake(brick, unfathomed);
  Fathom(unfathomed);
}

void RippleSolver::Place(const WaterEmitter& given, double dt_s) {
  const WaterEmitter emitter = Resolved(given, params_.cell_m);
  const double cell_m = params_.cell_m;
  const double reach_m = kShapeReach * emitter.radius_m + Length(emitter.velocity_mps) * dt_s;
  const Vec3d at = (emitter.position_m - CentreOf({})) / cell_m,
              extent = emitter.Extent(reach_m) / cell_m;
  const Vec3f half = Cast<float>(emitter.half_length_m / emitter.radius_m);
  const Vec3f step = Cast<float>(emitter.velocity_mps * (dt_s / emitter.radius_m));
  const bool splash = emitter.kind == WaterEmitterKind::kSplash;
  const bool wakes = splash || Length(emitter.velocity_mps) > kSlightestMps;
  const auto lid = static_cast<float>(LidOf(given, emitter.radius_m) / cell_m);
  const Place2 first = BrickAt(at - extent), last = BrickAt(at + extent);
  for (Place2 brick = first; brick.y <= last.y; ++brick.y) {
    for (brick.x = first.x; brick.x <= last.x; ++brick.x) {
      if (!wakes && sheet_.SlotOf(brick) == 0) continue;
      const Place2 cell = brick.CellAt(0);
      const Vec3d middle_m = CentreOf(cell) + Vec3d{1, 1, 0} * (cell_m * (kSheetSide - 1) / 2);
      if (emitter.DistanceTo(middle_m.x, middle_m.y) > reach_m + 0.71 * kSheetSide * cell_m)
        continue;
      placed_.push_back(
          {brick,
           {static_cast<float>(at.x - cell.x), static_cast<float>(at.y - cell.y),
            static_cast<float>(cell_m / emitter.radius_m), half.x, half.y,
            1 / std::max(Dot(half, half), 1e-12f), step.x, step.y, static_cast<float>(extent.y),
            static_cast<float>(emitter.amount), lid, splash}});
    }
  }
}

// A wake follows the hull's speed through the water.
void RippleSolver::Disturb(double dt_s, std::span<const WaterEmitter> emitters,
                           std::span<const Fleet> fleets) {
  std::vector<Vec3d> hulls_m;
  for (const WaterEmitter& emitter : emitters) {
    if (params_.drifts && emitter.kind == WaterEmitterKind::kHull)
      hulls_m.push_back(emitter.position_m);
  }
  const std::vector<WaterPoint> waters =
      hulls_m.empty() ? std::vector<WaterPoint>() : still_(hulls_m);
  auto water = waters.begin();
  placed_.clear();
  for (WaterEmitter emitter : emitters) {
    const bool hull = emitter.kind == WaterEmitterKind::kHull;
    if (hull && params_.drifts) emitter.velocity_mps -= Cast<double>(water++->velocity_mps);
    if (emitter.ripples()) Place(emitter, dt_s);
  }
  std::ranges::stable_sort(placed_, {}, [](const auto& entry) { return entry.first.key(); });

  std::vector<Place2> unfathomed;
  const size_t room = std::ranges::any_of(fleets, &Fleet::player) ? allowance().free : plenty();
  const bool short_of_room = sheet_.slots().size() + CountAsleep() > std::min(room, plenty());
  if (short_of_room) WakeFirstInTurn(fleets, unfathomed);
  Raise(short_of_room, unfathomed);
}

void RippleSolver::Raise(bool short_of_room, std::vector<Place2>& unfathomed) {
  std::set<Place2> uncovered(covered_.begin(), covered_.end());
  covered_.clear();
  std::vector<SheetBrick> bricks;
  std::vector<ripples::RaisedBrick> lists;
  std::vector<ripples::PlacedRise> rises;
  for (size_t first = 0, end = 0; first < placed_.size(); first = end) {
    while (end < placed_.size() && placed_[end].first == placed_[first].first)
      rises.push_back(placed_[end++].second);
    const Place2& brick = placed_[first].first;
    const int slot = short_of_room ? sheet_.SlotOf(brick) : Wake(brick, unfathomed);
    if (slot == 0) continue;
    bricks.push_back({slot});
    lists.push_back({static_cast<int32_t>(first), static_cast<int32_t>(end)});
    uncovered.erase(brick);
    covered_.push_back(brick);
  }
  for (const Place2& brick : uncovered) {
    if (sheet_.SlotOf(brick) == 0) continue;
    bricks.push_back({sheet_.SlotOf(brick)});
    lists.emplace_back();
  }
  Fathom(unfathomed);
  raised_.Assign(bricks);
  lists_.Assign(lists);
  rises_.Assign(rises);
  device_.ForEach(
      "ripples.raise", std::ssize(bricks) * kSheetCells,
      ripples::RaiseSurface{raised_.const_view(), lists_.const_view(), rises_.const_view(),
                            speeds_.read(), state_.write(), covers_.write()});
}

void RippleSolver::Step(double dt_s, std::span<const WaterEmitter> emitters,
                        std::span<const Fleet> fleets) {
  Disturb(dt_s, emitters, fleets);
  const double part_s = dt_s / kSubsteps, per_s = std::sqrt(kGravity / params_.cell_m);
  const double cells_per_square = 1 / (kGravity * params_.cell_m);
  for (int part = 0; part < kSubsteps; ++part) {
    const ripples::StepWaves step{
        static_cast<float>(part_s),
        static_cast<float>(part_s * per_s * per_s),
        static_cast<float>(part_s * per_s * kViscosity),
        static_cast<float>(std::exp(-part_s / params_.decay_s)),
        static_cast<float>(std::exp(-part_s * per_s * kSoundDamping)),
        static_cast<float>(cells_per_square),
        static_cast<float>(cells_per_square * params_.speed_mps * params_.speed_mps),
        sheet_.bricks(),
        speeds_.read(),
        covers_.read(),
        state_.read(),
        next_.write()};
    device_.ForEach("ripples.step", sheet_.items(), step, stepped_);
    state_.Swap(next_);
  }
  if (currents_ != nullptr) {
    device_.ForEach(
        "ripples.drift", sheet_.items(),
        ripples::DriftWaves{static_cast<float>(dt_s / params_.cell_m), sheet_.bricks(),
                            speeds_.read(), currents_->read(), state_.read(), next_.write()});
    state_.Swap(next_);
  }
  if (++steps_ % kSheetMargin == 0 && sound()) Reshape(fleets);
}

std::vector<float> RippleSolver::Read(std::span<const Place2> cells, int planes) {
  return sheet_.Gather(state_, planes, cells);
}

std::vector<Undulation> RippleSolver::Sample(std::span<const Vec3d> points_m) {
  std::vector<Square> squares;
  std::vector<Place2> cells;
  for (const Vec3d& point_m : points_m) {
    const Vec3d at = (point_m - CentreOf({})) / params_.cell_m;
    const double x = Clamp(at.x, -2.0, 1.0 * params_.cells.x),
                 y = Clamp(at.y, -2.0, 1.0 * params_.cells.y);
    const Place2 first{static_cast<int>(std::floor(x)), static_cast<int>(std::floor(y))};
    squares.push_back({static_cast<float>(x - first.x), static_cast<float>(y - first.y),
                       static_cast<float>(params_.cell_m)});
    for (int corner = 0; corner < 4; ++corner)
      cells.push_back({first.x + corner % 2, first.y + corner / 2});
  }
  const std::vector<float> values = Read(cells);
  std::vector<Undulation> waves(points_m.size());
  for (size_t i = 0; i < waves.size(); ++i) {
    const auto plane = [&](int which) {
      std::array<float, 4> corners{};
      for (size_t corner = 0; corner < 4; ++corner) {
        corners[corner] = values[(4 * i + corner) * ripples::kSurfacePlanes + which];
      }
      return corners;
    };
    waves[i] = squares[i].Shape(plane(ripples::kHeight));
    waves[i].velocity_mps.z = squares[i].Blend(plane(ripples::kRate));
  }
  return waves;
}

void RippleSolver::FathomAgain(const Bounds& box) {
  const Place2 first = BrickAt((box.low - CentreOf({})) / params_.cell_m),
               last = BrickAt((box.high - CentreOf({})) / params_.cell_m);
  std::vector<Place2> bricks;
  for (const auto& [brick, slot] : sheet_.slots()) {
    if (brick.x >= first.x && brick.x <= last.x && brick.y >= first.y && brick.y <= last.y)
      bricks.push_back(brick);
  }
  Fathom(bricks);
}

std::vector<Place2> RippleSolver::Mend() {
  std::vector<Place2> faulty;
  std::vector<float> state(state_.floats());
  for (const auto& [brick, slot] : sheet_.slots()) {
    state_.Get(slot, state);
    if (!std::ranges::all_of(state, [](float value) { return std::abs(value) < 1e6f; }))
      faulty.push_back(brick);
  }
  for (const Place2& brick : faulty) sheet_.Remove(brick);
  stepped_.Take();
  return faulty;
}

void RippleSolver::Restore(int64_t steps) {
  sheet_.Clear();
  steps_ = steps;
  stepped_.Take();
  crowded_ = false;
}

bool RippleSolver::IsBrick(size_t floats) {
  constexpr size_t kUnder = size_t{kSheetCells} * (ripples::kStatePlanes - ripples::kSurfacePlanes);
  const size_t whole = floats < BrickFloats(false) ? floats + kUnder : floats;
  return whole == BrickFloats(false) || whole == BrickFloats(true);
}

bool RippleSolver::RestoreBrick(const Place2& brick, std::span<const float> planes) {
  const int slot = sheet_.Add(brick);
  if (slot == 0) return false;
  std::vector<float> state(state_.floats());
  const size_t stored = planes.size() < BrickFloats(false)
                            ? size_t{kSheetCells} * ripples::kSurfacePlanes
                            : state.size();
  std::ranges::copy(planes.first(stored), state.begin());
  state_.Set(slot, state);
  speeds_.Set(slot, planes.subspan(stored, kSheetCells));
  covers_.Set(slot, std::vector<float>(covers_.floats()));
  if (currents_ == nullptr) return true;
  std::vector<float> currents(currents_->floats());
  std::ranges::copy(planes.subspan(stored + kSheetCells), currents.begin());
  currents_->Set(slot, currents);
  return true;
}

}  // namespace leeward
