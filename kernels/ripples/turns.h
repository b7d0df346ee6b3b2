// Who has the ripples' bricks, when there are too few.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "kernels/graph/sheet.h"

namespace leeward {

// The wanted bricks, in the order of their claim to room. Each fleet is the bricks under one
// owner's hulls. The fleets take a brick each in turn, from their hulls outward. The waves that
// touch no fleet's take turns as one more, the smallest patch first.
std::vector<Place2> InTurns(const std::set<Place2>& wanted,
                            std::span<const std::vector<Place2>> fleets);

}  // namespace leeward
