// The ocean's surface as tiles, for clients that do not make it themselves. It has no state of its
// own.
#pragma once

#include "server/layers/ocean/sea_source.h"

namespace leeward {

std::unique_ptr<Layer> CreateSwellLayer(std::shared_ptr<SeaSource> sea);

}  // namespace leeward
