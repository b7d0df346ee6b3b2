// What differs between a running world and a new description of it.
#pragma once

#include <string>

#include "server/world/simulation.h"

namespace leeward {

// It changes when one of the files that the description names is written.
std::string StampOfFiles(v1::World description, bool with_terrains);
std::string StampOf(const std::filesystem::path& file);

// Whether the two differ in nothing but their terrains' solids.
bool DifferOnlyInSolids(v1::World a, v1::World b);

// Takes a terrain's edits over to the described one. What it has to leave out is added to `notes`.
Preparation::NewTerrain WithEditsOn(std::shared_ptr<const Terrain> described,
                                    std::shared_ptr<MemoryQuota> memory,
                                    std::vector<std::string>& notes);

}  // namespace leeward
