// The bodies' parts that stand on a river's bed.
#pragma once

#include "kernels/river/bed.h"
#include "server/scene/influences.h"

namespace leeward {

// Their poses are rounded, so that one which hardly moves does not have its bricks baked again.
std::vector<RiverDam> DamsAmong(std::span<const Collider> colliders, const RiverBed& bed);

}  // namespace leeward
