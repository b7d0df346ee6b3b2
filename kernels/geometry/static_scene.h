// All that stands still in a world, the ground and the solids, and what solvers ask about it.
#pragma once

#include <functional>
#include <vector>

#include "kernels/geometry/solids.h"

namespace leeward {

// A height at (x, y). Called from many threads.
using HeightField = std::function<double(double x_m, double y_m)>;

// A plane, as seen from a point.
struct Wall {
  Vec3d normal;
  double distance_m = 0;  // Of the point, in front of it.
};

// The corners of a box's cubic cells. They count from 1, and there is one more layer below, at 0.
struct NodeLattice {
  Vec3d origin_m;  // Of node (1, 1, 1).
  double cell_m = 1;
  Vec3i cells;

  Vec3i last() const { return cells + Vec3i{1, 1, 1}; }
  int Stride(int axis) const {
    return axis == 0 ? 1 : (cells.x + 2) * (axis == 1 ? 1 : cells.y + 2);
  }
  int IndexOf(const Vec3i& node) const { return node.x + node.y * Stride(1) + node.z * Stride(2); }
  Vec3d PointOf(const Vec3i& node) const {
    return origin_m + Cast<double>(node - Vec3i{1, 1, 1}) * cell_m;
  }
};

// By NodeLattice::IndexOf.
struct NodeDistances {
  static constexpr int32_t kNoSolid = -1;

  std::vector<float> cells;  // Negative inside matter.
  // Within two cells of a solid that is nearer than the ground, its place in the list of solids.
  std::vector<int32_t> nearest_solids;
};

// Constant, cheap to copy, and safe on any thread. Metres and world axes throughout.
// SurfaceFinder gives its nearest surfaces.
struct StaticScene {
  HeightField ground;  // May be empty.
  Solids solids;
  double top_m = HUGE_VAL;  // The ground is nowhere higher.

  // Under the ground, and not in a hollow.
  bool IsBuried(const Vec3d& point_m) const;
  // Whether the segment meets a solid or the ground. That is looked for most closely near `from_m`.
  bool Blocks(const Vec3d& from_m, const Vec3d& to_m) const;
  // How high over `floor_m` solids shut the level way between two places, to a 64th. It is 0 if the
  // way is open at `lowest_m` over the floor.
  double BarrierBetween(const Vec2d& a, const Vec2d& b, double floor_m, double lowest_m) const;

  // The next two need a ground. This is its tangent plane under a point, where it is `height_m`.
  Wall GroundUnder(const Vec3d& point_m, double height_m) const;
  struct GroundFit {
    Wall plane;          // As seen from the corner.
    double stray_m = 0;  // The most that the ground is over or under it.
  };
  // The plane that best fits the ground over a square, whose south-west corner is given.
  GroundFit FitGround(const Vec3d& corner_m, double side_m) const;

  // Signed distances, which are cut off at ± `far_cells`. Porous solids count for nothing. Whatever
  // is thinner than `least_wall_cells`, as an open mesh is, is made that thick.
  NodeDistances DistancesAt(const NodeLattice& nodes, float least_wall_cells,
                            float far_cells) const;
};

// The height up to which `blocks(height)` holds, to a 64th, or 0 if it does not at `lowest_m`.
template <class Blocks>
double HeightOfBarrier(const Blocks& blocks, double lowest_m) {
  constexpr int kDoublings = 10, kHalvings = 6;
  if (!blocks(lowest_m)) return 0;
  double low_m = lowest_m;
  for (int i = 0; i < kDoublings && blocks(2 * low_m); ++i) low_m *= 2;
  for (int i = 1; i <= kHalvings; ++i) {
    if (const double up_m = low_m * (1 + std::ldexp(1.0, -i)); blocks(up_m)) low_m = up_m;
  }
  return low_m;
}

}  // namespace leeward
