// Rivers for tests and benchmarks.
#pragma once

#include "kernels/river/solver.h"

namespace leeward::testing {

// 120 m of relief in five octaves, around a height of 3,000 m.
inline double RoughHighland(double x, double y) {
  double height_m = 3000, amplitude_m = 34, frequency = 1.0 / 400;
  for (int octave = 0; octave < 5; ++octave) {
    height_m += amplitude_m * std::sin(frequency * (x + 0.4 * y) + 1.7 * octave) *
                std::cos(frequency * (y - 0.3 * x) + 2.9 * octave);
    amplitude_m /= 2;
    frequency *= 2.3;
  }
  return height_m;
}

inline void FillTo(RiverSolver& solver,
                   const std::function<double(double x_m, double y_m)>& level_m) {
  solver.Fill([&](const Place2& cell, double bed_m) {
    const Vec2d at = solver.bed().CentreOf(cell);
    return Flowf{.density = static_cast<float>(level_m(at.x, at.y) - bed_m)};
  });
}

inline void RunFor(RiverSolver& solver, double seconds, const RiverForcing& forcing = {},
                   float longest_s = 2) {
  for (double left_s = seconds; left_s > 1e-6 * seconds && solver.sound();) {
    const auto dt_s =
        static_cast<float>(Min<double>(Min<double>(solver.StableStep(), longest_s), left_s));
    solver.Step(dt_s, forcing);
    left_s -= dt_s;
  }
}

// Row by row from the south.
inline std::vector<Flowf> AllCells(RiverSolver& solver) {
  std::vector<Place2> cells;
  for (int y = 0; y < solver.bed().cells.y; ++y) {
    for (int x = 0; x < solver.bed().cells.x; ++x) cells.push_back({x, y});
  }
  return solver.Read(cells);
}

}  // namespace leeward::testing
