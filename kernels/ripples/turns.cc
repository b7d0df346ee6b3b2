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

Claims ClaimForFleets(std::span<const std::vector<Place2>> fleets, std::set<Place2>& left) {
  Claims claims(fleets.size());
  std::vector<Spread> spreads(fleets.begin(), fleets.end());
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

std::vector<Place2> InTurns(std::set<Place2> wanted, std::span<const std::vector<Place2>> fleets,
                            const Sheet& sheet) {
  Claims claims = ClaimForFleets(fleets, wanted);
  claims.push_back(SmallestPatchesFirst(std::move(wanted)));
  std::vector<std::pair<int, Place2>> turns;
  for (const std::vector<Place2>& own : claims) {
    int turn = 0, asleep = 0;
    for (const Place2& brick : own) {
      if (sheet.SlotOf(brick) != 0 || ++asleep <= kMostWokenInTurn)
        turns.emplace_back(turn++, brick);
    }
  }
  std::ranges::stable_sort(turns, {}, [](const auto& entry) { return entry.first; });
  std::vector<Place2> bricks(turns.size());
  std::ranges::transform(turns, bricks.begin(), [](const auto& entry) { return entry.second; });
  return bricks;
}

}  // namespace leeward
