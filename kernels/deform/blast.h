// A blast's one push on a body, which is over too soon for the wind's cells to carry it.
#pragma once

#include "kernels/deform/body.h"
#include "kernels/geometry/static_scene.h"
#include "kernels/wind/emitter.h"

namespace leeward::deform {

// Throws the vertices in its shape away from its position, unless the scene hides the body from
// there. None ends faster that way than the blast. Returns whether the body is within its bounds.
bool Strike(const Emitter& blast, const StaticScene& scene, Body& body);

}  // namespace leeward::deform
