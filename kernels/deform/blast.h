// A blast's push on a body, which is over too soon for the wind's cells to carry it.
#pragma once

#include <span>

#include "kernels/deform/body.h"
#include "kernels/geometry/static_scene.h"
#include "kernels/wind/emitter.h"

namespace leeward::deform {

// Each throws the vertices in its shape away from its position, and then blows on the body for as
// long as its air takes to pass, unless the scene hides the body from there. Blasts do not add up,
// so only the first eight that reach it count.
void Strike(std::span<const Emitter> blasts, const StaticScene& scene, Body& body);

}  // namespace leeward::deform
