// Cloth, rope, hair and soft bodies, as one layer of a world.
#pragma once

#include "server/layers/neighbours.h"

namespace leeward {

// `neighbours` may be filled in later, before the world runs.
absl::StatusOr<std::unique_ptr<Layer>> CreateDeformableLayer(
    const v1::World& world, const LayerContext& context,
    std::shared_ptr<const Neighbours> neighbours);

}  // namespace leeward
