// The self-test's trial of tiles that are captured and quantised on the device.
#pragma once

#include <vector>

#include "kernels/device/device.h"

namespace leeward {

std::vector<float> RunTileTrial(Device& device);

}  // namespace leeward
