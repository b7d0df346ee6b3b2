// What bodies collide with, and which of it each one must look out for in a step.
#pragma once

#include "kernels/deform/access.h"
#include "kernels/deform/body.h"
#include "kernels/deform/walls.h"
#include "kernels/geometry/solids.h"

namespace leeward::deform {

// From the body's origin.
struct Obstacles {
  std::vector<CellEmitter> shapes;
  // Plane after plane, each with one wall for every vertex.
  std::vector<Quad> walls;
};

// A wall that nothing touches.
inline constexpr Quad kNoWall{{}, -1e9f};

class Scenery {
 public:
  Scenery() = default;
  // `ground` gives a height, which is never over `top_m`.
  Scenery(Ground ground, double top_m, Solids solids = {});

  // Boxes, spheres and capsules are shapes. The ground, meshes, squashed spheres, what is thin and
  // all that is near a hollow are walls.
  void FindObstacles(const Body& body, double dt_s, Obstacles& found) const;

  // As they are at the step's start.
  std::vector<VolumeEmitterOf<double>> colliders;

 private:
  void AddGround(const Body& body, const WallFinder* hollows, double dt_s, Obstacles& found) const;

  Ground ground_;
  double top_m_ = 0;
  Solids solids_;
  BoundsTree tree_;
};

}  // namespace leeward::deform
