// Thin-aerofoil theory with Prandtl's correction for a finite span, up to the stall. Beyond it, the
// curves of Viterna and Corrigan, "Fixed pitch rotor performance of large horizontal axis wind
// turbines" (1982).
#include "kernels/bodies/foil.h"

#include <algorithm>
#include <numbers>

namespace leeward {
namespace {

constexpr float kHalfTurn = std::numbers::pi_v<float>;
constexpr float kSkinFriction = 0.01f, kSpanEfficiency = 0.9f;

// From 0 to a right angle.
Foil::Coefficients PlateAt(const Foil& foil, float angle_rad) {
  const float stubbiness = foil.span_m > 0 ? foil.area_m2 / (foil.span_m * foil.span_m) : 0;
  const float attached_rad = std::min(angle_rad, foil.stall_rad);
  const float lift = 2 * kHalfTurn * attached_rad / (1 + 2 * stubbiness);
  const float drag = kSkinFriction + lift * lift * stubbiness / (kHalfTurn * kSpanEfficiency);
  if (angle_rad <= foil.stall_rad) return {angle_rad, lift, drag};

  // Those of a plate in separated flow, plus what makes them meet these at the stall.
  const float square_on = 1.11f + 0.018f / std::max(stubbiness, 1.0f / 50);
  const float s = std::sin(angle_rad), c = std::cos(angle_rad);
  const float s0 = std::sin(foil.stall_rad), c0 = std::cos(foil.stall_rad);
  return {angle_rad, square_on * s * c + (lift - square_on * s0 * c0) * s0 * c * c / (c0 * c0 * s),
          square_on * s * s + (drag - square_on * s0 * s0) * c / c0};
}

}  // namespace

Foil::Coefficients Foil::At(float angle_rad) const {
  // Past a right angle, the trailing edge leads. A curve may say otherwise.
  if (angle_rad > kHalfTurn / 2 && (curve.empty() || curve.back().angle_rad < 0.51f * kHalfTurn)) {
    const Coefficients mirrored =
        curve.empty() ? PlateAt(*this, kHalfTurn - angle_rad) : OnCurve(kHalfTurn - angle_rad);
    return {angle_rad, -mirrored.lift, mirrored.drag};
  }
  return curve.empty() ? PlateAt(*this, angle_rad) : OnCurve(angle_rad);
}

Foil::Coefficients Foil::OnCurve(float angle_rad) const {
  const auto after = std::ranges::upper_bound(curve, angle_rad, {}, &Coefficients::angle_rad);
  if (after == curve.begin()) return curve.front();
  if (after == curve.end()) return curve.back();
  const Coefficients& before = *std::prev(after);
  const float share = (angle_rad - before.angle_rad) / (after->angle_rad - before.angle_rad);
  return {angle_rad, std::lerp(before.lift, after->lift, share),
          std::lerp(before.drag, after->drag, share)};
}

// Flow along the span does nothing, as on a swept wing.
Vec3f Foil::ForceIn(const Vec3f& flow_mps, float density_kgm3) const {
  const Vec3f own = Rotate(Conjugate(rotation), flow_mps);
  const Coefficients at = At(std::atan2(std::abs(own.y), -own.x));
  const Vec3f downstream{own.x, own.y, 0};
  const Vec3f across = Vec3f{own.y, -own.x, 0} * std::copysign(1.0f, own.y);
  return Rotate(rotation, (downstream * at.drag + across * at.lift) *
                              (density_kgm3 / 2 * area_m2 * Length(downstream)));
}

}  // namespace leeward
