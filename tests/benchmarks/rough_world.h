// The world whose steps the wind's benchmarks time.
#pragma once

#include "kernels/wind/site.h"
#include "kernels/wind/weather.h"

namespace leeward {

// 600 m of relief in five octaves, with slopes up to about 45 degrees.
inline double RoughTerrain(double x, double y) {
  double height = 330, amplitude = 170, frequency = 1.0 / 700;
  for (int octave = 0; octave < 5; ++octave) {
    height += amplitude * std::sin(frequency * (x + 0.4 * y) + 1.7 * octave) *
              std::cos(frequency * (y - 0.3 * x) + 2.9 * octave);
    amplitude /= 2;
    frequency *= 2.1;
  }
  return height;
}

inline WindSite RoughSite(int side, int coarser_levels = 0) {
  return {.grid = {.cell_m = 30, .cells = {side, side, 80}},
          .ground = RoughTerrain,
          .coarser_levels = coarser_levels};
}

inline Ambient RoughWeather(const WindSite& site) {
  return Weather({site.ProfileAloft()}, {.from_deg = 250}).At(0);
}

// With this flag and a number, leeward-bench is one of the ranks of wind/ranks.
inline constexpr char kAsRankFlag[] = "--as-rank";
int BenchmarkAsRank(int coarser_levels);

}  // namespace leeward
