#include "kernels/ripples/turns.h"

#include <algorithm>
#include <deque>
#include <optional>

namespace leeward {
namespace {

// A breadth-first walk over the bricks that are left.
class Spread {
 public:
  explicit Spread(std::span<const Place2> from) : front_(from.begin(), from.end()) {}

  std::optional<Place2> Take(std::set<Place2>& left) {
    while (!front_.empty()) {
      const Place2 brick = front_.front();
      front_.pop_front();
      if (left.erase(brick) == 0) continue;
      for (int side = 0; side < 4; ++side) front_.push_back(brick.Toward(side));
      return brick;
    }
    return std::nullopt;
  }

 private:
  std::deque<Place2> front_;
};

struct Claim {
  size_t turn = 0;
  Place2 brick;
};

void ClaimForFleets(std::span<const std::vector<Place2>> fleets, std::set<Place2>& left,
                    std::vector<Claim>& claims) {
  std::vector<Spread> spreads(fleets.begin(), fleets.end());
  for (size_t turn = 0; !spreads.empty(); ++turn) {
    std::vector<Spread> going;
    for (Spread& spread : spreads) {
      const std::optional<Place2> brick = spread.Take(left);
      if (!brick) continue;
      claims.push_back({turn, *brick});
      going.push_back(std::move(spread));
    }
    spreads = std::move(going);
  }
}

void ClaimTheRest(std::set<Place2>& left, std::vector<Claim>& claims) {
  std::vector<std::vector<Place2>> patches;
  while (!left.empty()) {
    Spread spread({&*left.begin(), 1});
    std::vector<Place2>& patch = patches.emplace_back();
    while (const std::optional<Place2> brick = spread.Take(left)) patch.push_back(*brick);
  }
  std::ranges::stable_sort(patches, {}, [](const auto& patch) { return patch.size(); });
  size_t turn = 0;
  for (const std::vector<Place2>& patch : patches) {
    for (const Place2& brick : patch) claims.push_back({turn++, brick});
  }
}

}  // namespace

std::vector<Place2> InTurns(const std::set<Place2>& wanted,
                            std::span<const std::vector<Place2>> fleets) {
  std::set<Place2> left = wanted;
  std::vector<Claim> claims;
  ClaimForFleets(fleets, left, claims);
  ClaimTheRest(left, claims);
  std::ranges::stable_sort(claims, {}, &Claim::turn);
  std::vector<Place2> bricks(claims.size());
  std::ranges::transform(claims, bricks.begin(), &Claim::brick);
  return bricks;
}

}  // namespace leeward
