// The planes that a vertex must stay in front of for a step, where no simple shape will do.
#pragma once

#include <functional>
#include <span>

#include "kernels/geometry/solid.h"

namespace leeward::deform {

using Ground = std::function<double(double x_m, double y_m)>;

struct Wall {
  Vec3d normal;
  double distance_m = 0;  // Of the vertex, in front of it.
};

// A side of a solid or of a hollow is a wall only where it has air before it and matter behind it,
// so a door lets a body through.
class WallFinder {
 public:
  // `near` are all the solids about, last first, and `sided` those to find walls of. The ground may
  // be null. All must outlive it.
  WallFinder(std::span<const PlacedSolid* const> near, std::span<const PlacedSolid* const> sided,
             const Ground& ground);

  // The nearest within the reach that face different ways, so that a corner holds. A vertex that is
  // in matter gets the shortest way out. They last until the next call.
  std::span<const Wall> Around(const Vec3d& at_m, double reach_m);
  bool IsMatter(const Vec3d& at_m) const;

 private:
  void AddTriangles(const PlacedSolid& placed, const Affine& to_own);
  void AddSide(const Solid& solid, const Affine& to_own, const Vec3d& own_point,
               const Vec3d& own_outward);
  bool Parts(const Vec3d& point_m, const Vec3d& normal) const;

  const std::span<const PlacedSolid* const> near_, sided_;
  const Ground& ground_;
  std::vector<Affine> to_own_;
  Vec3d at_m_;
  double reach_m_ = 0;
  bool in_matter_ = false;
  std::vector<Wall> found_, kept_;
};

}  // namespace leeward::deform
