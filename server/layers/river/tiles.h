// The river as a source of tiles.
#pragma once

#include "kernels/river/solver.h"
#include "server/layers/water/surface_tiles.h"

namespace leeward {

// Its nodes are the cells' centres. The arguments must outlive it. `bed` must never change, and
// `revision` must whenever the solver's cells do.
SurfaceTiles MakeRiverTiles(const RiverBed& bed, double reach_m, RiverSolver& solver,
                            const int64_t& revision);

}  // namespace leeward
