// Moves of pins and wet surfaces, which may seat them on a body.
#pragma once

#include <optional>

#include "server/layers/common/places.h"
#include "server/scene/edit.h"

namespace leeward {

// A v1::Motion from a command, checked.
class Move {
 public:
  static absl::StatusOr<Move> Read(const v1::Motion& given, const SceneEdit& scene,
                                   const Terrain& terrain);

  // Null if it names no body.
  const RigidBody* carrier() const { return carrier_ ? &*carrier_ : nullptr; }
  // Whose body that is, unless it is the world file's.
  const std::string& owner() const { return owner_; }
  bool teleports() const { return teleports_; }
  // In its carrier's axes, or else absolute. What was unset is as the thing now is in the world.
  v1::Motion From(const Pose& now, double time_s) const;

 private:
  v1::Motion motion_;
  std::optional<RigidBody> carrier_;
  std::string owner_;
  bool teleports_ = false;
};

// The field `position_m`, in a body's axes.
absl::StatusOr<Vec3d> ReadSeat(const v1::Vec3& given, bool above_ground);

// Where a thing is in the world, whose motion is in that body's axes.
BodyState SeatedOn(const RigidBody& body, const Motion& seat, double time_s);

// It goes on from that state for so long.
Motion MotionFrom(const BodyState& state, double since_s, double lifetime_s);
v1::Motion MessageOf(const Motion& motion);

}  // namespace leeward
