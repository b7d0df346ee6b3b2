// Where liquid lies on the static scene, and how its fill is shown there.
#pragma once

#include <span>
#include <vector>

#include "kernels/grid/layout.h"
#include "kernels/volume/box.h"

namespace leeward::grid {

// A surface that faces up, in one column of cells.
struct Bed {
  Vec3i cell;           // The first whose centre is over it, from 0.
  float clearance = 0;  // From it up to that centre, in cells.
  int solid_cells = 0;  // Under it, down to the next open one or the box's floor.
};

// `distances` are at the layout's nodes.
std::vector<Bed> FindBeds(const GridLayout& shape, std::span<const float> distances);

// The solver's fill reaches up to two cells into a solid. This ends it just under each bed, except
// in a thin solid that it passes right through, so that the liquid there stays one body.
void EndAtBeds(std::span<const Bed> beds, const VolumeBox& box, std::span<float> fill);

}  // namespace leeward::grid
