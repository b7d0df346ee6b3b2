// From a site to the wind's cell graphs.
#pragma once

#include <functional>
#include <optional>

#include "kernels/graph/nested_graph.h"
#include "kernels/wind/site_survey.h"

namespace leeward {

// `progress` hears the share that is done, and stops the work by returning false.
std::optional<NestedGraph> BakeLevels(const WindSite& site,
                                      const std::function<bool(double)>& progress);
NestedGraph BakeLevels(const WindSite& site);

// For a site that has one level.
CellGraph BakeGraph(const WindSite& site);

// The keys of the level's bricks that may have cells or ghosts, in order.
std::vector<uint64_t> CandidateBricks(const SiteSurvey& survey, int level);
// Cuts them, and appends those that exist to the graph. `go_on` hears of each batch's size.
bool AddBricks(
    const SiteSurvey& survey, int level, std::span<const uint64_t> candidates, CellGraph& graph,
    const std::function<bool(size_t)>& go_on = [](size_t) { return true; });

}  // namespace leeward
