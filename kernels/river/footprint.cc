#include "kernels/river/footprint.h"

#include <numbers>

namespace leeward {
namespace {

// A current brings its water most of the way to its velocity in this time.
constexpr double kCurrentS = 0.5;

}  // namespace

std::vector<Place2> CellsUnder(const WaterEmitter& emitter, const RiverBed& bed) {
  const Vec3d low_m = emitter.position_m - emitter.Extent(emitter.radius_m);
  const Vec3d high_m = emitter.position_m + emitter.Extent(emitter.radius_m);
  const Place2 first = bed.CellAt(low_m.x, low_m.y), last = bed.CellAt(high_m.x, high_m.y);
  const double reach_m =
      std::max(emitter.radius_m, Length(emitter.half_length_m) > 0 ? bed.cell_m / 2 : 0);
  std::vector<Place2> cells;
  for (int y = first.y; y <= last.y; ++y) {
    for (int x = first.x; x <= last.x; ++x) {
      const Vec2d centre_m = bed.CentreOf({x, y});
      if (emitter.DistanceTo(centre_m.x, centre_m.y) <= reach_m) cells.push_back({x, y});
    }
  }
  if (cells.empty()) cells.push_back(bed.CellAt(emitter.position_m.x, emitter.position_m.y));
  return cells;
}

std::map<Place2, BrickForcing> PlanForcing(std::span<const WaterEmitter> emitters,
                                           const RiverBed& bed, double dt_s) {
  using Plane = river::ForceCells::Plane;
  std::map<Place2, BrickForcing> plan;
  for (const WaterEmitter& emitter : emitters) {
    if (emitter.ripples()) continue;
    const bool drags = emitter.kind == WaterEmitterKind::kDrag;
    const std::vector<Place2> cells = CellsUnder(emitter, bed);
    // A drag is as strong in all, however many cells it happens to cover.
    const double area_m2 = emitter.radius_m * (std::numbers::pi * emitter.radius_m +
                                               4 * Length(emitter.half_length_m));
    const double covered_m2 = bed.cell_m * bed.cell_m * static_cast<double>(cells.size());
    const double grip =
        -std::expm1(-dt_s * (drags ? emitter.amount * area_m2 / covered_m2 : 1 / kCurrentS));
    const double gain_m = emitter.amount * (emitter.lasts() ? dt_s : 1) / covered_m2;
    for (const Place2& cell : cells) {
      BrickForcing& planes = plan[cell.brick()];
      const auto pull = [&](Plane plane, double target) {
        float& value = planes[plane][cell.in_brick()];
        value = static_cast<float>(std::lerp(double{value}, target, grip));
      };
      if (emitter.kind == WaterEmitterKind::kBurst) {
        const Vec2d centre_m = bed.CentreOf(cell);
        const Vec3d out_mps =
            Normalized(Vec3d{centre_m.x, centre_m.y} - emitter.position_m) * emitter.amount;
        // Bursts in one place do not add up.
        planes[Plane::kPullX][cell.in_brick()] = static_cast<float>(out_mps.x);
        planes[Plane::kPullY][cell.in_brick()] = static_cast<float>(out_mps.y);
      } else if (drags || emitter.kind == WaterEmitterKind::kCurrent) {
        pull(Plane::kGrip, 1);
        pull(Plane::kPullX, emitter.velocity_mps.x);
        pull(Plane::kPullY, emitter.velocity_mps.y);
      } else {
        planes[Plane::kGain][cell.in_brick()] += static_cast<float>(gain_m);
      }
    }
  }
  return plan;
}

}  // namespace leeward
