// The layers' air and water, as the loads on bodies read them.
#pragma once

#include "kernels/bodies/loads.h"
#include "server/layers/tick.h"

namespace leeward {

class LayerMedia final : public Media {
 public:
  LayerMedia(const Fields& fields, WaterParts parts, double time_s)
      : fields_(fields), parts_(parts), time_s_(time_s) {}

  void AirAt(std::span<const Vec3d> points_m, std::span<Air> airs) const override {
    std::ranges::transform(fields_.WindAt(points_m, time_s_), airs.begin(),
                           [](const WindPoint& wind) { return Air{wind.gusty_mps, wind.cell_m}; });
  }
  void WaterAt(std::span<const Vec3d> points_m, std::span<WaterPoint> waters) const override {
    fields_.AddWater(points_m, parts_, time_s_, waters);
  }
  void RipplesAt(std::span<const Vec3d> points_m, std::span<float> heights_m) const override {
    std::vector<WaterPoint> deep(points_m.size(), {.kind = WaterKind::kSea, .depth_m = 1000});
    fields_.AddWater(points_m, kRippleWaves, time_s_, deep);
    std::ranges::transform(deep, heights_m.begin(), &WaterPoint::height_m);
  }

 private:
  const Fields& fields_;
  const WaterParts parts_;
  const double time_s_;
};

inline void Assign(const Wrench& load, v1::Load& to) {
  if (load.force_n == Vec3d{} && load.torque_nm == Vec3d{}) return;
  for (int axis = 0; axis < 3; ++axis) {
    to.add_force_n(static_cast<float>(load.force_n[axis]));
    to.add_torque_nm(static_cast<float>(load.torque_nm[axis]));
  }
}

inline void Assign(const ContactLoads& loads, v1::BodyLoad& to) {
  const auto& [liquid, matter, deformables] = loads;
  Assign(liquid, *to.mutable_liquid());
  Assign(matter, *to.mutable_matter());
  Assign(deformables, *to.mutable_deformables());
}

}  // namespace leeward
