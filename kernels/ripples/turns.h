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

// The bricks under one owner's hulls.
struct FleetBricks {
  std::vector<Place2> bricks;
  bool player = false;
};

// Once `free` bricks are taken, a player has no more than `turns`. Nor have the waves of no fleet.
struct Allowance {
  size_t free = SIZE_MAX;
  int turns = 0;
};

// The wanted bricks that are allowed, in the order of their claim to room. The fleets take a brick
// each in turn, from their hulls outward. The waves that touch no fleet's take turns as one more,
// the smallest patch first.
std::vector<Place2> InTurns(std::set<Place2> wanted, std::span<const FleetBricks> fleets,
                            const Sheet& sheet, const Allowance& allowance = {});

}  // namespace leeward
