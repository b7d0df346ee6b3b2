// The commands of one owner: those that await an answer, and the lasting things that they made.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "leeward/v1/commands.pb.h"

namespace leeward {

// A server cannot parse a request with a string that is not UTF-8, and would end the stream.
absl::Status CheckText(const char* field, const std::string& text);

// It knows no network and no clock: times are local seconds. Not thread-safe.
class CommandLog {
 public:
  static constexpr size_t kMostUnanswered = 1024, kMostResults = 1024, kMostTraces = 1024;
  // A batch of only blasts, moves, splashes and hulls that could not be sent for this long is of no
  // more use.
  static constexpr double kPerishS = 5;

  // Lasting things that are given no lifetime get `lease_s`, and are renewed.
  CommandLog(uint64_t first_id, double lease_s) : next_id_(first_id), lease_s_(lease_s) {}

  // Gives the commands consecutive ids, and returns the first.
  absl::StatusOr<uint64_t> Add(v1::CommandBatch batch, double now_s);
  std::optional<v1::CommandResult> TakeResult();
  // Adds a result for the game to take.
  void Report(v1::CommandResult result);
  v1::EmitterKind KindOf(const std::string& name) const;
  size_t unanswered() const { return unanswered_; }

  struct FirstFrame {
    bool new_epoch = false;
    uint64_t tick = 0;
    double tick_s = 1;
  };
  // All that is unanswered is sent again. In a new epoch, what should last is created again, and
  // what has ended, but may have come back with a checkpoint, is removed.
  void StartStream(const FirstFrame& frame, double now_s);
  // The stream ended. If it was refused for what it carried, its unanswered batches fail likewise.
  void EndStream(const absl::Status& blame = absl::OkStatus());
  // Queues the renewals that are due, and drops what has perished. Call it a few times a second.
  void Maintain(double now_s);
  // The next batch to write to the stream, if there is one.
  std::optional<v1::CommandBatch> NextToSend();
  void Answer(const v1::CommandResult& result, double now_s);

 private:
  struct Pending {
    v1::Command command;
    uint64_t batch = 0;  // The id of its batch's first command.
    double perishes_s = 0;
    bool leased = false;
    bool upkeep = false;  // The log's own, and not the game's.
    bool sent = false;
  };
  struct Lasting {
    v1::Command creation;  // With every move so far.
    double placed_s = 0;   // When its position was last set.
    double renewed_s = 0;
    double due_s = 0;  // When it next needs upkeep.
    bool leased = false;
    bool missing = false;    // The server does not have it.
    bool overstays = false;  // It was created again, so the server would end it too late.

    double lifetime_s() const;
    v1::Command CreationAt(double now_s) const;
  };

  // The ticks in which a world may hold a thing of some name, whichever checkpoint it resumed.
  struct Trace {
    double first_tick = 0, end_tick = 0;
  };

  bool IsAboutToChange(const std::string& name) const;
  void MaintainLasting(double now_s);
  void RemoveLeftovers(double now_s);
  void LeaveTrace(const std::string& name, uint64_t tick);
  void QueueUpkeep(v1::Command command);
  void Record(const Pending& applied, uint64_t tick, double now_s);
  void ForgetIfGone(const Pending& removal);
  void AnswerUpkeep(const v1::Command& command, const v1::CommandResult& result, double now_s);
  template <class Predicate>
  void FailIf(const absl::Status& status, const Predicate& predicate);

  uint64_t next_id_;
  double lease_s_;
  double tick_s_ = 1;
  bool streaming_ = false;
  size_t unanswered_ = 0;  // The game's commands among the pending ones.
  std::deque<Pending> pending_;
  std::map<std::string, Lasting> lasting_;
  std::map<std::string, Trace> traces_;
  // What the server may hold and should not, unless it is also lasting, and when to remove it.
  std::map<std::string, double> leftovers_;
  std::deque<v1::CommandResult> results_;
};

}  // namespace leeward
