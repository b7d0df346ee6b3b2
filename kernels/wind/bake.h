// From a site to the wind's cell graphs.
#pragma once

#include <functional>
#include <optional>

#include "kernels/graph/nested_graph.h"
#include "kernels/wind/site.h"

namespace leeward {

// `progress` hears the share that is done, and stops the work by returning false.
std::optional<NestedGraph> BakeLevels(const WindSite& site,
                                      const std::function<bool(double)>& progress);
NestedGraph BakeLevels(const WindSite& site);

// For a site that has one level.
CellGraph BakeGraph(const WindSite& site);

}  // namespace leeward
