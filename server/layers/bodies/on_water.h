// What bodies, jets of air and blasts do to the river and the ripples.
#pragma once

#include "server/layers/tick.h"

namespace leeward {

// Adds each floating body's hull, and its drag on a river, to the tick's influences.
void AddHulls(const Tick& tick);

// Adds one-offs to the scene: a crater and an outward push for each new blast over water, and small
// craters where a rotor's or a fan's jet strikes it.
void AddAirsMarks(const Tick& tick, Scene& scene);

}  // namespace leeward
