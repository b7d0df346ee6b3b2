// Gives a saved wind to a graph that has other cells.
#pragma once

#include "server/layers/wind/snapshot.h"

namespace leeward {

// A serialised WindCells. On a part of a graph, every rank calls it.
std::string DescribeCells(const DeviceNest& nest);

// As Layer::Refit, for a solver of that origin. `had_its_grids` says whether a snapshot of version
// 1, which does not give its grids, has the solver's.
absl::StatusOr<std::optional<LayerSnapshot>> RefitWind(
    const LayerSnapshot& saved, const WindOrigin& origin, bool had_its_grids,
    const NestedSolver& solver, const std::function<void(const std::string&)>& note);

}  // namespace leeward
