// The vertices on one side of a model at rest. Directions are unit, and in its own axes.
#pragma once

#include "kernels/deform/model.h"

namespace leeward::deform {

// Those within a thousandth of its depth of the furthest, in order.
std::vector<int> Outermost(const Model& model, const Vec3f& outward);

// With them, all of a cloth's edge or a soft body's face that looks that way, though it slopes,
// sags or is ragged.
std::vector<int> WholeSide(const Model& model, const Vec3f& outward);

}  // namespace leeward::deform
