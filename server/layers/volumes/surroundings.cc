#include "server/layers/volumes/surroundings.h"

#include "server/layers/messages.h"
#include "server/layers/volumes/settings.h"

namespace leeward {
namespace {

constexpr int kWaterSpans = 16;

absl::StatusOr<v1::SampleResponse> Sample(std::span<Layer* const> layers,
                                          const v1::SampleRequest& request, double time_s) {
  v1::SampleResponse response;
  response.set_time_s(time_s);
  while (response.samples_size() < request.points_m_size()) response.add_samples();
  for (Layer* layer : layers) LW_RETURN_IF_ERROR(layer->Sample(request, response));
  return response;
}

}  // namespace

absl::StatusOr<Surroundings> Neighbours::WindAround(const VolumeBox& box, const Terrain& terrain,
                                                    double time_s) const {
  const TileLayout& layout = wind->tiles().layout();
  const Vec3d size_m = box.FarCorner() - box.origin_m;
  const VolumeBox corners{{-0.5, -0.5, -0.5}, 1, {2, 2, 2}};
  v1::SampleRequest request;
  // Detail volumes are only for looks.
  request.set_level(layout.steady_level);
  corners.ForEachCell([&](const Vec3i& corner, int) {
    Vec3d point_m =
        box.origin_m + Vec3d{corner.x * size_m.x, corner.y * size_m.y, corner.z * size_m.z};
    point_m.z = std::max(point_m.z, FloorOf(terrain, point_m.x, point_m.y) + size_m.z / 8);
    const Vec3d& low_m = layout.origin_m;
    const Vec3d span_m{terrain.size_m.x, terrain.size_m.y, layout.cells.z * layout.cell_m};
    for (int axis = 0; axis < 3; ++axis)
      point_m[axis] =
          Clamp(point_m[axis], low_m[axis],
                low_m[axis] + 0.999 * std::min(span_m[axis], layout.cells[axis] * layout.cell_m));
    Assign(point_m, *request.add_points_m());
  });
  LW_ASSIGN_OR_RETURN(const v1::SampleResponse response, Sample({&wind, 1}, request, time_s));
  std::vector<Vec3f> winds_mps;
  for (const v1::PointSample& sample : response.samples())
    winds_mps.push_back(Cast<float>(VectorOf(sample.wind().gusty_mps())));
  return Surroundings{[=](const Vec3d& point_m) {
    const Vec3d from_m = point_m - box.origin_m;
    return corners.ValueAt(winds_mps,
                           {from_m.x / size_m.x, from_m.y / size_m.y, from_m.z / size_m.z});
  }};
}

absl::StatusOr<Surroundings> Neighbours::WaterAround(const VolumeBox& box, const Terrain& terrain,
                                                     double time_s) const {
  const Vec3d span_m = (box.FarCorner() - box.origin_m) / double{kWaterSpans};
  const VolumeBox nodes{{-0.5, -0.5, -0.5}, 1, {kWaterSpans + 1, kWaterSpans + 1, 1}};
  v1::SampleRequest request;
  request.set_water_only(true);
  nodes.ForEachCell([&](const Vec3i& node, int) {
    Assign(box.origin_m + Vec3d{node.x * span_m.x, node.y * span_m.y, 0}, *request.add_points_m());
  });
  LW_ASSIGN_OR_RETURN(const v1::SampleResponse response, Sample(water, request, time_s));
  // The flow east and north, and the level over the box's floor.
  std::vector<Vec3f> values;
  for (int i = 0; i < response.samples_size(); ++i) {
    const v1::WaterSample& sample = response.samples(i).water();
    const double level_m =
        sample.kind() != 0
            ? sample.height_m()
            : terrain.HeightAt(request.points_m(i).x(), request.points_m(i).y()) - 2 * box.cell_m;
    values.push_back(Cast<float>(
        Vec3d{sample.velocity_mps().x(), sample.velocity_mps().y(), level_m - box.origin_m.z}));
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
