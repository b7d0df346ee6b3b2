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
#include "server/world/workshop.h"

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
  // owner that has had its share of time waits for the next call. So does a batch whose slow part
  // is not done by then, and unless it `may_edit`, one that edits the terrain.
  void Apply(Clock::time_point now, store::v1::LoggedTick& log,
             Clock::time_point deadline = Clock::time_point::max(), bool may_edit = true);
  // On the world's thread. Whether the last Apply has left an edit that was ready.
  bool edit_waits() const { return edit_waits_; }
  // Takes a terrain that no command makes, as it does an edit. One call at a time.
  void Replace(Preparation::NewTerrain terrain, std::function<void(const absl::Status&)> done);
  // Adds the message to the owner's next result.
  void Tell(const std::string& owner, const std::string& message);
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
    std::string news;
  };
  struct Pending {
    Owner* owner = nullptr;
    Sender sender;
    v1::CommandBatch batch;
    Done done;
    int64_t turn = 0;      // Its owner's commands in this tick, up to its own last.
    bool started = false;  // The workshop has its slow part.
  };
  struct Replacement {
    Preparation::NewTerrain terrain;
    std::function<void(const absl::Status&)> done;
    bool started = false;
  };

  absl::Status Check(const v1::CommandBatch& batch) const;
  absl::StatusOr<Owner*> Admit(const Sender& sender, const v1::CommandBatch& batch,
                               Clock::time_point now);
  absl::Status AdmitEdits(int edits, Clock::time_point now);
  // Null if the workshop has not finished with it, or it may not take effect now.
  Preparation* Prepare(Pending& pending, Clock::time_point deadline, bool may_edit);
  void ApplyReplacement(Clock::time_point deadline, bool may_edit);
  Results ApplyBatch(const Pending& pending, Preparation* prepared, Clock::time_point now,
                     store::v1::LoggedTick& log);
  void CountRefusal(const absl::Status& status, int commands);
  void Forget(Clock::time_point now);

  const WorldParts& parts_;
  const Limits limits_;

  mutable std::mutex mutex_;
  std::unordered_map<std::string, Owner> owners_;
  std::vector<Pending> pending_;
  int64_t pending_commands_ = 0, pending_edits_ = 0;
  Allowance edits_;
  std::optional<Replacement> replacement_;
  AnswerMemory::Totals remembered_{};
  Clock::time_point next_sweep_;
  absl::Status closed_;
  CommandStats stats_;

  // The world's thread's. Its work points into `pending_`.
  Workshop workshop_;
  bool edit_waits_ = false;
};

}  // namespace leeward
