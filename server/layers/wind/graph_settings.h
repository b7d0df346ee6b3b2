// A world's own graph, checked.
#pragma once

#include "server/layers/wind/settings.h"

namespace leeward {

// Fills all that ChooseCells and ReadFeatures would for a terrain.
absl::Status ReadGraph(const v1::Wind& wind, WindSettings& settings);

}  // namespace leeward
