// What several layers write into the contract's messages.
#pragma once

#include <span>

#include "kernels/codec/tile.h"
#include "kernels/water/point.h"
#include "leeward/v1/service.pb.h"
#include "server/scene/checks.h"

namespace leeward {

inline void Assign(const TileLayout& layout, v1::TileLayout& tiles) {
  Assign(layout.origin_m, *tiles.mutable_origin_m());
  tiles.set_cell_m(layout.cell_m);
  tiles.set_cells_x(layout.cells.x);
  tiles.set_cells_y(layout.cells.y);
  tiles.set_cells_z(layout.cells.z);
  tiles.set_levels(layout.levels);
  tiles.set_ground_level(layout.ground_level);
  tiles.set_steady_level(layout.steady_level);
  tiles.set_graph_cells(layout.graph_cells);
  if (layout.gameplay_level >= 0) tiles.set_gameplay_level(layout.gameplay_level);
}

template <class Sample>
void AssignTwistAndIntensity(const Flowf& flow, Sample& sample) {
  const auto [real, dual] = flow.twist_accel();
  for (const Quaternionf& part : {real, dual}) {
    for (const float value : {part.w, part.v.x, part.v.y, part.v.z}) sample.add_twist_accel(value);
  }
  for (const float value : flow.intensity.c) sample.add_intensity(value);
}

// Calls `change(index, water)` on what the layers so far have made of each sample's water.
template <class Change>
void ChangeWater(v1::SampleResponse& response, const Change& change) {
  for (int i = 0; i < response.samples_size(); ++i) {
    v1::WaterSample& sample = *response.mutable_samples(i)->mutable_water();
    WaterPoint water;
    if (const v1::Vec3& normal = sample.normal(); normal.z() > 0) {
      water = {static_cast<WaterKind>(sample.kind()),
               sample.height_m(),
               static_cast<float>(sample.depth_m()),
               static_cast<float>(-normal.x() / normal.z()),
               static_cast<float>(-normal.y() / normal.z()),
               Cast<float>(VectorOf(sample.velocity_mps()))};
    }
    change(i, water);
    if (water.kind == WaterKind::kNone) continue;
    sample.set_kind(static_cast<v1::WaterSample::Kind>(water.kind));
    sample.set_height_m(water.height_m);
    sample.set_depth_m(water.depth_m);
    Assign(Cast<double>(water.normal()), *sample.mutable_normal());
    Assign(Cast<double>(water.velocity_mps), *sample.mutable_velocity_mps());
  }
}

inline absl::StatusOr<std::vector<Vec3d>> PointsOf(const v1::SampleRequest& request) {
  std::vector<Vec3d> points_m;
  for (const v1::Vec3& point : request.points_m()) {
    LW_ASSIGN_OR_RETURN(points_m.emplace_back(), Finite("point", point));
  }
  return points_m;
}

}  // namespace leeward
