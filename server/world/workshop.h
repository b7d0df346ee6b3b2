// Runs a world's preparations off its tick, one at a time. It is for the world's thread.
#pragma once

#include <chrono>
#include <future>
#include <memory>

#include "server/layers/preparation.h"

namespace leeward {

class Workshop {
 public:
  using Clock = std::chrono::steady_clock;

  bool is_free() const { return work_ == nullptr; }
  // With no deadline, it runs here and now.
  void Start(std::unique_ptr<Preparation> work, Clock::time_point deadline);
  // Null if it has not finished by then.
  Preparation* Await(Clock::time_point deadline);
  // Waits for the work, and drops it.
  void Clear();

 private:
  std::unique_ptr<Preparation> work_;
  std::future<void> running_, clearing_;
};

}  // namespace leeward
