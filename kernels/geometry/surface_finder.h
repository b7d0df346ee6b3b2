// The static scene's nearest surfaces, as planes that a point must stay in front of.
#pragma once

#include <span>

#include "kernels/geometry/static_scene.h"

namespace leeward {

// A side of a solid or of a hollow is a wall only where it has air before it and matter behind it,
// so a door lets a thing through. Porous solids count as matter, but for those that only drag.
class SurfaceFinder {
 public:
  // For points within `reach_m`. The scene must outlive it.
  SurfaceFinder(const StaticScene& scene, const Bounds& reach_m);

  // The solids and hollows within the reach, last first.
  std::span<const PlacedSolid* const> near() const { return near_; }
  bool has_hollows() const;
  bool IsMatter(const Vec3d& at_m) const;
  // Of some of those solids, the nearest walls within the reach that face different ways, so that a
  // corner holds. A point that is in matter gets the shortest way out. They last until the next
  // call.
  std::span<const Wall> Around(const Vec3d& at_m, double reach_m,
                               std::span<const PlacedSolid* const> solids);

 private:
  void AddTriangles(const PlacedSolid& placed);
  void AddSide(const PlacedSolid& placed, const Vec3d& own_point, const Vec3d& own_outward);
  bool Parts(const Vec3d& point_m, const Vec3d& normal) const;

  const HeightField& ground_;
  std::vector<const PlacedSolid*> near_;
  Vec3d at_m_;
  double reach_m_ = 0;
  bool in_matter_ = false;
  std::vector<Wall> found_, kept_;
};

}  // namespace leeward
