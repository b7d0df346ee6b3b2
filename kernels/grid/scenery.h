// The terrain and its solids, as a signed distance at a grid's nodes.
#pragma once

#include <functional>
#include <vector>

#include "kernels/graph/solids.h"
#include "kernels/grid/shape.h"
#include "kernels/volume/box.h"

namespace leeward::grid {

struct Scenery {
  std::function<double(double x_m, double y_m)> ground_m;  // May be empty.
  Solids solids;
};

// One plane, in cells, negative inside solids. Porous solids count for nothing. A mesh's
// triangles, and any shape that is thinner, are made kLeastWall thick.
std::vector<float> MeasureDistances(const Scenery& scenery, const VolumeBox& box);

}  // namespace leeward::grid
