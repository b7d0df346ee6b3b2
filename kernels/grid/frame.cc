#include "kernels/grid/frame.h"

#include <algorithm>

#include "kernels/grid/wall_kernels.h"

namespace leeward {

CellFrame::CellFrame(const GridParams& params)
    : params_(params),
      low_(params.boxless
               ? Cast<double>(Vec3i{kBoxlessReach, kBoxlessReach, kBoxlessReach} - params.box.cells)
               : Vec3d{1, 1, 1}) {}

Vec3f CellFrame::ToCells(const Vec3d& point_m) const {
  return Cast<float>((point_m - params_.box.origin_m) / params_.box.cell_m + low_);
}

Vec3d CellFrame::ToWorld(const Vec3f& point) const {
  return params_.box.origin_m + (Cast<double>(point) - low_) * params_.box.cell_m;
}

std::vector<CellEmitter> CellFrame::ToCells(std::span<const VolumeEmitter> bodies,
                                            std::initializer_list<VolumeEmitterKind> kinds) const {
  const Bounds reach = Bounds{params_.box.origin_m, params_.box.FarCorner()}.Grown(cell_m());
  const float h = cell_m();
  std::vector<CellEmitter> placed;
  for (const VolumeEmitter& body : bodies) {
    if (std::ranges::count(kinds, body.kind) == 0 || !body.bounds().Overlaps(reach)) continue;
    placed.push_back(CellEmitter{body.kind, ToCells(body.centre), body.shape.Scaled(1 / h),
                                 body.rotation, body.velocity / h, body.spin, body.outward / h,
                                 body.smoke, body.heat_k, body.fuel, body.id, body.teleported}
                         .AtLeast(grid::kLeastWall));
  }
  return placed;
}

bool CellFrame::IsReachedFrom(const Vec3d& source_m, const Bounds& reach_m) const {
  const Bounds box{params_.box.origin_m, params_.box.FarCorner()};
  if (!reach_m.Overlaps(box)) return false;
  bool behind_wall = false;
  for (int axis = 0; axis < 3; ++axis) {
    for (int high = 0; high < 2; ++high) {
      const double past_m =
          high == 0 ? box.low[axis] - source_m[axis] : source_m[axis] - box.high[axis];
      const bool open = grid::HasSide(params_.open_sides, axis, high);
      if (open && past_m > 0) return true;
      behind_wall |= past_m > params_.box.cell_m;
    }
  }
  return !behind_wall;
}

double CellFrame::CflStep(double speed, std::span<const CellEmitter> bodies,
                          double acceleration) const {
  double impulses = 0;
  for (const CellEmitter& body : bodies) {
    if (body.kind == VolumeEmitterKind::kImpulse) {
      impulses += body.TopSpeed();
    } else {
      speed = Max<double>(speed, body.TopSpeed());
    }
  }
  speed = Min<double>(speed + impulses, kFastestFlowMps / cell_m());
  const double cfl = params_.cfl;
  return 2 * cfl / Max(speed + std::sqrt(speed * speed + 4 * acceleration * cfl), 1e-3);
}

}  // namespace leeward
