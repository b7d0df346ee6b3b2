// From a site to one rank's part of its graphs. No rank ever has the whole.
#pragma once

#include <functional>
#include <optional>

#include "kernels/wind/part.h"
#include "kernels/wind/site.h"

namespace leeward {

// Call it on every rank. `progress` is called as often on each, and must give all the same answer.
// With an earlier part's cuts, each place stays with its rank.
std::optional<GraphPart> BakePart(const WindSite& site, Ranks& ranks, bool second_order,
                                  const std::function<bool(double)>& progress,
                                  const CurveCuts* cuts = nullptr);

}  // namespace leeward
