// The commands of one owner: those that await an answer, and the lasting things that they made.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "client/net/body_outbox.h"
#include "client/net/subject.h"

namespace leeward {

// It knows no network and no clock: times are local seconds. Not thread-safe.
class CommandLog {
 public:
  static constexpr size_t kMostUnanswered = 1024, kMostResults = 1024, kMostTraces = 1024;
  // A batch of only blasts, moves, splashes and hulls that could not be sent for this long is of no
  // more use.
  static constexpr double kPerishS = 5;

  // Lasting things that are given no lifetime get `lease_s`, and are renewed.
  CommandLog(uint64_t first_id, double lease_s)
      : next_id_(first_id), lease_s_(lease_s), bodies_(lease_s) {}

  // Each gives consecutive ids, and returns the first.
  absl::StatusOr<uint64_t> Add(v1::CommandBatch batch, double now_s);
  absl::StatusOr<uint64_t> SetBodies(std::span<const BodyUpdate> updates, double now_s);

  std::optional<v1::CommandResult> TakeResult();
  // Adds a result for the game to take.
  void Report(v1::CommandResult result);
  // As it was created, once all that is queued has applied. Empty if there is none.
  v1::Emitter EmitterNamed(const std::string& name) const;
  size_t unanswered() const { return unanswered_; }
  BodyOutbox& bodies() { return bodies_; }
  const BodyOutbox& bodies() const { return bodies_; }
  // How long until Maintain will send bodies, if any wait for that.
  std::optional<double> SecondsToBodies(double now_s) const;

  struct FirstFrame {
    bool new_epoch = false;
    uint64_t tick = 0;
    double tick_s = 1, max_push_mps = 0;
  };
  // All that is unanswered is sent again. In a new epoch, what should last is created again, and
  // what has ended, but may have come back with a checkpoint, is removed.
  void StartStream(const FirstFrame& frame, double now_s);
  // The stream ended. If it was refused for what it carried, its unanswered batches fail likewise.
  void EndStream(const absl::Status& blame, double now_s);
  // Queues the bodies and the renewals that are due, and drops what has perished. Call it a few
  // times a second.
  void Maintain(double now_s);
  // The next batch to write to the stream, if there is one.
  std::optional<v1::CommandBatch> NextToSend();
  void Answer(const v1::CommandResult& result, double now_s);

 private:
  enum class Source : uint8_t { kGame, kUpkeep, kBodies };
  struct Pending {
    v1::Command command;
    Subject subject;
    Source source = Source::kGame;
    uint64_t batch = 0;  // The id of its batch's first command.
    int batch_size = 1;
    std::optional<double> perishes_s;
    bool sent = false;
  };
  struct Lasting {
    v1::Command creation;  // With every move so far.
    Subject subject;       // As the game gave it: with no lifetime, it is leased.
    double placed_s = 0;   // When its position was last set.
    double renewed_s = 0;
    double due_s = 0;        // When it next needs upkeep.
    bool missing = false;    // The server does not have it.
    bool overstays = false;  // It was created again, so the server would end it too late.
  };
  // The ticks in which a world may hold a thing of some name, whichever checkpoint it resumed.
  struct Trace {
    double first_tick = 0, end_tick = 0;
  };

  std::vector<Pending> Number(v1::CommandBatch batch, Source source);
  void Queue(BodyOutbox::Batches batches, Source source, bool first);
  void QueueUpkeep(v1::Command command);
  double LifetimeOf(const Subject& subject) const { return subject.lifetime_s.value_or(lease_s_); }
  v1::Command CreationAt(const Lasting& thing, double now_s) const;
  bool IsAboutToChange(const ThingKey& thing) const;
  void MaintainLasting(double now_s);
  void RemoveLeftovers(double now_s);
  void LeaveTrace(const ThingKey& thing, double lifetime_s, uint64_t tick);
  void Settle(const Pending& answered, const v1::CommandResult& result, double now_s);
  void Record(const Pending& applied, uint64_t tick, double now_s);
  void AnswerUpkeep(const Pending& answered, const v1::CommandResult& result, double now_s);
  template <class Predicate>
  void FailIf(const absl::Status& status, double now_s, const Predicate& predicate);

  uint64_t next_id_;
  double lease_s_;
  double tick_s_ = 1, max_push_mps_ = 0;
  bool streaming_ = false;
  size_t unanswered_ = 0;  // The game's commands among the pending ones.
  std::deque<Pending> pending_;
  std::map<ThingKey, Lasting> lasting_;
  BodyOutbox bodies_;
  double bodies_due_s_ = 0;
  std::map<ThingKey, Trace> traces_;
  // What the server may hold and should not, unless it is also lasting, and when to remove it.
  std::map<ThingKey, double> leftovers_;
  std::deque<v1::CommandResult> results_;
};

}  // namespace leeward
