// A floor for a sea that a map stores as level water, or leaves out.
#pragma once

#include "server/assets/terrain.h"

namespace leeward {

// The terrain has a sea level, heights in metres, and NaN for missing data. A height within
// `rounding_m` of the sea's level counts as on it. A survey's sea is at 0, though the world's may
// be a little off that. It fills all that is missing, sea or not, and counts the sea's samples.
// Needs up to 7 more bytes a sample while it runs.
void FillCoast(const v1::Terrain& description, double rounding_m, bool is_survey, Terrain& terrain);

}  // namespace leeward
