#include <absl/strings/str_format.h>
#include <gtest/gtest.h>

#include "kernels/math/random.h"
#include "tests/scenes/volume_scenes.h"

namespace leeward::testing {
namespace {

// The largest net flow out of a wet cell, worked out here from the faces.
double Divergence(const MacGrid& grid) {
  const grid::GridLayout& shape = grid.shape();
  const std::vector<float> velocity = grid.velocity.Read(), open = grid.open.Read(),
                           fill = grid.fill.Read();
  double worst = 0;
  grid::ForEachPlace({1, 1, 1}, shape.cells, [&](const Vec3i& cell) {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const int64_t low = shape.IndexOf(cell) + axis * shape.floats,
                    high = low + shape.Stride(axis);
      sum += double{open[high]} * velocity[high] - double{open[low]} * velocity[low];
    }
    if (fill[shape.IndexOf(cell)] > 0.5) worst = std::max(worst, std::abs(sum));
  });
  return worst;
}

TEST(Projection, CutsDivergenceTenThousandfoldInTwelveIterationsAtAnySize) {
  const auto device = OpenCpuDevice(1);
  const StaticScene obstacles{
      [](double x, double y) { return 0.1 + 0.08 * std::sin(7 * x) * std::cos(5 * y); },
      Solids({Solid::Sphere({0.4, 0.5, 0.4}, 0.2), Solid::Box({0.8, 0.4, 0.3}, {0.01, 0.6, 0.6})})};
  for (const std::string scene : {"shut", "solids", "surface"}) {
    for (const int side : {32, 128}) {
      MacGrid grid(*device,
                   {.box = {{}, 1.0 / side, {side, side, side}},
                    .open_sides = scene == "solids" ? grid::kTop : 0,
                    .tolerance = 9e-5},
                   scene == "shut" ? StaticScene{} : obstacles);
      const grid::GridLayout& shape = grid.shape();
      std::vector<float> velocity(3 * shape.floats), fill = grid.fill.Read();
      grid::ForEachPlace({1, 1, 1}, shape.cells, [&](const Vec3i& cell) {
        const int index = shape.IndexOf(cell);
        const Vec3d at = grid.ToWorld(Cast<float>(cell));
        // Long waves are the hard ones, and noise has the rest.
        for (int axis = 0; axis < 3; ++axis)
          velocity[index + axis * shape.floats] =
              std::sin(3 * at[axis] + at.z) - axis / 2.0 + 0.2 * RandomUnit(axis, index);
        if (scene == "surface")
          fill[index] =
              Clamp(0.5 + side * (0.6 + 0.2 * std::sin(6 * at.x + 2 * at.y) - at.z), 0.0, 1.0);
      });
      grid.velocity.buffer().Write(0, velocity);
      grid.fill.buffer().Write(0, fill);
      const double before = Divergence(grid);
      grid.Project(1, false);
      RecordProperty(absl::StrFormat("%s_%d", scene, side), grid.last_solve.iterations);
      EXPECT_LT(Divergence(grid), 1e-4 * before) << scene << side;
      EXPECT_LE(grid.last_solve.iterations, 12) << scene << side;
    }
  }
}

}  // namespace
}  // namespace leeward::testing
