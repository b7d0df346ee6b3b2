// Bodies and their parts, between the C API's structs and the world's axes.
#pragma once

#include "client/api/space.h"
#include "client/bodies/own_bodies.h"

namespace leeward {

// The update keeps a view of the name.
absl::StatusOr<BodyUpdate> ToUpdate(const LwBody& body, const Space& space);

// Writes those that fit, in the order that their owner gave, and returns how many there are.
size_t DescribeParts(const BodyForm& form, const Space& space, std::span<LwPart> parts);

}  // namespace leeward
