// What bodies collide with, and which of it each one must look out for in a step.
#pragma once

#include "kernels/deform/access.h"
#include "kernels/deform/body.h"
#include "kernels/deform/colliders.h"
#include "kernels/geometry/static_scene.h"

namespace leeward::deform {

// From the body's origin.
struct Obstacles {
  std::vector<CellEmitter> shapes;
  int colliders = 0;  // The first of the shapes, which take loads.
  // Plane after plane, each with one wall for every vertex.
  std::vector<Quad> walls;
};

// A wall that nothing touches.
inline constexpr Quad kNoWall{{}, -1e9f};

struct Environment {
  // Boxes, spheres and capsules are shapes. The ground, meshes, squashed spheres, what is thin and
  // all that is near a hollow are walls.
  void FindObstacles(const Body& body, double time_s, double dt_s, Obstacles& found) const;

  StaticScene scene;
  Colliders colliders;
};

}  // namespace leeward::deform
