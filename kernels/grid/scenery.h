// The terrain and its solids, as a signed distance at a grid's nodes.
#pragma once

#include <functional>
#include <vector>

#include "kernels/geometry/solids.h"
#include "kernels/grid/layout.h"
#include "kernels/volume/box.h"

namespace leeward::grid {

struct Scenery {
  std::function<double(double x_m, double y_m)> ground_m;  // May be empty.
  Solids solids;
  std::vector<bool> weighed;  // Of each solid, whether its load is wanted. It may be empty.
};

struct WeighedSolid {
  uint64_t index = 0;  // Among the scenery's solids. It is its load's id.
  Vec3d centre_m;
  Bounds bounds_m;
};

struct SceneryPlanes {
  // In cells, negative inside solids. Porous solids count for nothing. Whatever is thinner than
  // kLeastWall, as an open mesh is, is made that thick.
  std::vector<float> distances;
  // Where the nearest solid is a weighed one, its place in that list, plus 1.
  std::vector<float> owners;
  std::vector<WeighedSolid> weighed;  // The first eight that are near.
};

SceneryPlanes MeasureScenery(const Scenery& scenery, const VolumeBox& box);

}  // namespace leeward::grid
