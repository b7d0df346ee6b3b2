// Samples the verifying players' caches as their games would: at the default time, at their own
// places, and at moments that have nothing to do with when frames arrive.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "client/cli/player.h"

namespace leeward::cli {

struct Share {
  void Add(bool yes) {
    ++count;
    hits += yes;
  }
  std::optional<double> value() const {
    return count > 0 ? std::optional(1.0 * hits / count) : std::nullopt;
  }

  uint64_t hits = 0, count = 0;
};

struct Sightings {
  Share wind_agreed, water_agreed;  // Of samples.
  Share wakes;                      // Of boats.
};

// For one thread, which need not be the one that plays.
class Onlooker {
 public:
  // No whole number of these makes a frame, so that looks fall on every part of one.
  static constexpr double kPeriodS = 1.0 / 61;

  // The players must be verifying ones, and outlive it.
  Onlooker(std::span<const Player> players, bool has_water);

  void Look(double local_s);
  Sightings sightings() const;

 private:
  struct Boat {
    std::optional<double> afloat_since_s;
    Share wake;  // Of looks.
  };

  void LookAtWater(const Player& player, double local_s, Boat& boat);

  std::span<const Player> players_;
  bool has_water_;
  std::vector<Boat> boats_;
  Sightings seen_;
};

}  // namespace leeward::cli
