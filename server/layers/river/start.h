// A river's first water.
#pragma once

#include "kernels/river/solver.h"
#include "server/layers/river/settings.h"

namespace leeward {

// Fills in the level, the depths' file and the lakes, and then runs the spin-up.
absl::Status StartRiver(const v1::World& world, const RiverSettings& settings,
                        const LayerContext& context, RiverSolver& solver);

}  // namespace leeward
