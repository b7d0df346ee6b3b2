// Shares a tick's time among layers. Wind and water come first: a layer that yields to them gets
// what they have lately left over, and pays back what it takes beyond that.
#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

#include "server/layers/together.h"

namespace leeward {

// Layers take their turns from the last to the first.
class TimeShares {
 public:
  using Clock = std::chrono::steady_clock;

  explicit TimeShares(const Layers& layers);

  // `ticks` is more than 1 after a stall.
  void BeginTick(Clock::time_point deadline, uint64_t ticks);
  // Returns the layer's own deadline.
  Clock::time_point BeginTurn(size_t layer, Clock::time_point now);
  void EndTurn(size_t layer, Clock::time_point now);

 private:
  struct Account {
    double weight = 1;
    bool yields = false;
    double usual_s = 0;  // In a tick, lately.
    double debt_s = 0;
  };

  std::vector<Account> accounts_;
  Clock::time_point deadline_, turn_start_;
  double ticks_ = 1, share_s_ = 0;
};

}  // namespace leeward
