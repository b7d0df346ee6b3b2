#include "kernels/deform/pins.h"

namespace leeward::deform {

BodyState Jump::Of(const BodyState& state) const {
  const Quaterniond turn = to.pose.turn * Conjugate(from.pose.turn);
  const Vec3d& was_m = state.pose.position_m;
  const Vec3d at_m = to.pose.ToWorld(from.pose.ToOwn(was_m));
  return {{at_m, turn * state.pose.turn},
          to.VelocityAt(at_m) + Rotate(turn, state.velocity_mps - from.VelocityAt(was_m)),
          to.spin_radps + Rotate(turn, state.spin_radps - from.spin_radps)};
}

void Jump::Carry(Model& model) const {
  const BodyState origin = Of({{model.origin_m}});
  for (Vertex& vertex : model.vertices) {
    const BodyState moved =
        Of({{model.origin_m + Cast<double>(vertex.position_m)}, Cast<double>(vertex.velocity_mps)});
    vertex.position_m = Cast<float>(moved.pose.position_m - origin.pose.position_m);
    vertex.velocity_mps = Cast<float>(moved.velocity_mps);
  }
  const auto turn = [by = Narrowed(origin.pose.turn)](Quaternionf& rotation) {
    rotation = by * rotation;
    rotation = rotation * (1 / Length(Vec3f{rotation.w, Length(rotation.v)}));
  };
  turn(model.rotation);
  for (TetState& tet : model.tets) turn(tet.rotation);
  model.origin_m = origin.pose.position_m;
}

BodyState Follow(const Pose& pin, const Pose& before, const BodyState& after, double dt_s) {
  constexpr double kClosingPerS = 8;
  const Vec3d gap_m = pin.position_m - before.position_m;
  if (Length(gap_m) > kJumpM) return after;
  const Quaterniond apart = pin.turn * Conjugate(before.turn);
  const Vec3d gap_rad = TurnOf(apart * (apart.w < 0 ? -1.0 : 1.0));
  const double left = std::exp(-kClosingPerS * dt_s), closed_per_s = (1 - left) / dt_s;
  return {{after.pose.position_m + gap_m * left, FromTurn(gap_rad * left) * after.pose.turn},
          after.velocity_mps - gap_m * closed_per_s,
          after.spin_radps - gap_rad * closed_per_s};
}

}  // namespace leeward::deform
