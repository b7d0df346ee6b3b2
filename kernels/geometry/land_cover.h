// What grows or is built on the ground: a raster of classes, and what each does to wind and water.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/math/vector.h"

namespace leeward {

// What is unset is the world's own.
struct CoverClass {
  std::optional<double> roughness_m;  // Of the ground itself.
  double canopy_m = 0;
  double drag_per_m = 0;  // Within the canopy, as a solid's.
  std::optional<double> manning;

  // How far cells of a size can show the canopy as drag, from 0 to 1. In much larger cells, drag
  // would act on a mean wind that is mostly over it.
  double Resolved(double cell_m) const;
  // With the canopy's part that they cannot show, whose roughness is a tenth of its height.
  double RoughnessIn(double cell_m, double world_roughness_m) const;
};

struct LandCover {
  std::vector<CoverClass> classes;
  Vec2d origin_m;  // The south-west corner.
  Vec2d spacing_m;
  int columns = 0, rows = 0;
  std::vector<uint8_t> samples;  // Indices of classes, row by row from the south.

  // Past its edges it goes on as it is there.
  int IndexAt(double x_m, double y_m) const {
    const auto along = [](double steps, int count) {
      return static_cast<int64_t>(Clamp(steps, 0.0, count - 1.0));
    };
    return samples[along((y_m - origin_m.y) / spacing_m.y, rows) * columns +
                   along((x_m - origin_m.x) / spacing_m.x, columns)];
  }
  const CoverClass& At(double x_m, double y_m) const { return classes[IndexAt(x_m, y_m)]; }

  // The rest are over a square with that centre and side. This is the geometric mean.
  double RoughnessOver(const Vec2d& centre_m, double side_m, double world_roughness_m) const;
  // The mean of n², or nothing if no class there has its own.
  std::optional<double> ManningSquaredOver(const Vec2d& centre_m, double side_m) const;
  double HighestCanopy() const;
  // Up to `most` lengths, in order, that are near all that RoughnessIn can give.
  std::vector<float> RoughnessGrades(double world_roughness_m, size_t most) const;
};

}  // namespace leeward
