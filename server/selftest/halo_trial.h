// Packs and unpacks the wind's cells and the river's bricks, as ranks do for each other.
#pragma once

#include <vector>

#include "kernels/device/device.h"

namespace leeward {

std::vector<float> RunHaloTrial(Device& device);

}  // namespace leeward
