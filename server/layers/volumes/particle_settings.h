// The keys of the solvers that have only particles, checked.
#pragma once

#include "server/layers/volumes/settings.h"

namespace leeward {

inline constexpr int64_t kMostParticles = kMostIndices - 4 * kItemGroup;

// Each needs the settings' box.
absl::Status ReadSph(const v1::Sph& given, VolumeSettings& settings);
absl::Status ReadMpm(const v1::Mpm& given, VolumeSettings& settings);

}  // namespace leeward
