// What differs between two terrains that have the same samples in their descriptions.
#pragma once

#include <set>

#include "server/assets/terrain.h"

namespace leeward {

// Whether their descriptions differ in nothing but solids.
bool HaveSameGround(const Terrain& a, const Terrain& b);

// They hold all the ground that has moved, as it was and as it is.
std::vector<Bounds> ChangedGround(const Terrain& before, const Terrain& after);
// The same, for the solids.
std::vector<Bounds> ChangedSolids(const Terrain& before, const Terrain& after);
// The names that do not stand for the same solids in both.
std::set<std::string> ChangedNames(const Terrain& before, const Terrain& after);

}  // namespace leeward
