// Small deformable bodies that use every one of their solver's kernels.
#pragma once

#include <vector>

#include "kernels/device/device.h"

namespace leeward {

// Their vertices, in metres.
absl::StatusOr<std::vector<float>> RunDeformTrial(Device& device);

}  // namespace leeward
