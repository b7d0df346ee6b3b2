// Small waters that run every water kernel. Each returns its values over their natural scales.
#pragma once

#include <vector>

#include "kernels/device/device.h"

namespace leeward {

// A dam breaks over rough ground into the sea, with rain and an emitter of each kind.
std::vector<float> RunRiverTrial(Device& device, int steps);
// A hull and a splash, by a shore.
std::vector<float> RunRippleTrial(Device& device, int steps);
// NOT_FOUND if the device is a GPU with no cuFFT.
absl::StatusOr<std::vector<float>> RunOceanTrial(Device& device);

}  // namespace leeward
