// Moves of pins that must not tear what hangs from them.
#pragma once

#include "kernels/bodies/model.h"
#include "kernels/deform/model.h"

namespace leeward::deform {

// Pins that move this far in a step of a 60th of a second have jumped.
inline constexpr double kJumpM = 5;

// A rigid jump that takes one pose to another. Velocities keep their part that is relative to it.
struct Jump {
  BodyState from, to;

  BodyState Of(const BodyState& state) const;
  // Of its vertices, and not of its pins.
  void Carry(Model& model) const;
};

// Where a pin is after a step in which it follows a target, which moves from `before` to `after`.
// It makes all of the target's move, and closes a share of the gap between them, so that a
// correction of the target is spread over about an eighth of a second.
BodyState Follow(const Pose& pin, const Pose& before, const BodyState& after, double dt_s);

}  // namespace leeward::deform
