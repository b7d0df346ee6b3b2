// Each subject's share of the tiles that a world keeps up to date. docs/fairness.md has the rules.
#pragma once

#include <span>

#include <absl/container/flat_hash_map.h>

#include "server/stream/settings.h"

namespace leeward {

// The places of one stream, and how many of the first are served.
struct PlaceClaim {
  uint64_t subject = 0;
  bool player = false;
  int wanted = 0;
  int full = 0, served = 0;  // Those past the first count get only gameplay tiles.
};

class Shares {
 public:
  // Over all of a player's streams.
  static constexpr int kFullPlaces = 4;
  // A tile whose turn is later than this waits among the few that a round starts for such.
  static constexpr float kUsualTurns = 256;

  explicit Shares(const StreamSettings& settings) : settings_(settings) {}

  // Once a round. Players share the further places equally.
  void Allot(std::span<PlaceClaim* const> claims);
  // For a tile that has yet to start: how many such its subject has lately asked for.
  float TakeTurn(uint64_t subject) { return asked_[subject]++; }

 private:
  const StreamSettings& settings_;
  absl::flat_hash_map<uint64_t, float> asked_;
};

}  // namespace leeward
