// Martin and Moyce's (1952) collapsing column, twice as high as it is wide.
#pragma once

#include "kernels/volume/mesh.h"
#include "tests/scenes/volume_scenes.h"

namespace leeward::testing {

inline constexpr double kColumnWidthM = 0.05715;

// Phil. Trans. R. Soc. A 244, 312-324, figure 3, as PySPH's authors read it off the plot: the time
// t sqrt(2g / a) and the front over a, for columns whose width a was 1.125 and 2.25 inches.
inline constexpr double kMeasuredFronts[][2] = {
    {0.832, 1.217}, {0.849, 1.245},  {1.212, 1.443},  {1.219, 1.474},  {1.602, 1.884},
    {1.997, 2.292}, {2.283, 2.689},  {2.547, 2.995},  {2.950, 3.728},  {3.345, 4.134},
    {3.598, 4.528}, {3.905, 4.999},  {4.034, 4.944},  {4.418, 5.881},  {4.592, 5.841},
    {4.961, 6.271}, {5.091, 6.980},  {5.316, 6.717},  {5.685, 7.945},  {6.306, 8.966},
    {6.822, 9.986}, {7.439, 10.963}, {8.031, 11.977}, {8.633, 13.005}, {9.237, 13.970}};

struct FrontErrors {
  double mean = 0, worst = 0;
};

// Runs the fluid through the times of their table, and compares its front.
template <class Dam>
FrontErrors FollowFront(Dam& dam) {
  FrontErrors errors;
  double time_s = 0;
  for (const auto& [time, front] : kMeasuredFronts) {
    const double until_s = time / std::sqrt(2 * 9.81 / kColumnWidthM);
    RunFor(dam, until_s - std::exchange(time_s, until_s));
    const VolumeFields fields = dam.Read(false);
    double front_m = 0;
    for (const Vec3f& vertex : MakeLiquidMesh(fields.box, fields.amount).vertices_m)
      front_m = std::max<double>(front_m, vertex.x);
    const double error = std::abs(front_m / kColumnWidthM / front - 1);
    errors.mean += error / std::size(kMeasuredFronts);
    errors.worst = std::max(errors.worst, error);
  }
  return errors;
}

}  // namespace leeward::testing
