// When a layer must stop working on a tick.
#pragma once

#include <chrono>
#include <cstdint>

namespace leeward {

// It counts the looks at it, so that a replay can stop a layer just where the clock once did.
class Deadline {
 public:
  using Clock = std::chrono::steady_clock;

  // One that never passes.
  Deadline() = default;
  explicit Deadline(Clock::time_point time) : time_(time) {}
  // Passes at that look, counted from 1.
  static Deadline AtLook(uint32_t look) {
    Deadline deadline;
    deadline.passed_at_ = look;
    return deadline;
  }

  bool Passed() {
    ++looks_;
    if (passed_at_ == 0 && Clock::now() >= time_) passed_at_ = looks_;
    return passed_at_ != 0 && looks_ >= passed_at_;
  }

  Clock::time_point time() const { return time_; }
  // The first look that found it passed, or 0.
  uint32_t passed_at() const { return passed_at_; }

 private:
  Clock::time_point time_ = Clock::time_point::max();
  uint32_t looks_ = 0;
  uint32_t passed_at_ = 0;
};

}  // namespace leeward
