#include "kernels/ripples/solver.h"

#include <algorithm>

#include "kernels/water/gravity.h"

namespace leeward {
namespace {

constexpr float kWakingM = 0.002f;
// Of the time in which a wave crosses a cell.
constexpr double kViscosity = 0.08;
// A river's level changes, so each brick looks at the depth again after this many surveys.
constexpr int kSurveysADepth = 16;
// In cells. The grid would turn a narrower shape into noise.
constexpr double kLeastRadius = 2;

// How far an emitter raises the surface at a point in one step.
double RiseAt(const WaterEmitter& emitter, const Vec3d& point_m, double dt_s) {
  const auto squared = [&](const Vec3d& at) {
    return std::pow(emitter.DistanceTo(at.x, at.y) / emitter.radius_m, 2);
  };
  const double here = squared(point_m);
  // A crater, and a rim that holds its water.
  if (emitter.kind == WaterEmitterKind::kSplash)
    return -emitter.amount * (1 - here) * std::exp(-here);
  // What the hull displaces rises at its bow, and falls in at its stern. At rest it does nothing.
  return emitter.amount *
         (std::exp(-here) - std::exp(-squared(point_m + emitter.velocity_mps * dt_s)));
}

// A widened shape moves as much water as it would have.
WaterEmitter Resolved(WaterEmitter emitter, double cell_m) {
  const double radius_m = std::max(emitter.radius_m, kLeastRadius * cell_m);
  const double length_m = Length(emitter.half_length_m);
  emitter.amount *=
      emitter.radius_m * (emitter.radius_m + length_m) / (radius_m * (radius_m + length_m));
  emitter.radius_m = radius_m;
  return emitter;
}

}  // namespace

RippleSolver::RippleSolver(Device& device, const RippleParams& params, Depths depths)
    : device_(device),
      params_(params),
      depths_(std::move(depths)),
      sheet_(device, params.cells, params.most_bricks),
      speeds_(sheet_.AddPlanes(1)),
      state_(sheet_.AddPlanes(ripples::kStatePlanes)),
      next_(sheet_.AddPlanes(ripples::kStatePlanes)),
      raised_(device),
      rises_(device) {}

std::vector<float> RippleSolver::DepthsOf(const Place2& brick) const {
  std::vector<Vec3d> centres_m(kSheetCells);
  for (int cell = 0; cell < kSheetCells; ++cell) centres_m[cell] = CentreOf(brick.CellAt(cell));
  return depths_(centres_m);
}

std::vector<float> RippleSolver::SpeedsOf(const Place2& brick) const {
  std::vector<float> squares = DepthsOf(brick);
  const auto most = static_cast<float>(params_.speed_mps * params_.speed_mps);
  for (float& square : squares) square = Clamp(kGravity * square, 0.0f, most);
  return squares;
}

int RippleSolver::Wake(const Place2& brick) {
  if (const int slot = sheet_.SlotOf(brick); slot != 0) return slot;
  crowded_ |= sheet_.full();
  const int slot = sheet_.Add(brick);
  if (slot == 0) return 0;
  speeds_.Set(slot, SpeedsOf(brick));
  state_.Set(slot, std::vector<float>(state_.floats()));
  return slot;
}

void RippleSolver::Reshape() {
  const auto crossing_s = static_cast<float>(params_.cell_m / params_.speed_mps);
  const Sheet::Survey survey =
      sheet_.Look(state_, {ripples::kHeight, ripples::kRate, crossing_s}, kWakingM);
  for (const auto& [brick, sum] : survey.sums) {
    if (!survey.wanted.contains(brick)) {
      sheet_.Remove(brick);
    } else if ((steps_ / kSheetMargin + brick.x + brick.y) % kSurveysADepth == 0) {
      speeds_.Set(sheet_.SlotOf(brick), SpeedsOf(brick));
    }
  }
  crowded_ = false;
  for (const Place2& brick : survey.wanted) Wake(brick);
}

void RippleSolver::Disturb(double dt_s, std::span<const WaterEmitter> emitters) {
  std::map<Place2, std::array<float, kSheetCells>> plan;
  for (const WaterEmitter& given : emitters) {
    const bool sails = given.kind == WaterEmitterKind::kHull && Length(given.velocity_mps) > 0;
    if (!sails && given.kind != WaterEmitterKind::kSplash) continue;
    const WaterEmitter emitter = Resolved(given, params_.cell_m);
    const double reach_m = kShapeReach * emitter.radius_m + Length(emitter.velocity_mps) * dt_s;
    const auto corner = [&](double sign) {
      const Vec3d at =
          (emitter.position_m + emitter.Extent(reach_m) * sign - CentreOf({})) / params_.cell_m;
      return Place2{static_cast<int>(Clamp(at.x, 0.0, params_.cells.x - 1.0)),
                    static_cast<int>(Clamp(at.y, 0.0, params_.cells.y - 1.0))};
    };
    const Place2 first = corner(-1), last = corner(1);
    for (Place2 cell = first; cell.y <= last.y; ++cell.y) {
      for (cell.x = first.x; cell.x <= last.x; ++cell.x) {
        plan[cell.brick()][cell.in_brick()] +=
            static_cast<float>(RiseAt(emitter, CentreOf(cell), dt_s));
      }
    }
  }
  std::vector<SheetBrick> bricks;
  std::vector<float> rises, depths_m;
  for (const auto& [brick, plane] : plan) {
    const int slot = Wake(brick);
    if (slot == 0) continue;
    bricks.push_back({slot});
    rises.insert(rises.end(), plane.begin(), plane.end());
    std::ranges::copy(DepthsOf(brick), std::back_inserter(depths_m));
  }
  raised_.Assign(bricks);
  rises.insert(rises.end(), depths_m.begin(), depths_m.end());
  rises_.Assign(rises);
  device_.ForEach("ripples.raise", std::ssize(depths_m),
                  ripples::RaiseSurface{raised_.const_view(), rises_.const_view(), speeds_.read(),
                                        state_.write()});
}

void RippleSolver::Step(double dt_s, std::span<const WaterEmitter> emitters) {
  const ripples::StepWaves step{static_cast<float>(dt_s),
                                static_cast<float>(dt_s / (params_.cell_m * params_.cell_m)),
                                static_cast<float>(kViscosity * params_.cell_m / params_.speed_mps),
                                static_cast<float>(std::exp(-dt_s / params_.decay_s)),
                                sheet_.bricks(),
                                speeds_.read(),
                                state_.read(),
                                next_.write()};
  device_.ForEach("ripples.step", sheet_.items(), step, stepped_);
  state_.Swap(next_);
  Disturb(dt_s, emitters);
  if (++steps_ % kSheetMargin == 0 && sound()) Reshape();
}

std::vector<float> RippleSolver::Read(std::span<const Place2> cells) {
  return sheet_.Gather(state_, ripples::kStatePlanes, cells);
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
        corners[corner] = values[(4 * i + corner) * ripples::kStatePlanes + which];
      }
      return corners;
    };
    waves[i] = squares[i].Shape(plane(ripples::kHeight));
    waves[i].velocity_mps.z = squares[i].Blend(plane(ripples::kRate));
  }
  return waves;
}

void RippleSolver::Restore(int64_t steps) {
  sheet_.Clear();
  steps_ = steps;
  stepped_.Take();
  crowded_ = false;
}

bool RippleSolver::RestoreBrick(const Place2& brick, std::span<const float> planes) {
  const int slot = sheet_.Add(brick);
  if (slot == 0) return false;
  state_.Set(slot, planes.first(state_.floats()));
  speeds_.Set(slot, planes.last(kSheetCells));
  return true;
}

}  // namespace leeward
