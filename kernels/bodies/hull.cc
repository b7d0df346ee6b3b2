#include "kernels/bodies/hull.h"

#include "kernels/bodies/resistance.h"
#include "kernels/bodies/upstream.h"
#include "kernels/water/gravity.h"

namespace leeward {
namespace {

constexpr size_t kProbesAtOnce = 16;

// With no mass and no step, all that is known is the manual's rule: a step is under a tenth of the
// period of bobbing, so ω² dt² < 0.4. Explicit drag would still overshoot on a light hull, so it is
// bounded by forces whose effect that rule does bound.
//
// Drag that is not against rising is at most this many times the still water's pressure on its
// bottom. With buoyancy that makes a spring with ω² dt² < 1.6, from which a hull returns at under
// 0.6 of its speed. A hull that sinks is soon deep enough to be free of this.
constexpr double kMostDragOverPressure = 3;
constexpr double kMostStepSquared = 0.4;  // ω² dt²

// The most speed that buoyancy gives in a step, to a hull of this height h that is no lighter than
// air. It is under 0.4 h / dt by the rule, and under g dt ρ / ρ_air, and so under their mean.
double MostKickMps(double height_m) {
  return std::sqrt(kMostStepSquared * height_m * kGravity * kSeaKgm3 / kAirKgm3);
}

// In the hull's own axes.
struct HullSums {
  void Add(const HullProbe& probe, const Hull& hull, const WaterPoint& water);
  double MostDragOnRising() const;
  Wrench Bounded() const;
  Wrench Implicit(const Hull& hull) const;

  Wrench lift, downward_drag, other_drag;
  Wrench at_end;  // What its lift will have gained by the end of the step.
  double other_drag_n = 0, pressure_n = 0;
  // Of the probes that rise: the fastest, and their drag's slope and curvature in their speed.
  double rising_mps = 0, rising_linear = 0, rising_quadratic = 0;
  double keel_m = HUGE_VAL, top_m = -HUGE_VAL;
  double volume_m3 = 0, submerged_m3 = 0;
  Vec3d spread_m5;  // Of its volume, about the centre of mass.
  Resistance resistance;
};

// Buoyancy is along the surface's normal, as the pressure gradient under a wave is, so a hull
// slides down a swell.
void HullSums::Add(const HullProbe& probe, const Hull& hull, const WaterPoint& water) {
  const Pose& pose = hull.state.pose;
  const Vec3d own_m = pose.ToOwn(probe.position_m);
  const double plan_m2 = probe.volume_m3 / probe.height_m;
  volume_m3 += probe.volume_m3;
  spread_m5 += (Squares(own_m) + Vec3d{plan_m2, plan_m2, probe.height_m * probe.height_m} / 12.0) *
               probe.volume_m3;
  keel_m = std::min(keel_m, own_m.z - probe.height_m / 2);
  top_m = std::max(top_m, own_m.z + probe.height_m / 2);
  const double keel_depth_m = water.height_m - probe.position_m.z + probe.height_m / 2;
  if (water.kind == WaterKind::kNone || keel_depth_m <= 0) return;

  const double wet = std::min(keel_depth_m / probe.height_m, 1.0), density_kgm3 = DensityOf(water);
  const double stiffness_npm = density_kgm3 * kGravity * plan_m2;
  const Vec3d at_m = own_m - Vec3d{0, 0, (1 - wet) * probe.height_m / 2};
  lift.Add(
      pose.Unturned({-water.slope_x, -water.slope_y, 1}) * (stiffness_npm * wet * probe.height_m),
      at_m);
  submerged_m3 += wet * probe.volume_m3;
  pressure_n += stiffness_npm * keel_depth_m;

  const Vec3d slip_mps =
      pose.Unturned(Cast<double>(water.velocity_mps) - hull.state.VelocityAt(probe.position_m));
  if (wet < 1) {
    at_end.Add({0, 0, hull.step_s * stiffness_npm * slip_mps.z}, at_m);
    resistance.Add(at_m, {0, 0, 1}, hull.step_s * stiffness_npm);
  }
  Vec3d drag_n;
  for (int axis = 0; axis < 3; ++axis) {
    Vec3d along;
    along[axis] = 1;
    const double factor = density_kgm3 / 2 * wet * probe.drag_m2[axis];
    const double rate_mps = Abs(slip_mps[axis]) + (axis == 2 ? kHeaveDampingMps : 0);
    drag_n[axis] = factor * rate_mps * slip_mps[axis];
    resistance.Add(at_m, along, factor * (rate_mps + Abs(slip_mps[axis])));
    resistance.quadratic[axis] += factor;
    if (axis != 2 || slip_mps.z >= 0) continue;
    rising_mps = std::max(rising_mps, -slip_mps.z);
    rising_linear += factor * (rate_mps - slip_mps.z);
    rising_quadratic += factor;
  }
  downward_drag.Add({0, 0, std::min(drag_n.z, 0.0)}, at_m);
  drag_n.z = std::max(drag_n.z, 0.0);
  other_drag.Add(drag_n, at_m);
  other_drag_n += Length(drag_n);
}

// It is x faster than the speed at which drag cancels its buoyancy B. A drag of B (1 + x / kick)
// takes off at most x in a step, so it slows to that speed and never past it. One that is faster
// than the greatest kick may be lighter than air, and drag then only cancels its buoyancy.
double HullSums::MostDragOnRising() const {
  const double lift_n = lift.force_n.z, excess_n = -downward_drag.force_n.z - lift_n;
  if (excess_n <= 0) return lift_n;
  const double kick_mps = MostKickMps(top_m - keel_m);
  if (rising_mps > kick_mps) return lift_n;
  const double root =
      std::sqrt(std::max(rising_linear * rising_linear - 4 * rising_quadratic * excess_n, 0.0));
  const double excess_mps = std::min(2 * excess_n / (rising_linear + root), rising_mps);
  return lift_n * (1 + excess_mps / kick_mps);
}

// A hull with no volume does not bob, so nothing is known of its step.
Wrench HullSums::Bounded() const {
  const auto share = [&](double drag_n, double most_n) {
    return drag_n > most_n && volume_m3 > 0 ? most_n / drag_n : 1;
  };
  return lift + downward_drag * share(-downward_drag.force_n.z, MostDragOnRising()) +
         other_drag * share(other_drag_n, kMostDragOverPressure * pressure_n);
}

Wrench HullSums::Implicit(const Hull& hull) const {
  const Wrench load = lift + at_end + downward_drag + other_drag;
  const Vec3d spread_m2 = volume_m3 > 0 ? spread_m5 / volume_m3 : Vec3d{1, 1, 1};
  return load + resistance.ImplicitChange(load + Wrench{{0, 0, -hull.mass_kg * kGravity}},
                                          hull.mass_kg, spread_m2, hull.step_s);
}

Vec3d WayToRipples(const Hull& hull, absl::FunctionRef<HullProbe(size_t)> probe_at,
                   const Media& media) {
  const Vec3d& middle_m = hull.state.pose.position_m;
  double reach_m = 0;
  for (size_t index = 0; index < hull.probe_count; ++index) {
    const HullProbe probe = probe_at(index);
    reach_m = std::max(reach_m, Length(probe.position_m - middle_m) +
                                    std::sqrt(probe.volume_m3 / probe.height_m) / 2);
  }
  WaterPoint water;
  media.WaterAt({&middle_m, 1}, {&water, 1});
  return WayAhead(hull.state.velocity_mps - Cast<double>(water.velocity_mps), reach_m,
                  media.ripple_cell_m);
}

}  // namespace

BodyLoads FindHullLoad(const Hull& hull, absl::FunctionRef<HullProbe(size_t)> probe_at,
                       const Media& media) {
  const bool rippled = media.ripple_cell_m > 0;
  const Vec3d ahead_m = rippled ? WayToRipples(hull, probe_at, media) : Vec3d{};
  HullSums sums;
  for (size_t first = 0; first < hull.probe_count; first += kProbesAtOnce) {
    const size_t size = std::min(kProbesAtOnce, hull.probe_count - first);
    HullProbe probes[kProbesAtOnce];
    Vec3d points_m[kProbesAtOnce];
    WaterPoint waters[kProbesAtOnce];
    float ripples_m[kProbesAtOnce] = {};
    for (size_t i = 0; i < size; ++i) {
      probes[i] = probe_at(first + i);
      points_m[i] = probes[i].position_m;
    }
    media.WaterAt({points_m, size}, {waters, size});
    for (Vec3d& point_m : points_m) point_m += ahead_m;
    const auto is_wet = [](const WaterPoint& water) { return water.kind != WaterKind::kNone; };
    if (rippled && std::ranges::any_of(waters, is_wet))
      media.RipplesAt({points_m, size}, {ripples_m, size});
    for (size_t i = 0; i < size; ++i) {
      if (waters[i].kind != WaterKind::kLiquid) waters[i].Add({ripples_m[i]});
      sums.Add(probes[i], hull, waters[i]);
    }
  }
  const Wrench own = hull.mass_kg > 0 && hull.step_s > 0 ? sums.Implicit(hull) : sums.Bounded();
  return {.water = own.Turned(hull.state.pose.turn), .submerged_m3 = sums.submerged_m3};
}

}  // namespace leeward
