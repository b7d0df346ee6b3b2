// Commands on their way from clients to the start of a tick.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <absl/status/statusor.h>

#include "server/world/limits.h"
#include "server/world/simulation.h"

namespace leeward {

struct CommandStats {
  int64_t applied = 0;
  int64_t repeated = 0;  // Answered again, and not applied.
  int64_t refused = 0;
  int64_t limited = 0;  // Refused for a limit.
};

absl::Status CheckOwner(const std::string& owner);

// Safe on any thread, except as noted.
class CommandQueue {
 public:
  using Clock = std::chrono::steady_clock;
  using Results = absl::StatusOr<std::vector<v1::CommandResult>>;
  // Called once, on the caller's thread or the world's. It must not block.
  using Done = std::function<void(Results)>;

  // An applied command's id is remembered for this long, among a world's latest this many.
  static constexpr std::chrono::minutes kMemory{5};
  static constexpr size_t kRememberedCommands = 1 << 17;

  // The parts must outlive it.
  CommandQueue(const WorldParts& parts, const Limits& limits);

  void Submit(Sender sender, v1::CommandBatch batch, Clock::time_point now, Done done);
  // On the world's thread. Applies what has been submitted, in order, at the log's tick, and adds
  // what took effect to it.
  void Apply(Clock::time_point now, store::v1::LoggedTick& log);
  // Fails what waits, and all that comes later. Not during Apply.
  void Close(const absl::Status& reason);

  // For commands that their sender may not send, and that so never come here.
  void CountDenied(int commands);
  CommandStats stats() const;

 private:
  struct Answer {
    uint64_t tick = 0;
    std::string notice;
  };
  struct Owner {
    std::string name;
    double allowance = 0;  // In commands.
    Clock::time_point allowance_time;
    std::unordered_multiset<uint64_t> queued;
    double queued_cost = 0;
    std::unordered_map<uint64_t, Answer> answers;
  };
  struct Pending {
    Owner* owner = nullptr;
    Sender sender;
    v1::CommandBatch batch;
    Done done;
  };
  struct Remembered {
    Owner* owner = nullptr;
    uint64_t id = 0;
    Clock::time_point time;
  };

  absl::Status Check(const v1::CommandBatch& batch) const;
  absl::StatusOr<Owner*> Admit(const Sender& sender, const v1::CommandBatch& batch,
                               Clock::time_point now);
  Results ApplyBatch(const Pending& pending, Clock::time_point now, store::v1::LoggedTick& log);
  void CountRefusal(const absl::Status& status, int commands);
  void Forget(Clock::time_point now);

  const WorldParts& parts_;
  const Limits limits_;

  mutable std::mutex mutex_;
  std::unordered_map<std::string, Owner> owners_;
  std::vector<Pending> pending_;
  int64_t pending_commands_ = 0;
  std::deque<Remembered> remembered_;  // Oldest first.
  Clock::time_point next_sweep_;
  absl::Status closed_;
  CommandStats stats_;
};

}  // namespace leeward
