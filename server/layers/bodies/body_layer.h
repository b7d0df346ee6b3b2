// Rigid bodies as a layer. The scene has the bodies. This reads their commands, tells the air and
// the water what they do, and gives them and their loads to clients.
#pragma once

#include "server/layers/layer.h"

namespace leeward {

absl::StatusOr<std::unique_ptr<Layer>> CreateBodyLayer(const v1::World& world,
                                                       const LayerContext& context);

}  // namespace leeward
