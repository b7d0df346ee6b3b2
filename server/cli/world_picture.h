// A map of a world that has not been baked.
#pragma once

#include <filesystem>
#include <span>

#include "server/assets/terrain.h"

namespace leeward {

// Writes a PNG with north up: shaded ground, water, cover and solids, and the boxes outlined.
absl::Status DrawWorld(const Terrain& terrain, std::span<const Bounds> boxes,
                       const std::filesystem::path& path);

}  // namespace leeward
