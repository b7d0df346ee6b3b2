// Keeps a layer's changes around any place within a client's budget, for all clients alike.
#pragma once

#include <span>

#include "server/stream/settings.h"

namespace leeward {

// A tile of the gameplay level or a finer one, in one round.
struct Ration {
  TileKey key;
  Demand demand;
  double budget_kbps = kDefaultBudgetKbps;  // The least among its watchers.
  float cut = 0;
};

// Sets the cuts. A client's tiles lie in a window about its place at each level. Where such windows
// together want too much, all their tiles get the one cut that fits, which leaves the least error:
// reverse water-filling. Gameplay tiles are favoured, but have a lower limit of their own.
void Apportion(std::span<Ration> rations, const StreamSettings& settings);

}  // namespace leeward
