// The sea floor as the ocean sees it: a coarse copy of the terrain, which server and clients hold
// alike.
#pragma once

#include <algorithm>

#include "kernels/math/vector.h"

namespace leeward {

struct Seabed {
  // Past the terrain's edge, the floor falls to the ocean's depth within this distance.
  static constexpr double kShelfM = 200;

  double sea_level_m = 0, depth_m = 0;
  Vec2d low_m, high_m;  // The terrain's corners.
  bool has_sea = true;  // If not, the ocean's waves are only on lakes.

  // `inside(x, y)` gives the floor's height within the terrain, over the sea's level. It is not
  // asked far outside. Ground that the sea cannot reach counts as high.
  template <class Inside>
  double At(double x_m, double y_m, const Inside& inside) const {
    if (!has_sea) return HUGE_VAL;
    const double x = Clamp(x_m, low_m.x, high_m.x), y = Clamp(y_m, low_m.y, high_m.y);
    const double out = std::sqrt((x_m - x) * (x_m - x) + (y_m - y) * (y_m - y)) / kShelfM;
    return sea_level_m + (out >= 1 ? -depth_m : inside(x, y) * (1 - out) - depth_m * out);
  }
};

}  // namespace leeward
