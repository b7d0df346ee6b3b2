#include "server/layers/common/seat.h"

#include "server/layers/common/messages.h"

namespace leeward {

absl::StatusOr<Move> Move::Read(const v1::Motion& given, const SceneEdit& scene,
                                const Terrain& terrain) {
  Move move;
  move.teleports_ = given.teleport();
  v1::Motion in_world = given;
  if (!given.body().empty()) {
    LW_ASSIGN_OR_RETURN(const RigidBody* const carrier, scene.FindBody(given.body()));
    LW_RETURN_IF_ERROR(ReadSeat(given.position_m(), given.above_ground()).status());
    move.carrier_ = *carrier;
    move.owner_ = scene.sender().owner;
    in_world.clear_position_m();
  }
  LW_ASSIGN_OR_RETURN(move.motion_, ReadMotion(in_world, terrain));
  move.motion_.set_body(given.body());
  if (move.carrier_ && given.has_position_m())
    Assign(VectorOf(given.position_m()), *move.motion_.mutable_position_m());
  return move;
}

v1::Motion Move::From(const Pose& now, double time_s) const {
  Pose own = now;
  if (carrier_) {
    const Pose body = carrier_->At(time_s).pose;
    own = {body.ToOwn(now.position_m), Conjugate(body.turn) * now.turn};
  }
  const v1::Motion present = Resting(own);
  v1::Motion motion = motion_;
  if (!motion.has_position_m()) *motion.mutable_position_m() = present.position_m();
  if (!motion.has_turn_deg()) *motion.mutable_turn_deg() = present.turn_deg();
  return motion;
}

absl::StatusOr<Vec3d> ReadSeat(const v1::Vec3& given, bool above_ground) {
  constexpr double kFarthestM = 1000;
  if (above_ground) return Invalid("above_ground cannot go with body; leave it out");
  LW_RETURN_IF_ERROR(
      InRange("position_m's distance from its body", Length(VectorOf(given)), 0, kFarthestM)
          .status());
  return VectorOf(given);
}

BodyState SeatedOn(const RigidBody& body, const Motion& seat, double time_s) {
  const BodyState carrier = body.At(time_s), own = BodyState::At(seat, time_s);
  const Quaterniond& turn = carrier.pose.turn;
  const Vec3d at_m = carrier.pose.ToWorld(own.pose.position_m);
  return {{at_m, turn * own.pose.turn},
          carrier.VelocityAt(at_m) + Rotate(turn, own.velocity_mps),
          carrier.spin_radps + Rotate(turn, own.spin_radps)};
}

// The far rim of a spinning body can be faster than a motion may be.
Motion MotionFrom(const BodyState& state, double since_s, double lifetime_s) {
  constexpr double kFastestMps = 5000, kFastestRadps = 500;
  const auto within = [](const Vec3d& v, double most) {
    return Length(v) > most ? Normalized(v) * most : v;
  };
  return {state.pose.position_m,
          TurnOf(state.pose.turn) / kRadiansADegree,
          within(state.velocity_mps, kFastestMps),
          within(state.spin_radps, kFastestRadps),
          since_s,
          lifetime_s};
}

v1::Motion MessageOf(const Motion& motion) {
  v1::Motion message;
  Assign(motion.position_m, *message.mutable_position_m());
  Assign(motion.turn_deg, *message.mutable_turn_deg());
  Assign(motion.velocity_mps, *message.mutable_velocity_mps());
  Assign(motion.spin_radps, *message.mutable_spin_radps());
  message.set_lifetime_s(motion.lifetime_s);
  return message;
}

}  // namespace leeward
