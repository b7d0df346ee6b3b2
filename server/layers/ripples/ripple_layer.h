// Ripples and wakes as a layer.
#pragma once

#include "server/layers/layer.h"

namespace leeward {

absl::StatusOr<std::unique_ptr<Layer>> CreateRippleLayer(const v1::World& world,
                                                         const LayerContext& context);

}  // namespace leeward
