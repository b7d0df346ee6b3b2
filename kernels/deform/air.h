// What the air does to a body as a whole. Blow, in particle_kernels.h, has each element's drag.
#pragma once

#include <span>

#include "kernels/deform/body.h"
#include "kernels/device/quads.h"

namespace leeward::deform {

// The drag at each corner of an element, for each square metre that it has and each (m/s)².
float CornerDragOf(const Model& model, const Params& params);

// Sets `w` of its sails' vertices to the pressure of lift, which pushes a triangle along its
// normal. The pinned vertices must have the step's velocities.
void FindLift(const Body& body, double dt_s, double substep_s, std::span<Quad> vertices);

}  // namespace leeward::deform
