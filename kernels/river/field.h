// A river's state at places in the world.
#pragma once

#include "kernels/river/solver.h"
#include "kernels/water/point.h"

namespace leeward {

// The open sea has its true depth here. `beds_m` has each cell's height.
std::vector<RiverNode> ReadRiverNodes(RiverSolver& solver, std::span<const Place2> cells,
                                      std::span<const double> beds_m);

// Blended between the cells' centres. Outside the river's cells a point is dry. z is unused.
std::vector<RiverPoint> SampleRiver(RiverSolver& solver, std::span<const Vec3d> points_m);

}  // namespace leeward
