#include "kernels/water/buoyancy.h"

#include <algorithm>

#include "kernels/water/gravity.h"

namespace leeward {
namespace {

// A floating body also loses energy to the waves that it makes, in proportion to its speed. This is
// the speed at which that equals its drag. With drag alone it would bob for minutes.
constexpr double kWaveMakingMps = 2;

}  // namespace

ProbeLoad LoadOn(const HullProbe& probe, const Vec3d& forward, const WaterPoint& water,
                 double density_kg_m3) {
  if (water.kind == WaterKind::kNone) return {.at_m = probe.position_m};
  const double keel_m = probe.position_m.z - probe.height_m / 2;
  const double wet = Clamp((water.height_m - keel_m) / probe.height_m, 0.0, 1.0);
  ProbeLoad load{
      .at_m = {probe.position_m.x, probe.position_m.y, keel_m + wet * probe.height_m / 2},
      .submerged_m3 = wet * probe.volume_m3};
  load.force_n =
      Vec3d{-water.slope_x, -water.slope_y, 1} * (density_kg_m3 * kGravity * load.submerged_m3);

  const Vec3d slip_mps = Cast<double>(water.velocity_mps) - probe.velocity_mps;
  const Vec3d axes[] = {forward, {-forward.y, forward.x, 0}, {0, 0, 1}};
  for (int axis = 0; axis < 3; ++axis) {
    const double speed_mps = Dot(slip_mps, axes[axis]);
    const double rate_mps = std::abs(speed_mps) + (axis == 2 ? kWaveMakingMps : 0);
    load.force_n +=
        axes[axis] * (density_kg_m3 / 2 * wet * probe.drag_m2[axis] * rate_mps * speed_mps);
  }
  return load;
}

}  // namespace leeward
