// Finds where rain reaches a surface, by casting rays at its own mesh, the ground and the solids.
// It sweeps over the surface a few rays at a time: coarsely at first, then more finely, and again
// whenever the view has changed.
#pragma once

#include "kernels/geometry/motion.h"
#include "kernels/geometry/static_scene.h"
#include "kernels/surface/solver.h"

namespace leeward {

struct Shelter {
  // `toward` is where the rain comes from, as a unit vector in world axes.
  void Sweep(int rays, const Vec3d& toward, const Pose& pose, const TriangleMesh& mesh,
             const StaticScene& scene, surface::FilmSolver& solver);

  int64_t patch = 0;  // The run of cells that one ray stands for, or 0 before the first sweep.
  int64_t next = 0;   // The cell that the sweep has come to.
  // At its start: that direction in the world's axes and in the mesh's, and the position.
  std::array<Vec3d, 3> view;
};

}  // namespace leeward
