// Volumes made by formula, in a box 2.4 m wide and cells of 0.1 m.
#pragma once

#include "kernels/volume/fields.h"

namespace leeward::testing {

inline constexpr Vec3d kBallCentreM{101.1, -48.9, 4};

// A ball of liquid or of hot smoke, which spins about z at 2 radians a second.
inline VolumeFields Ball(VolumeKind kind, double radius_m,
                         const VolumeBox& box = {{100, -50, 3}, 0.1, {24, 21, 19}}) {
  VolumeFields fields{kind, box};
  box.ForEachCell([&](const Vec3i& cell, int) {
    const Vec3d offset_m = box.CentreOf(cell) - kBallCentreM;
    const auto inside = static_cast<float>(Clamp(
        0.5 + (radius_m - Length(offset_m)) / (kind == VolumeKind::kGas ? 0.5 : 0.15), 0.0, 1.0));
    fields.amount.push_back(inside);
    if (kind == VolumeKind::kGas) fields.heat_k.push_back(1200 * inside);
    fields.velocity_mps.push_back(Cast<float>(Cross({0, 0, 2}, offset_m)));
  });
  if (kind == VolumeKind::kLiquid) fields.spray = {{{100.33, -49.21, 3.5}, {3, -1.2f, 0}}};
  return fields;
}

}  // namespace leeward::testing
