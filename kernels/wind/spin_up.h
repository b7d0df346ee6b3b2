// Develops a site's flow before anyone plays in it.
#pragma once

#include <functional>

#include "kernels/wind/nested_solver.h"
#include "kernels/wind/site.h"

namespace leeward {

// Wind takes minutes to cross a world, so it first does that on a coarse copy, which is hundreds of
// times cheaper. Each finer copy starts from the one before and runs until its own detail has
// formed. `solver` must be of the site's graph. `progress` hears the share that is done, and stops
// the work, with CANCELLED, by returning false.
absl::Status SpinUp(Device& device, const WindSite& site, const Ambient& ambient,
                    const std::function<bool(double)>& progress, NestedSolver& solver);

// Only the last of those stages, for a solver whose flow an earlier model has developed.
absl::Status SpinOn(Device& device, const WindSite& site, const Ambient& ambient,
                    const std::function<bool(double)>& progress, NestedSolver& solver);

// For a graph that has no places, and so no coarser copy: it just runs for a while.
absl::Status SpinUpInPlace(Device& device, const Ambient& ambient,
                           const std::function<bool(double)>& progress, NestedSolver& solver);

}  // namespace leeward
