// What a site would cost, before anything is baked. This takes
// milliseconds whatever the grid's size.
#pragma once

#include "kernels/wind/site.h"

namespace leeward {

struct WindSize {
  double cells = 0;
  double most_stored_cells = 0;  // In any one level.
  double bytes = 0;              // The most that baking and running it take.
  double brick_bytes = 0;        // What they would if all bricks were whole, which is more.
  double updates = 0;            // Of cells, while those at the ground take one step.
};

WindSize EstimateWind(const WindSite& site);

// Around each tower that is a few cells wide. Its wake would not shed in the next level's cells.
std::vector<Refinement> WakeRegions(const WindSite& site);

// How many levels above the ground's would each save more than their seam costs.
int UsefulCoarserLevels(const WindSite& site);

}  // namespace leeward
