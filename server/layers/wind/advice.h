// Warnings about a wind that will run, but not as its author is likely to want.
#pragma once

#include <string>
#include <vector>

#include "server/layers/wind/settings.h"

namespace leeward {

std::vector<std::string> AdviseOnSolids(const v1::Wind& wind, const WindSettings& settings,
                                        const Terrain& terrain);
// `cells` and `bytes` are what the bake came to.
std::vector<std::string> AdviseOnBudget(const v1::Wind& wind, int64_t cells, int64_t bytes);

}  // namespace leeward
