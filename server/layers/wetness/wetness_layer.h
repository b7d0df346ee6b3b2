// Wet surfaces, as one layer of a world.
#pragma once

#include "server/layers/layer.h"

namespace leeward {

absl::StatusOr<std::unique_ptr<Layer>> CreateWetnessLayer(const v1::World& world,
                                                          const LayerContext& context);

}  // namespace leeward
