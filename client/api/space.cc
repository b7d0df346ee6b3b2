#include "client/api/space.h"

#include <algorithm>

#include "kernels/status.h"

namespace leeward {

absl::StatusOr<Space> Space::From(const LwSpace& space) {
  if (space.axes < LW_AXES_LEEWARD || space.axes > LW_AXES_GODOT) {
    return Invalid("axes is %d; give one of the LW_AXES_ values", space.axes);
  }
  const double engine_units = space.axes == LW_AXES_UNREAL ? 100 : 1;
  const double units = space.units_per_metre == 0 ? engine_units : space.units_per_metre;
  if (!(units >= 1e-6 && units <= 1e6)) {
    return Invalid("units_per_metre is %g; give 1e-6 to 1e6, or 0 for the engine's own", units);
  }
  Space result;
  result.origin_m_ = {space.origin_m.x, space.origin_m.y, space.origin_m.z};
  result.units_per_metre_ = units;
  result.metres_per_unit_ = 1 / units;
  result.north_ = space.axes == LW_AXES_UNREAL || space.axes == LW_AXES_GODOT ? -1 : 1;
  result.y_is_up_ = space.axes == LW_AXES_UNITY || space.axes == LW_AXES_GODOT;
  return result.Shifted({});
}

absl::StatusOr<Space> Space::Shifted(const LwPoint& shift) const {
  Space shifted = *this;
  const Vec3d origin = shifted.origin_m_ = PointToWorld(shift, false);
  if (IsFinite(origin)) return shifted;
  return Invalid("origin_m would be (%g, %g, %g); give finite numbers", origin.x, origin.y,
                 origin.z);
}

absl::StatusOr<Quaterniond> Space::TurnToWorld(const LwQuaternion& turn) const {
  const Quaterniond given{turn.w, AxisToWorld({turn.x, turn.y, turn.z})};
  const double length = std::sqrt(Dot(given, given));
  if (length > 0 && std::isfinite(length)) return given * (1 / length);
  return Invalid("orientation is (%g, %g, %g, %g); give a finite quaternion that is not zero",
                 turn.w, turn.x, turn.y, turn.z);
}

LwPoint Space::PointToGame(const Vec3d& point_m, bool above_ground) const {
  const Vec3d game = AxesToGame(point_m - Origin(above_ground)) * units_per_metre_;
  return {game.x, game.y, game.z};
}

LwFlow Space::FlowToGame(const Flowf& flow) const {
  const auto units = static_cast<float>(units_per_metre_);
  const Quaternionf rotation = Quaternionf::FromVectorPart(AxesToGame(flow.twist) * handedness());
  const auto [real, dual] = DualQuaternionf::From(rotation, AxesToGame(flow.velocity) * units);

  // The SH's forms become M C Mᵀ and M l.
  Symmetric3<float> c = QuadraticForm(flow.intensity);
  c.xy *= north_;
  c.yz *= north_;
  if (y_is_up_) c = {.xx = c.xx, .yy = c.zz, .zz = c.yy, .xy = c.xz, .xz = c.xy, .yz = c.yz};
  const Shf intensity = ShFromForms(c, AxesToGame(LinearForm(flow.intensity))) * (units * units);

  LwFlow game{
      .twist_accel = {real.w, real.v.x, real.v.y, real.v.z, dual.w, dual.v.x, dual.v.y, dual.v.z},
      .density = flow.density};
  std::ranges::copy(intensity.c, game.intensity);
  return game;
}

}  // namespace leeward
