// The wind, as a layer of a world.
#pragma once

#include "server/layers/layer.h"
#include "server/layers/wind/settings.h"

namespace leeward {

// All that can be refused or warned of before the bake.
absl::StatusOr<WindSettings> CheckWind(const v1::World& world, const LayerContext& context);

absl::StatusOr<std::unique_ptr<Layer>> CreateWindLayer(const v1::World& world,
                                                       const LayerContext& context);

}  // namespace leeward
