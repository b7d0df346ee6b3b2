// A graph whose cells have no places, such as rooms and doors.
#pragma once

#include <vector>

#include "kernels/graph/cell_graph.h"

namespace leeward {

struct ListedGraph {
  struct Cell {
    double volume_m3 = 1;
    double wall_m2 = 0;
    bool outside = false;
  };
  struct Link {
    int from = 0, to = 0;
    double area_m2 = 1;
    Vec3f direction{1, 0, 0};  // Unit, in the chart of `to`.
    Quaternionf rotation = Quaternionf::Identity();
    float push_mps = 0;
  };

  std::vector<Cell> cells;
  std::vector<Link> links;
  float roughness_m = 0.03f;

  // The size of a brick's cell that would need as short a step as this one does.
  std::vector<double> StepLengths() const;
  // The box in which its cells are kept. It has the least of those sizes.
  Grid Storage() const;
};

// A cell's index is its id.
CellGraph BakeListedGraph(const ListedGraph& listed);

}  // namespace leeward
