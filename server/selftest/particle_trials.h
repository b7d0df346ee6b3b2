// Short runs of SPH and MPM that use every one of their kernels.
#pragma once

#include <vector>

#include "kernels/device/device.h"

namespace leeward {

// Each returns numbers of about 1 or less, for comparing one device with another.
std::vector<float> RunSphTrial(Device& device);
std::vector<float> RunMpmTrial(Device& device);

}  // namespace leeward
