// A small wet surface that uses every one of its solver's kernels.
#pragma once

#include <vector>

#include "kernels/device/device.h"

namespace leeward {

// The values, each over its usual size.
absl::StatusOr<std::vector<float>> RunSurfaceTrial(Device& device, int steps);

}  // namespace leeward
