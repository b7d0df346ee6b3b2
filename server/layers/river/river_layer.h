// Rivers, lakes and floods as a layer.
#pragma once

#include "server/layers/layer.h"

namespace leeward {

// It adds itself to `still`.
absl::StatusOr<std::unique_ptr<Layer>> CreateRiverLayer(const v1::World& world,
                                                        const LayerContext& context);

}  // namespace leeward
