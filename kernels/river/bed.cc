#include "kernels/river/bed.h"

#include <algorithm>

#include "kernels/river/cell.h"
#include "kernels/river/sea_reach.h"

namespace leeward {
namespace {

// Ground that falls less toward an open edge counts as level, and drains as if by the second.
constexpr double kLeastFall = 2e-4, kLevelFall = 1e-3;
constexpr int kClimbCells = 8;
// So that rounding lets nothing of a still lake over.
constexpr double kWeirMargin = 1 + 1e-6;
// A solid is a barrier if it is this high over the bed, so water passes under bridges.
constexpr double kLowestBarrierM = 0.25;
// The cells' centres may miss this much of the sea's greatest depth.
constexpr double kMissedDepthM = 0.25;

double Turn(const Vec2d& from, const Vec2d& to, const Vec2d& point) {
  return (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x);
}

// A centre on the gate's line is on its right.
bool Parts(const RiverGate& gate, const Vec2d& a, const Vec2d& b) {
  return (Turn(gate.from_m, gate.to_m, a) > 0) != (Turn(gate.from_m, gate.to_m, b) > 0) &&
         Turn(a, b, gate.from_m) * Turn(a, b, gate.to_m) <= 0;
}

}  // namespace

// The distance to a convex shape has one least value along a segment, which golden sections find.
bool RiverDam::Blocks(const Vec3d& from_m, const Vec3d& to_m) const {
  const auto distance = [&](double share) {
    return shape.Distance(
        Rotate(Conjugate(rotation), Cast<float>(from_m + (to_m - from_m) * share - centre_m)));
  };
  const double length_m = Length(to_m - from_m);
  double low = 0, high = 1;
  while ((high - low) * length_m > 1e-3) {
    const double first = std::lerp(low, high, 0.382), second = std::lerp(low, high, 0.618);
    const float at_first = distance(first), at_second = distance(second);
    const float least = std::min(at_first, at_second);
    if (least <= 1e-3f) return true;
    if (least > (high - low) * length_m * 0.382) return false;
    (at_first < at_second ? high : low) = at_first < at_second ? second : first;
  }
  return false;
}

Place2 RiverBed::CellAt(double x_m, double y_m) const {
  return {static_cast<int>(Clamp((x_m - origin_m.x) / cell_m, 0.0, cells.x - 1.0)),
          static_cast<int>(Clamp((y_m - origin_m.y) / cell_m, 0.0, cells.y - 1.0))};
}

bool RiverBed::IsDeepSea(const Place2& cell, double height_m) const {
  if (!sea_level_m || height_m >= *sea_level_m - held_m()) return false;
  const Vec2d at_m = CentreOf(cell);
  return sea == nullptr || sea->RiseToReach(at_m.x, at_m.y) == 0;
}

bool RiverBed::IsOpenSea(const Place2& cell, double height_m) const {
  if (!sea_level_m || height_m >= *sea_level_m) return false;
  if (IsDeepSea(cell, height_m)) return true;
  if (sea == nullptr) return false;
  const Vec2d at_m = CentreOf(cell);
  double deepest_m = sea_moves ? sea->deepest_inland_m() : HUGE_VAL;
  for (int side = 0; side < kSides; ++side) {
    if (!Holds(cell.Toward(side)) && edges[side] != RiverEdge::kClosed)
      deepest_m = std::min(deepest_m, sea->DeepestFromEdge(at_m, side));
  }
  return deepest_m < held_m() + kMissedDepthM && *sea_level_m - height_m > deepest_m / 2 &&
         sea->RiseToReach(at_m.x, at_m.y) == 0;
}

bool RiverBed::IsShore(const Place2& brick) const {
  constexpr int kPadded = kSheetSide + 2;
  const Place2 corner = brick.CellAt(0);
  bool found[2] = {};
  for (int i = 0; i < kPadded * kPadded && sea_level_m && !(found[0] && found[1]); ++i) {
    const Place2 cell{corner.x + i % kPadded - 1, corner.y + i / kPadded - 1};
    if (Holds(cell)) found[IsOpenSea(cell, HeightOf(cell)) ? 1 : 0] = true;
  }
  return found[0] && found[1];
}

double RiverBed::FirstDepth(const Place2& cell, double height_m) const {
  if (!sea_level_m || height_m >= *sea_level_m) return 0;
  const Vec2d at_m = CentreOf(cell);
  return first_sea == nullptr || first_sea->RiseToReach(at_m.x, at_m.y) == 0
             ? *sea_level_m - height_m
             : 0;
}

double RiverBed::SillBetween(const Vec2d& a_m, const Vec2d& b_m, double bed_m) const {
  double sill_m = scene.BarrierBetween(a_m, b_m, bed_m, kLowestBarrierM);
  for (const RiverGate& gate : gates) {
    if (Parts(gate, a_m, b_m))
      sill_m = std::max(sill_m, (1 - gate.opening) * (gate.crest_m - bed_m));
  }
  return sill_m;
}

double RiverBed::SillBetween(const Place2& a, const Place2& b, double bed_m,
                             std::span<const RiverDam> near) const {
  // In one order, so that both cells get the same bits.
  const Vec2d low = CentreOf(std::min(a, b)), high = CentreOf(std::max(a, b));
  // Together, since one may stand on another.
  const auto is_dammed = [&](double up_m) {
    return std::ranges::any_of(near, [&](const RiverDam& dam) {
      return dam.Blocks({low.x, low.y, bed_m + up_m}, {high.x, high.y, bed_m + up_m});
    });
  };
  return std::max(SillBetween(low, high, bed_m), HeightOfBarrier(is_dammed, kLowestBarrierM));
}

std::pair<double, double> RiverBed::EdgeFace(const Place2& cell, int side, double own_m,
                                             double inland_m) const {
  // An edge under the sea would drain the sea.
  const double high_m = std::max(tide_m, flood_m);
  const Vec2d at_m = CentreOf(cell);
  const bool at_sea = sea_level_m && own_m < *sea_level_m + high_m &&
                      (own_m < *sea_level_m || sea == nullptr ||
                       sea->RiseToReach(at_m.x, at_m.y) <= high_m + SeaReach::kStepM);
  if (edges[side] == RiverEdge::kClosed || at_sea) return {0, river::kWall};
  const double rise_m = own_m - inland_m;
  const auto lake = edge_levels_m.find(cell);
  if (edges[side] == RiverEdge::kOpen && lake != edge_levels_m.end())
    return {0, river::kWeirEdge - (lake->second - own_m) * kWeirMargin};
  if (rise_m < -kLeastFall * cell_m) return {rise_m, river::kFallingEdge};
  // Where the ground climbs on, as at a valley's head, water would only pond there.
  Place2 inland = cell;
  for (int i = 0; i < kClimbCells && Holds(inland.Toward(side ^ 1)); ++i)
    inland = inland.Toward(side ^ 1);
  const bool climbs =
      rise_m > kLeastFall * cell_m && own_m - HeightOf(inland) > kClimbCells * kLeastFall * cell_m;
  if (climbs) return {0, river::kWall};
  return {-kLevelFall * cell_m, river::kLevelEdge};
}

std::vector<float> RiverBed::Bake(const Place2& brick) const {
  constexpr int kPadded = kSheetSide + 2;
  const Place2 corner = brick.CellAt(0);
  std::vector<double> heights_m(size_t{kPadded} * kPadded);
  std::vector<bool> at_sea(heights_m.size());
  for (int i = 0; i < kPadded * kPadded; ++i) {
    const Place2 cell{corner.x + i % kPadded - 1, corner.y + i / kPadded - 1};
    heights_m[i] = HeightOf(cell);
    at_sea[i] = IsOpenSea(cell, heights_m[i]);
    if (at_sea[i]) heights_m[i] = sea_level_m.value_or(0) - held_m() - 1e-9;
  }
  const auto index = [&](const Place2& cell) {
    return (cell.y - corner.y + 1) * kPadded + cell.x - corner.x + 1;
  };
  const auto height = [&](const Place2& cell) { return heights_m[index(cell)]; };
  std::vector<RiverDam> near;
  const Vec2d first_m = CentreOf({corner.x - 1, corner.y - 1}),
              last_m = CentreOf({corner.x + kSheetSide, corner.y + kSheetSide});
  std::ranges::copy_if(dams, std::back_inserter(near), [&](const RiverDam& dam) {
    return dam.bounds().Overlaps(
        {{first_m.x, first_m.y, -HUGE_VAL}, {last_m.x, last_m.y, HUGE_VAL}});
  });
  // The rise and the sill.
  const auto face = [&](const Place2& cell, int side) -> std::pair<double, double> {
    const Place2 other = cell.Toward(side), behind = cell.Toward(side ^ 1);
    const double own_m = height(cell);
    if (!Holds(cell)) return {0, river::kWall};
    if (Holds(other)) {
      if (at_sea[index(cell)] && at_sea[index(other)]) return {0, river::kWall};
      return {height(other) - own_m,
              SillBetween(cell, other, std::max(own_m, height(other)), near)};
    }
    return EdgeFace(cell, side, own_m, Holds(behind) ? height(behind) : own_m);
  };

  std::vector<float> planes(size_t{river::kBedPlanes} * kSheetCells);
  for (int i = 0; i < kSheetCells; ++i) {
    const Place2 cell = brick.CellAt(i);
    for (int side = 0; side < kSides; ++side) {
      const auto [rise_m, sill_m] = face(cell, side);
      planes[(river::kRise + side) * kSheetCells + i] = static_cast<float>(rise_m);
      planes[(river::kSill + side) * kSheetCells + i] = static_cast<float>(sill_m);
    }
    const double depth_m = at_sea[index(cell)] ? held_m() : 0;
    planes[river::kHeld * kSheetCells + i] = static_cast<float>(Holds(cell) ? depth_m : -1);
    planes[river::kManningSquared * kSheetCells + i] =
        cover ? static_cast<float>(cover->ManningSquaredOver(CentreOf(cell), cell_m).value_or(-1))
              : -1;
  }
  return planes;
}

}  // namespace leeward
