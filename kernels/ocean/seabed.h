// The sea floor as the ocean sees it: a coarse copy of the terrain, which server and clients hold
// alike.
#pragma once

#include <algorithm>
#include <optional>

#include "kernels/water/point.h"

namespace leeward {

struct Seabed {
  // Past the terrain's edge, the floor falls to the ocean's depth within this distance.
  static constexpr double kShelfM = 200;

  double sea_level_m = 0, depth_m = 0;
  Vec2d low_m, high_m;                 // The terrain's corners.
  bool has_sea = true;                 // If not, the ocean's waves are only on lakes.
  std::optional<double> river_tide_m;  // Half the tide's range, in a world with a river.

  // `inside(x, y)` gives the floor's height within the terrain, over the sea's level. It is not
  // asked far outside. Ground that the sea cannot reach counts as high.
  template <class Inside>
  double At(double x_m, double y_m, const Inside& inside) const {
    if (!has_sea) return HUGE_VAL;
    const double x = Clamp(x_m, low_m.x, high_m.x), y = Clamp(y_m, low_m.y, high_m.y);
    const double out = std::sqrt((x_m - x) * (x_m - x) + (y_m - y) * (y_m - y)) / kShelfM;
    return sea_level_m + (out >= 1 ? -depth_m : inside(x, y) * (1 - out) - depth_m * out);
  }

  // The lowest that water over this bed can be, with the open sea at `level_m`. A river brings the
  // sea into the shallows itself, and behind a narrow inlet it lags.
  double LeastLevel(double x_m, double y_m, double bed_m, double level_m) const {
    if (!river_tide_m || x_m < low_m.x || y_m < low_m.y || x_m > high_m.x || y_m > high_m.y)
      return level_m;
    const double low_water_m = sea_level_m - *river_tide_m;
    return bed_m < low_water_m - kShallowsM ? level_m : std::min(level_m, low_water_m);
  }
};

}  // namespace leeward
