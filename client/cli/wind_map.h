// What a picture of a world shows.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "kernels/math/vector.h"

namespace leeward::cli {

// Values at evenly spaced places, row by row from the south.
template <class T>
struct Grid {
  int columns = 0, rows = 0;
  Vec2d first_m, spacing_m;
  std::vector<T> values;

  // A cubic B-spline: it rounds off the creases that shading and streamlines would show, and never
  // overshoots. Past the edge the values repeat.
  T At(double x_m, double y_m) const {
    const Taps across((x_m - first_m.x) / spacing_m.x, columns);
    const Taps up((y_m - first_m.y) / spacing_m.y, rows);
    T sum{};
    for (int j = 0; j < 4; ++j) {
      for (int i = 0; i < 4; ++i) {
        sum += values[up.index[j] * columns + across.index[i]] * (across.weight[i] * up.weight[j]);
      }
    }
    return sum;
  }

 private:
  struct Taps {
    Taps(double at, int count) {
      at = Clamp(at, -1.0, 1.0 * count);
      const int low = static_cast<int>(at + 1) - 1;
      const double t = at - low, s = 1 - t;
      weight[0] = s * s * s / 6;
      weight[1] = 2.0 / 3 - t * t * (1 - t / 2);
      weight[2] = 2.0 / 3 - s * s * (1 - s / 2);
      weight[3] = t * t * t / 6;
      for (int i = 0; i < 4; ++i) index[i] = std::clamp(low - 1 + i, 0, count - 1);
    }
    int index[4];
    double weight[4];
  };
};

struct WindMap {
  std::string title, subtitle;
  Vec2d low_m, high_m;  // The south-west and north-east corners.
  Grid<double> heights_m;
  std::optional<double> sea_level_m;
  Grid<Vec3d> wind_mps;  // Or the water's flow. It may be empty.
  std::string legend = "Wind speed (m/s)";
  // For a map of water: the values to colour in place of the speed, and 1 where it is wet, or else
  // 0. Dry places have the value 0.
  Grid<double> values, wet;
  std::vector<bool> scaled_by;  // The values that set the colours' range.

  bool is_water() const { return !values.values.empty(); }
};

}  // namespace leeward::cli
