// A rigid thing that travels and turns steadily for a while.
#pragma once

#include "kernels/math/dual_quaternion.h"

namespace leeward {

struct Pose {
  Vec3d position_m;
  Quaterniond turn = Quaterniond::Identity();

  Vec3d ToWorld(const Vec3d& own_m) const { return position_m + Rotate(turn, own_m); }
  Vec3d ToOwn(const Vec3d& point_m) const { return Unturned(point_m - position_m); }
  Vec3d Unturned(const Vec3d& direction) const { return Rotate(Conjugate(turn), direction); }
};

struct Motion {
  Vec3d position_m, turn_deg, velocity_mps, spin_radps;
  double since_s = 0, lifetime_s = 0;

  // From a v1::Motion whose position is absolute.
  template <class Message>
  static Motion From(const Message& given, double since_s) {
    const auto of = [](const auto& v) { return Vec3d{v.x(), v.y(), v.z()}; };
    return {of(given.position_m()),
            of(given.turn_deg()),
            of(given.velocity_mps()),
            of(given.spin_radps()),
            since_s,
            given.lifetime_s()};
  }

  bool IsSane() const {
    return Length(position_m) < 1e10 && Length(turn_deg) < 1e5 && Length(velocity_mps) < 1e4 &&
           Length(spin_radps) < 1e3 && Abs(since_s) < 1e11 && lifetime_s >= 0 && lifetime_s < 1e4;
  }
  bool MovesAt(double time_s) const {
    return time_s <= since_s + lifetime_s && (velocity_mps != Vec3d{} || spin_radps != Vec3d{});
  }
  // Before its start, it is traced back by up to a second.
  Pose At(double time_s) const {
    const double moved_s = Clamp(time_s - since_s, -1.0, lifetime_s);
    return {position_m + velocity_mps * moved_s,
            FromTurn(spin_radps * moved_s) * FromTurn(turn_deg * kRadiansADegree)};
  }
};

}  // namespace leeward
