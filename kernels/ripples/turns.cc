#include "kernels/ripples/turns.h"

#include <algorithm>
#include <numeric>
#include <optional>

namespace leeward {
namespace {

// A breadth-first walk over the bricks that are left.
class Spread {
 public:
  explicit Spread(std::vector<Place2> from) : front_(std::move(from)) {}

  std::optional<Place2> Take(std::set<Place2>& left) {
    while (next_ < front_.size()) {
      const Place2 brick = front_[next_++];
      if (left.erase(brick) == 0) continue;
      for (int side = 0; side < 4; ++side) front_.push_back(brick.Toward(side));
      return brick;
    }
    return std::nullopt;
  }

 private:
  std::vector<Place2> front_;
  size_t next_ = 0;
};

// Each list is one claimant's bricks, in its own order.
using Claims = std::vector<std::vector<Place2>>;

Claims ClaimForFleets(std::span<const FleetBricks> fleets, std::set<Place2>& left) {
  Claims claims(fleets.size());
  std::vector<Spread> spreads;
  spreads.reserve(fleets.size());
  for (const FleetBricks& fleet : fleets) spreads.emplace_back(fleet.bricks);
  std::vector<size_t> going(fleets.size());
  std::iota(going.begin(), going.end(), 0);
  while (!going.empty()) {
    std::erase_if(going, [&](size_t fleet) {
      const std::optional<Place2> brick = spreads[fleet].Take(left);
      if (brick) claims[fleet].push_back(*brick);
      return !brick;
    });
  }
  return claims;
}

std::vector<Place2> SmallestPatchesFirst(std::set<Place2> left) {
  Claims patches;
  while (!left.empty()) {
    Spread spread({*left.begin()});
    std::vector<Place2>& patch = patches.emplace_back();
    while (const std::optional<Place2> brick = spread.Take(left)) patch.push_back(*brick);
  }
  std::ranges::stable_sort(patches, {}, [](const auto& patch) { return patch.size(); });
  std::vector<Place2> bricks;
  for (const std::vector<Place2>& patch : patches)
    bricks.insert(bricks.end(), patch.begin(), patch.end());
  return bricks;
}

}  // namespace

std::vector<Place2> InTurns(std::set<Place2> wanted, std::span<const FleetBricks> fleets,
                            const Sheet& sheet, const Allowance& allowance) {
  Claims claims = ClaimForFleets(fleets, wanted);
  claims.push_back(SmallestPatchesFirst(std::move(wanted)));
  struct Turn {
    int number;
    Place2 brick;
    bool limited;
  };
  std::vector<Turn> turns;
  for (size_t claimant = 0; claimant < claims.size(); ++claimant) {
    const bool limited = claimant == fleets.size() || fleets[claimant].player;
    int number = 0, asleep = 0;
    for (const Place2& brick : claims[claimant]) {
      if (sheet.SlotOf(brick) != 0 || ++asleep <= kMostWokenInTurn)
        turns.push_back({number++, brick, limited});
    }
  }
  std::ranges::stable_sort(turns, {}, &Turn::number);
  std::vector<Place2> bricks;
  for (const auto& [number, brick, limited] : turns) {
    if (!limited || number < allowance.turns || bricks.size() < allowance.free)
      bricks.push_back(brick);
  }
  return bricks;
}

}  // namespace leeward
