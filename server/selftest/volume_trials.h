// A small liquid and a small gas that run every volume kernel. Each returns its values over their
// natural scales.
#pragma once

#include <vector>

#include "kernels/device/device.h"

namespace leeward {

// Water runs in over a slope and past a paddle, under FLIP and then under APIC.
std::vector<float> RunLiquidTrial(Device& device);
// A fire in the wind, beside the same paddle.
std::vector<float> RunGasTrial(Device& device);

}  // namespace leeward
