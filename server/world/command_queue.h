// Commands on their way from clients to the start of a tick.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <absl/status/statusor.h>

#include "server/access/allowance.h"
#include "server/world/answer_memory.h"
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

  // An applied command's id is remembered for this long, if its owner's share has room.
  static constexpr std::chrono::minutes kMemory{5};

  // The parts must outlive it.
  CommandQueue(const WorldParts& parts, const Limits& limits);

  void Submit(Sender sender, v1::CommandBatch batch, Clock::time_point now, Done done);
  // On the world's thread. Applies what has been submitted at the log's tick, and adds what took
  // effect to it. Owners take turns, and each one's batches keep their order. Past the deadline, an
  // owner that has had its share of time waits for the next call.
  void Apply(Clock::time_point now, store::v1::LoggedTick& log,
             Clock::time_point deadline = Clock::time_point::max());
  // Fails what waits, and all that comes later. Not during Apply.
  void Close(const absl::Status& reason);

  // For commands that their sender may not send, and that so never come here.
  void CountDenied(int commands);
  CommandStats stats() const;

 private:
  struct Owner {
    std::string name;
    Allowance allowance;  // In commands.
    Allowance time;       // In seconds. Only the world's thread uses it.
    std::unordered_multiset<uint64_t> queued;
    double queued_cost = 0;
    AnswerMemory answers;
  };
  struct Pending {
    Owner* owner = nullptr;
    Sender sender;
    v1::CommandBatch batch;
    Done done;
    int64_t turn = 0;  // Its owner's commands in this tick, up to its own last.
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
  AnswerMemory::Totals remembered_{};
  Clock::time_point next_sweep_;
  absl::Status closed_;
  CommandStats stats_;
};

}  // namespace leeward
