// The reach of a world's sea, which its river and its ocean share.
#pragma once

#include "kernels/river/sea_reach.h"
#include "server/layers/layer.h"

namespace leeward {

inline constexpr int kMostGates = 256;

enum class GateSetting { kShut, kAsDescribed };

// Null if the terrain has no sea level. Worlds with the same ground and gates share one.
absl::StatusOr<std::shared_ptr<const SeaReach>> FindSeaReach(
    const v1::World& world, const LayerContext& context, GateSetting gates = GateSetting::kShut);
// After an edit, whose terrain the context has. A river floods and drains such ground itself, so
// with one the reach stays as it was described.
absl::StatusOr<std::shared_ptr<const SeaReach>> SeaReachAfter(
    const std::shared_ptr<const SeaReach>& before, const v1::World& world,
    const LayerContext& context, const GroundChange& change,
    GateSetting gates = GateSetting::kShut);
// The part of a description that a reach needs.
v1::World WatersOf(const v1::World& world);
absl::StatusOr<double> ReadTideRange(const v1::World& world);
// All that a reach depends on.
std::string KeyOfSeaReach(const v1::World& world, const Terrain& terrain, GateSetting gates);

}  // namespace leeward
