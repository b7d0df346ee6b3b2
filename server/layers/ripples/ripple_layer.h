// Ripples and wakes as a layer.
#pragma once

#include "server/layers/layer.h"
#include "server/layers/water/still_water.h"

namespace leeward {

absl::Status CheckRipples(const v1::World& world, const Terrain& terrain);
absl::StatusOr<std::unique_ptr<Layer>> CreateRippleLayer(const v1::World& world,
                                                         const LayerContext& context,
                                                         StillWater still);

}  // namespace leeward
