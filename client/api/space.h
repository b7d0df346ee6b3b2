// Between a game's axes, units and origin, and the world's.
#pragma once

#include <absl/status/statusor.h>

#include "kernels/math/flow.h"
#include "leeward/leeward.h"

namespace leeward {

inline Vec3d Widened(const LwVector& v) { return {v.x, v.y, v.z}; }
inline Vec3d Widened(const LwPoint& p) { return {p.x, p.y, p.z}; }

// The game's vector is `units_per_metre * M v` for the world's v. In every engine x is east, so M
// at most turns north into south and swaps y with z. Where det M is -1, an axis of rotation, being
// a cross product, is `-M a`.
class Space {
 public:
  static absl::StatusOr<Space> From(const LwSpace& space);

  // A height above the ground is not shifted by the origin.
  Vec3d PointToWorld(const LwPoint& point, bool above_ground) const {
    return Origin(above_ground) + VectorToWorld({point.x, point.y, point.z});
  }
  Vec3d VectorToWorld(const Vec3d& vector) const { return AxesToWorld(vector) * metres_per_unit_; }
  Vec3d AxesToWorld(const Vec3d& v) const {
    return y_is_up_ ? Vec3d{v.x, north_ * v.z, v.y} : Vec3d{v.x, north_ * v.y, v.z};
  }
  // A spin, a torque, or the vector part of a quaternion.
  Vec3d AxisToWorld(const Vec3d& axis) const { return AxesToWorld(axis) * double{handedness()}; }
  // Of unit length. A thing's own axes are mapped as the world's are, so its up stays up.
  absl::StatusOr<Quaterniond> TurnToWorld(const LwQuaternion& turn) const;
  // One value for each axis, with no direction: a negative one stays so, to be refused.
  Vec3d EachAxisToWorld(const Vec3d& v) const { return y_is_up_ ? Vec3d{v.x, v.z, v.y} : v; }
  Vec3d SizeToWorld(const LwVector& size) const {
    return EachAxisToWorld(Widened(size)) * metres_per_unit_;
  }
  double metres_per_unit() const { return metres_per_unit_; }
  // det M.
  float handedness() const { return y_is_up_ ? -north_ : north_; }

  LwPoint PointToGame(const Vec3d& point_m, bool above_ground) const;
  LwVector VectorToGame(const Vec3f& vector) const {
    const Vec3f game = AxesToGame(vector) * static_cast<float>(units_per_metre_);
    return {game.x, game.y, game.z};
  }
  // Turned, and not scaled.
  LwVector DirectionToGame(const Vec3f& vector) const {
    const Vec3f game = AxesToGame(vector);
    return {game.x, game.y, game.z};
  }
  LwVector AxisToGame(const Vec3d& axis) const {
    return DirectionToGame(Cast<float>(axis) * handedness());
  }
  LwQuaternion TurnToGame(const Quaterniond& turn) const {
    const auto [x, y, z] = AxisToGame(turn.v);
    return {static_cast<float>(turn.w), x, y, z};
  }
  LwVector EachAxisToGame(const Vec3f& v) const {
    return y_is_up_ ? LwVector{v.x, v.z, v.y} : LwVector{v.x, v.y, v.z};
  }
  double HeightToGame(double z_m) const { return (z_m - origin_m_.z) * units_per_metre_; }
  LwFlow FlowToGame(const Flowf& flow) const;

  // The same space, with its zero at this point of the game's.
  absl::StatusOr<Space> Shifted(const LwPoint& shift) const;

 private:
  Vec3d Origin(bool above_ground) const {
    return {origin_m_.x, origin_m_.y, above_ground ? 0 : origin_m_.z};
  }
  template <class T>
  Vec3<T> AxesToGame(const Vec3<T>& v) const {
    return y_is_up_ ? Vec3<T>{v.x, v.z, north_ * v.y} : Vec3<T>{v.x, north_ * v.y, v.z};
  }

  Vec3d origin_m_;
  double units_per_metre_ = 1, metres_per_unit_ = 1;
  float north_ = 1;  // -1 if the game's axis points south.
  bool y_is_up_ = false;
};

}  // namespace leeward
