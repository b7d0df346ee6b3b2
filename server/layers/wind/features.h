// What an author places in the wind: regions, portals and the inflow aloft.
#pragma once

#include "server/layers/wind/settings.h"

namespace leeward {

inline constexpr int kMostRegions = 64;

// The settings must have their ground and grid. `where` goes before a field's name in an error.
absl::StatusOr<Bounds> ReadRegionBox(const std::string& where, const v1::Region& region,
                                     const WindSettings& settings);

// Fills the updrafts, and the site's portals and inflow, once the cells have been chosen.
absl::Status ReadFeatures(const v1::Wind& wind, uint32_t seed, WindSettings& settings);

// The finest cells that a region may bring to a place.
double FinestCellNear(const Vec3d& place_m, double reach_m, const WindSite& site);

}  // namespace leeward
