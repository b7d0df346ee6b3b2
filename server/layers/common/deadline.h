// When a layer must stop working on a tick.
#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

namespace leeward {

// What a tick's layers have chosen by the clock, in order.
struct Choices {
  std::vector<uint32_t> made;
  bool replayed = true;  // They are given, and those past the last are 0.
  size_t next = 0;
};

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

  // `by_clock()`, which a replay gets again. In lockstep it is 0.
  template <class ByClock>
  uint32_t Choose(const ByClock& by_clock) const {
    if (choices == nullptr) return 0;
    if (!choices->replayed) return choices->made.emplace_back(by_clock());
    return choices->next < choices->made.size() ? choices->made[choices->next++] : 0;
  }

  Clock::time_point time() const { return time_; }
  // The first look that found it passed, or 0.
  uint32_t passed_at() const { return passed_at_; }

  Choices* choices = nullptr;
  // The world waits for its layers not to be busy, so they should start nothing off the tick.
  bool resting = false;

 private:
  Clock::time_point time_ = Clock::time_point::max();
  uint32_t looks_ = 0;
  uint32_t passed_at_ = 0;
};

}  // namespace leeward
