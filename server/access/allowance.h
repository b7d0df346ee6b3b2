// A token bucket: how much of a rate its holder has not yet used.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>

namespace leeward {

struct Rate {
  double per_s = 0;
  double burst = 0;  // The most that may be saved up.
};

// It starts full.
class Allowance {
 public:
  using Clock = std::chrono::steady_clock;

  // What is left by now. It is negative after a debt.
  double Refill(const Rate& rate, Clock::time_point now) {
    rate_ = rate;
    left_ = LeftAt(now);
    time_ = std::max(now, time_);
    return left_;
  }
  void Spend(double amount) { left_ -= amount; }
  // If so, a new one would do as well.
  bool IsFull(Clock::time_point now) const { return LeftAt(now) >= rate_.burst; }

 private:
  double LeftAt(Clock::time_point now) const {
    const std::chrono::duration<double> idle = std::max(now, time_) - time_;
    return std::min(rate_.burst, left_ + rate_.per_s * idle.count());
  }

  Rate rate_;
  double left_ = HUGE_VAL;
  Clock::time_point time_;
};

}  // namespace leeward
