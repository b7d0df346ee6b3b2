// Tearing, by splitting vertices (Müller et al., "Position based dynamics", 2006). No material is
// lost, and the same rule snaps a rope, rips cloth and breaks a solid.
#pragma once

#include "kernels/deform/model.h"

namespace leeward::deform {

// Parts the elements at one end of an edge, across that edge. Elements that are then joined only at
// a point or a hinge come apart too. False if neither end has elements on both sides.
bool Tear(int a, int b, Model& model);

}  // namespace leeward::deform
