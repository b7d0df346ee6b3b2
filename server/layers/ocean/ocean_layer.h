// The ocean, as two layers.
#pragma once

#include "server/layers/layer.h"

namespace leeward {

// "ocean", which sends what a client needs to make the waves, and "swell", which sends their
// surface. The sea is added to `still`.
absl::StatusOr<std::vector<std::unique_ptr<Layer>>> CreateOceanLayers(const v1::World& world,
                                                                      const LayerContext& context);

}  // namespace leeward
