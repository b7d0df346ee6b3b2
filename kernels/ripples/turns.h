// Who has the ripples' bricks, when there are too few.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "kernels/graph/sheet.h"

namespace leeward {

// Waking a brick costs as much as many steps of it, so each claimant has only so many of those
// that the sheet lacks.
inline constexpr int kMostWokenInTurn = 128;

// The wanted bricks, in the order of their claim to room. Each fleet is the bricks under one
// owner's hulls. The fleets take a brick each in turn, from their hulls outward. The waves that
// touch no fleet's take turns as one more, the smallest patch first.
std::vector<Place2> InTurns(std::set<Place2> wanted, std::span<const std::vector<Place2>> fleets,
                            const Sheet& sheet);

}  // namespace leeward
