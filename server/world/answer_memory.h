// What an owner's applied commands were answered, so that a retry does not apply again.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <list>
#include <memory>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "server/scene/quota.h"

namespace leeward {

struct CommandAnswer {
  uint64_t tick = 0;
  std::string notice;
};

// An id is forgotten when it is old, or to make room for a later one of the same owner. What an
// authority sends in a player's name is kept apart from what the player sends.
class AnswerMemory {
 public:
  using Clock = std::chrono::steady_clock;
  // The ids that all of a world's owners hold: of authorities, and of players.
  using Totals = std::array<int64_t, 2>;

  // Owners have fair shares of this many, and a second's worth of their rates at the least.
  static constexpr int64_t kShared = 1 << 20;
  // Past this, no owner's share grows.
  static constexpr int64_t kMost = 2 * kShared;

  bool empty() const { return answers_.empty(); }
  bool contains(uint64_t id) const { return answers_.contains(id); }
  // The id must be there.
  CommandAnswer Of(uint64_t id) const;

  void Add(const Sender& sender, uint64_t id, const CommandAnswer& answer, Clock::time_point now,
           Totals& totals);
  void ForgetBefore(Clock::time_point time, Totals& totals);

 private:
  struct Kept {
    uint64_t tick = 0;
    std::unique_ptr<std::string> notice;  // Most have none.
  };
  struct Arrival {
    uint64_t id = 0;
    Clock::time_point time;
  };

  void ForgetOldest(size_t kind, Totals& totals);

  absl::flat_hash_map<uint64_t, Kept> answers_;
  std::array<std::list<Arrival>, 2> arrivals_;  // As Totals. Oldest first.
};

}  // namespace leeward
