// Martin and Moyce's (1952) collapsing column, twice as high as it is wide.
#pragma once

#include "kernels/volume/mesh.h"
#include "tests/scenes/volume_scenes.h"
#include "tests/support/tables.h"

namespace leeward::testing {

inline constexpr double kColumnWidthM = 0.05715;

struct FrontErrors {
  double mean = 0, worst = 0;
  size_t points = 0;
};

// Runs the fluid through the times of their table, and compares its front.
template <class Dam>
FrontErrors FollowFront(Dam& dam, const std::filesystem::path& table) {
  std::vector<std::vector<double>> rows = ReadTable(table);
  std::ranges::sort(rows, {}, [](const auto& row) { return row[1]; });
  FrontErrors errors{.points = rows.size()};
  double time_s = 0;
  for (const std::vector<double>& row : rows) {
    const double until_s = row[1] / std::sqrt(2 * 9.81 / kColumnWidthM);
    RunFor(dam, until_s - std::exchange(time_s, until_s));
    const VolumeFields fields = dam.Read(false);
    double front_m = 0;
    for (const Vec3f& vertex : MakeLiquidMesh(fields.box, fields.amount).vertices_m)
      front_m = std::max<double>(front_m, vertex.x);
    const double error = std::abs(front_m / kColumnWidthM / row[2] - 1);
    errors.mean += error / rows.size();
    errors.worst = std::max(errors.worst, error);
  }
  return errors;
}

}  // namespace leeward::testing
