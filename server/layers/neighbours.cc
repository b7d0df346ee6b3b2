#include "server/layers/neighbours.h"

#include "server/layers/messages.h"

namespace leeward {
namespace {

absl::StatusOr<v1::SampleResponse> Sample(std::span<Layer* const> layers,
                                          const v1::SampleRequest& request, double time_s) {
  v1::SampleResponse response;
  response.set_time_s(time_s);
  while (response.samples_size() < request.points_m_size()) response.add_samples();
  for (Layer* layer : layers) LW_RETURN_IF_ERROR(layer->Sample(request, response));
  return response;
}

}  // namespace

absl::StatusOr<std::vector<Neighbours::Wind>> Neighbours::WindAt(std::span<const Vec3d> points_m,
                                                                 const Terrain& terrain,
                                                                 double time_s) const {
  if (wind == nullptr || points_m.empty()) return std::vector<Wind>(points_m.size());
  const TileLayout& layout = wind->tiles().layout();
  const Vec3d& low_m = layout.origin_m;
  const Vec3d span_m{terrain.size_m.x, terrain.size_m.y, layout.cells.z * layout.cell_m};
  v1::SampleRequest request;
  // Detail volumes are only for looks.
  request.set_level(layout.steady_level);
  for (Vec3d point_m : points_m) {
    for (int axis = 0; axis < 3; ++axis)
      point_m[axis] =
          Clamp(point_m[axis], low_m[axis],
                low_m[axis] + 0.999 * std::min(span_m[axis], layout.cells[axis] * layout.cell_m));
    Assign(point_m, *request.add_points_m());
  }
  LW_ASSIGN_OR_RETURN(const v1::SampleResponse response, Sample({&wind, 1}, request, time_s));
  std::vector<Wind> winds;
  for (const v1::PointSample& sample : response.samples())
    winds.push_back({Cast<float>(VectorOf(sample.wind().velocity_mps())),
                     Cast<float>(VectorOf(sample.wind().gusty_mps()))});
  return winds;
}

absl::StatusOr<v1::SampleResponse> Neighbours::WaterAt(std::span<const Vec3d> points_m,
                                                       double time_s) const {
  v1::SampleRequest request;
  request.set_water_only(true);
  for (const Vec3d& point_m : points_m) Assign(point_m, *request.add_points_m());
  return Sample(water, request, time_s);
}

}  // namespace leeward
