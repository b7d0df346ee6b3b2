// The water that ripples run on. Each part is set by its layer, which must outlive its use.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "kernels/math/vector.h"

namespace leeward {

// Each raises the depths to its own water's at the points.
using StillWater =
    std::vector<std::function<void(std::span<const Vec3d> points_m, std::span<float> depths_m)>>;

}  // namespace leeward
