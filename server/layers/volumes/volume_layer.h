// Liquids and gases, as one layer of a world.
#pragma once

#include "server/layers/volumes/surroundings.h"

namespace leeward {

// What can be checked before the other layers are made.
absl::Status CheckVolumes(const v1::World& world, const LayerContext& context);
absl::StatusOr<std::unique_ptr<Layer>> CreateVolumeLayer(const v1::World& world,
                                                         const LayerContext& context);

}  // namespace leeward
