#include "kernels/geometry/static_scene.h"

#include <algorithm>
#include <array>

namespace leeward {
namespace {

constexpr int kGroundLooks = 11;
constexpr double kSlopeRunM = 0.05;

}  // namespace

bool StaticScene::IsBuried(const Vec3d& point_m) const {
  return ground && point_m.z < top_m && point_m.z < ground(point_m.x, point_m.y) &&
         !solids.InHollow(point_m);
}

bool StaticScene::Blocks(const Vec3d& from_m, const Vec3d& to_m) const {
  for (int look = 0; look < kGroundLooks; ++look) {
    if (IsBuried(from_m + (to_m - from_m) / static_cast<double>(1 << look))) return true;
  }
  return solids.Blocks(from_m, to_m);
}

double StaticScene::BarrierBetween(const Vec2d& a, const Vec2d& b, double floor_m,
                                   double lowest_m) const {
  const auto blocks = [&](double up_m) {
    return solids.Blocks({a.x, a.y, floor_m + up_m}, {b.x, b.y, floor_m + up_m});
  };
  return solids.empty() ? 0 : HeightOfBarrier(blocks, lowest_m);
}

Wall StaticScene::GroundUnder(const Vec3d& point_m, double height_m) const {
  const auto [x, y, z] = point_m;
  const Vec3d normal = Normalized(Vec3d{height_m - ground(x + kSlopeRunM, y),
                                        height_m - ground(x, y + kSlopeRunM), kSlopeRunM});
  return {normal, normal.z * (z - height_m)};
}

// By least squares, about the square's middle.
StaticScene::GroundFit StaticScene::FitGround(const Vec3d& corner_m, double side_m) const {
  constexpr int kSide = 5;
  const double step_m = side_m / (kSide - 1), middle_m = side_m / 2;
  std::array<Vec3d, size_t{kSide} * kSide> points;
  double mean_m = 0, squares = 0;
  Vec3d rise;
  for (int i = 0; i < kSide * kSide; ++i) {
    const int row = i / kSide;
    const double x = i % kSide * step_m, y = row * step_m;
    const Vec3d& point = points[i] = {x - middle_m, y - middle_m,
                                      ground(corner_m.x + x, corner_m.y + y) - corner_m.z};
    mean_m += point.z / (kSide * kSide);
    rise += Vec3d{point.x, point.y, 0} * point.z;
    squares += point.x * point.x;
  }
  rise = rise / squares;
  double stray_m = 0;
  for (const Vec3d& point : points)
    stray_m = std::max(stray_m, std::abs(point.z - mean_m - Dot(rise, point)));
  const Vec3d normal = Normalized(Vec3d{0, 0, 1} - rise);
  return {{normal, -Dot(normal, {middle_m, middle_m, mean_m})}, stray_m};
}

}  // namespace leeward
