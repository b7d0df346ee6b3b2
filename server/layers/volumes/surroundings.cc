#include "server/layers/volumes/surroundings.h"

#include "server/layers/common/messages.h"
#include "server/layers/volumes/settings.h"

namespace leeward {
namespace {

constexpr int kWaterSpans = 16;

}  // namespace

Surroundings WindAround(const Tick& tick, const VolumeBox& box, const Terrain& terrain) {
  const Vec3d size_m = box.FarCorner() - box.origin_m;
  const VolumeBox corners{{-0.5, -0.5, -0.5}, 1, {2, 2, 2}};
  std::vector<Vec3d> points_m;
  corners.ForEachCell([&](const Vec3i& corner, int) {
    Vec3d point_m =
        box.origin_m + Vec3d{corner.x * size_m.x, corner.y * size_m.y, corner.z * size_m.z};
    point_m.z = std::max(point_m.z, FloorOf(terrain, point_m.x, point_m.y) + size_m.z / 8);
    points_m.push_back(point_m);
  });
  const std::vector<WindPoint> winds = tick.fields.WindAt(points_m, tick.world_time_s);
  std::vector<Vec3f> winds_mps(winds.size());
  std::ranges::transform(winds, winds_mps.begin(), &WindPoint::gusty_mps);
  return Surroundings{[=](const Vec3d& point_m) {
    const Vec3d from_m = point_m - box.origin_m;
    return corners.ValueAt(winds_mps,
                           {from_m.x / size_m.x, from_m.y / size_m.y, from_m.z / size_m.z});
  }};
}

Surroundings WaterAround(const Tick& tick, const VolumeBox& box, const Terrain& terrain) {
  const Vec3d span_m = (box.FarCorner() - box.origin_m) / double{kWaterSpans};
  const VolumeBox nodes{{-0.5, -0.5, -0.5}, 1, {kWaterSpans + 1, kWaterSpans + 1, 1}};
  std::vector<Vec3d> points_m;
  nodes.ForEachCell([&](const Vec3i& node, int) {
    points_m.push_back(box.origin_m + Vec3d{node.x * span_m.x, node.y * span_m.y, 0});
  });
  const std::vector<WaterPoint> waters =
      tick.fields.WaterAt(points_m, kStillWater | kOceanWaves, tick.world_time_s);
  // The flow east and north, and the level over the box's floor.
  std::vector<Vec3f> values;
  for (size_t i = 0; i < waters.size(); ++i) {
    const WaterPoint& sample = waters[i];
    const double level_m = sample.kind != WaterKind::kNone
                               ? sample.height_m
                               : terrain.HeightAt(points_m[i].x, points_m[i].y) - 2 * box.cell_m;
    values.push_back(
        Cast<float>(Vec3d{sample.velocity_mps.x, sample.velocity_mps.y, level_m - box.origin_m.z}));
  }
  const auto at = [=](double x_m, double y_m) {
    return nodes.ValueAt(values,
                         {(x_m - box.origin_m.x) / span_m.x, (y_m - box.origin_m.y) / span_m.y, 0});
  };
  return Surroundings{
      [at](const Vec3d& point_m) {
        const Vec3f value = at(point_m.x, point_m.y);
        return Vec3f{value.x, value.y, 0};
      },
      [at, floor_m = box.origin_m.z](double x_m, double y_m) { return floor_m + at(x_m, y_m).z; }};
}

}  // namespace leeward
