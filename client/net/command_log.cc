#include "client/net/command_log.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <set>
#include <utility>

#include "kernels/status.h"

namespace leeward {
namespace {

constexpr double kNoTime = std::numeric_limits<double>::infinity();
constexpr double kRenewalsALease = 3;
constexpr double kRetryS = 0.5;
constexpr size_t kLargestBatchBytes = 64 << 10;
// While the server is this far behind, bodies' changes wait in their outbox and are merged there.
constexpr size_t kMostBodiesUnanswered = 4096;

absl::StatusCode CodeOf(const v1::CommandResult& result) {
  return static_cast<absl::StatusCode>(result.code());
}

}  // namespace

std::vector<CommandLog::Pending> CommandLog::Number(v1::CommandBatch batch, Source source) {
  std::vector<Pending> numbered;
  const uint64_t first_id = next_id_;
  for (v1::Command& command : *batch.mutable_commands()) {
    command.set_id(next_id_++);
    Subject subject = SubjectOf(command);
    numbered.push_back(
        {std::move(command), std::move(subject), source, first_id, batch.commands_size()});
  }
  return numbered;
}

void CommandLog::Queue(BodyOutbox::Batches batches, Source source, bool first) {
  for (v1::CommandBatch& batch : batches) {
    std::vector<Pending> numbered = Number(std::move(batch), source);
    pending_.insert(first ? pending_.begin() : pending_.end(), std::move_iterator(numbered.begin()),
                    std::move_iterator(numbered.end()));
  }
}

// It goes ahead of the game's commands, which may move what it creates.
void CommandLog::QueueUpkeep(v1::Command command) {
  BodyOutbox::Batches batches(1);
  *batches[0].add_commands() = std::move(command);
  Queue(std::move(batches), Source::kUpkeep, true);
}

absl::StatusOr<uint64_t> CommandLog::Add(v1::CommandBatch batch, double now_s) {
  if (batch.commands().empty()) return Invalid("a batch has no commands; give it at least one");
  if (batch.ByteSizeLong() > kLargestBatchBytes) {
    return Invalid("a batch of %d bytes is over the limit of %d; split it", batch.ByteSizeLong(),
                   kLargestBatchBytes);
  }
  if (unanswered_ + batch.commands_size() > kMostUnanswered) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "%d more commands would pass the limit of %d that await an answer; wait for the server",
        batch.commands_size(), kMostUnanswered));
  }
  for (const v1::Command& command : batch.commands()) LW_RETURN_IF_ERROR(CheckTexts(command));
  const uint64_t first_id = next_id_;
  std::vector<Pending> numbered = Number(std::move(batch), Source::kGame);
  const bool perishable =
      std::ranges::all_of(numbered, [](const Pending& each) { return each.subject.perishable; });
  std::set<std::string> named;
  for (const Pending& each : numbered)
    named.insert(each.subject.bodies.begin(), each.subject.bodies.end());
  for (const std::string& body : named) Queue(bodies_.TakeOne(body, now_s), Source::kBodies, false);
  for (Pending& each : numbered) {
    if (perishable) each.perishes_s = now_s + kPerishS;
    if (each.subject.effect == Subject::Effect::kCreates)
      SetLifetime(LifetimeOf(each.subject), each.command);
    if (each.command.has_remove_body()) bodies_.Remove(each.subject.thing.name);
    pending_.push_back(std::move(each));
    ++unanswered_;
  }
  return first_id;
}

absl::StatusOr<uint64_t> CommandLog::SetBodies(std::span<const BodyUpdate> updates, double now_s) {
  LW_RETURN_IF_ERROR(bodies_.Set(updates, next_id_, now_s));
  return std::exchange(next_id_, next_id_ + updates.size());
}

std::optional<double> CommandLog::SecondsToBodies(double now_s) const {
  if (!streaming_ || !bodies_.waiting()) return std::nullopt;
  return bodies_due_s_ > now_s ? bodies_due_s_ - now_s : tick_s_;
}

std::optional<v1::CommandResult> CommandLog::TakeResult() {
  if (results_.empty()) return std::nullopt;
  v1::CommandResult result = std::move(results_.front());
  results_.pop_front();
  return result;
}

v1::Emitter CommandLog::EmitterNamed(const std::string& name) const {
  const ThingKey key{ThingKey::Family::kWind, name};
  const auto newest = std::ranges::find_if(std::views::reverse(pending_), [&](const Pending& each) {
    return each.source == Source::kGame && each.subject.effect == Subject::Effect::kCreates &&
           each.subject.thing == key;
  });
  if (newest != pending_.rend()) return newest->command.create_emitter();
  const auto entry = lasting_.find(key);
  return entry != lasting_.end() ? entry->second.creation.create_emitter() : v1::Emitter();
}

void CommandLog::Report(v1::CommandResult result) {
  if (results_.size() == kMostResults) results_.pop_front();
  results_.push_back(std::move(result));
}

template <class Predicate>
void CommandLog::FailIf(const absl::Status& status, double now_s, const Predicate& predicate) {
  for (const Pending& pending : pending_) {
    if (!predicate(pending)) continue;
    v1::CommandResult result;
    result.set_id(pending.command.id());
    result.set_code(status.raw_code());
    result.set_message(std::string(status.message()));
    Settle(pending, result, now_s);
  }
  std::erase_if(pending_, predicate);
}

// A rider may have ended with its body, however short the break was.
void CommandLog::StartStream(const FirstFrame& frame, double now_s) {
  tick_s_ = frame.tick_s;
  const auto tick = static_cast<double>(frame.tick);
  for (const auto& [key, trace] : traces_) {
    if (frame.new_epoch && trace.first_tick <= tick && tick <= trace.end_tick)
      leftovers_[key] = now_s;
  }
  for (auto& [key, thing] : lasting_) {
    thing.missing |= frame.new_epoch || !thing.subject.bodies.empty() ||
                     now_s > thing.renewed_s + LifetimeOf(thing.subject);
    thing.due_s = now_s;
  }
  streaming_ = true;
  // Until now, emitters have gone at the old world's limit.
  MaintainLasting(now_s);
  max_push_mps_ = frame.max_push_mps;
  bodies_.Expire(now_s);
  Queue(bodies_.TakeAgain(now_s), Source::kBodies, true);
  Maintain(now_s);
}

void CommandLog::EndStream(const absl::Status& blame, double now_s) {
  streaming_ = false;
  std::erase_if(pending_, [](const Pending& each) { return each.source == Source::kUpkeep; });
  if (!blame.ok()) FailIf(blame, now_s, [](const Pending& each) { return each.sent; });
  for (Pending& pending : pending_) pending.sent = false;
}

// Upkeep must not undo a later creation or removal, nor repeat itself.
bool CommandLog::IsAboutToChange(const ThingKey& thing) const {
  return std::ranges::any_of(pending_, [&](const Pending& each) {
    return each.subject.thing == thing &&
           (each.source == Source::kUpkeep || each.subject.effect == Subject::Effect::kCreates ||
            each.subject.effect == Subject::Effect::kRemoves);
  });
}

void CommandLog::Maintain(double now_s) {
  const auto perished = [&](const Pending& each) {
    return !each.sent && now_s > each.perishes_s.value_or(kNoTime);
  };
  if (std::ranges::any_of(pending_, perished)) {
    FailIf(absl::DeadlineExceededError(absl::StrFormat(
               "the server was out of reach for %g s, so the command was given up", kPerishS)),
           now_s, perished);
  }
  if (now_s >= bodies_due_s_) {
    bodies_.Expire(now_s);
    const size_t queued = pending_.size();
    if (streaming_ && queued - unanswered_ < kMostBodiesUnanswered)
      Queue(bodies_.TakeDue(now_s), Source::kBodies, false);
    if (pending_.size() > queued) bodies_due_s_ = now_s + tick_s_;
  }
  if (!streaming_) return;
  MaintainLasting(now_s);
  RemoveLeftovers(now_s);
}

v1::Command CommandLog::CreationAt(const Lasting& thing, double now_s) const {
  v1::Command command = thing.creation;
  Travel(now_s - thing.placed_s, max_push_mps_, command);
  return command;
}

void CommandLog::MaintainLasting(double now_s) {
  for (auto next = lasting_.begin(); next != lasting_.end();) {
    const auto entry = next++;
    auto& [key, thing] = *entry;
    const bool ended = now_s >= thing.renewed_s + thing.subject.lifetime_s.value_or(kNoTime);
    if ((!ended && now_s < thing.due_s) || IsAboutToChange(key)) continue;
    thing.due_s = kNoTime;
    if (ended) {
      if (thing.overstays) leftovers_[key] = now_s;
      lasting_.erase(entry);
    } else if (thing.missing) {
      thing.overstays = true;
      thing.creation = CreationAt(thing, now_s);
      thing.placed_s = now_s;
      QueueUpkeep(thing.creation);
    } else if (!thing.subject.lifetime_s) {
      v1::Command renewal;
      renewal.mutable_move_emitter()->set_name(key.name);
      QueueUpkeep(thing.creation.has_create_emitter() ? renewal : CreationAt(thing, now_s));
    }
  }
}

void CommandLog::RemoveLeftovers(double now_s) {
  for (const auto& [key, due_s] : leftovers_) {
    const bool wanted =
        key.family == ThingKey::Family::kBody ? bodies_.Has(key.name) : lasting_.contains(key);
    if (now_s >= due_s && !wanted && !IsAboutToChange(key)) QueueUpkeep(RemovalOf(key));
  }
}

std::optional<v1::CommandBatch> CommandLog::NextToSend() {
  auto next = std::ranges::find(pending_, false, &Pending::sent);
  if (!streaming_ || next == pending_.end()) return std::nullopt;
  v1::CommandBatch batch;
  for (const uint64_t id = next->batch; next != pending_.end() && next->batch == id; ++next) {
    *batch.add_commands() = next->command;
    next->sent = true;
  }
  return batch;
}

// Of a batch of bodies, the server answers only the last and those that have a notice.
void CommandLog::Answer(const v1::CommandResult& result, double now_s) {
  const auto found = std::ranges::find(pending_, result.id(),
                                       [](const Pending& pending) { return pending.command.id(); });
  if (found == pending_.end()) return;
  auto first = found;
  while (first != pending_.begin() && std::prev(first)->batch == found->batch) --first;
  v1::CommandResult implied = result;
  if (CodeOf(result) == absl::StatusCode::kOk) implied.clear_message();
  for (auto earlier = first; earlier != found; ++earlier) {
    implied.set_id(earlier->command.id());
    Settle(*earlier, implied, now_s);
  }
  Settle(*found, result, now_s);
  pending_.erase(first, std::next(found));
}

void CommandLog::Settle(const Pending& answered, const v1::CommandResult& result, double now_s) {
  if (answered.source == Source::kUpkeep) return AnswerUpkeep(answered, result, now_s);
  const bool applied = CodeOf(result) == absl::StatusCode::kOk;
  if (answered.source == Source::kGame) {
    --unanswered_;
    Report(result);
    if (applied) Record(answered, result.tick(), now_s);
    return;
  }
  if (applied) LeaveTrace(answered.subject.thing, LifetimeOf(answered.subject), result.tick());
  if (auto news = bodies_.Answer(answered.command.set_body(), answered.batch_size, result, now_s))
    Report(*std::move(news));
}

// The server has just created or renewed a lasting thing.
void CommandLog::LeaveTrace(const ThingKey& thing, double lifetime_s, uint64_t tick) {
  leftovers_.erase(thing);
  const auto now = static_cast<double>(tick);
  const double end = now + lifetime_s / tick_s_;
  Trace& trace = traces_.try_emplace(thing, Trace{now, end}).first->second;
  trace = {std::min(trace.first_tick, now), std::max(trace.end_tick, end)};
  if (traces_.size() <= kMostTraces + bodies_.size()) return;
  traces_.erase(
      std::ranges::min_element(traces_, {}, [](const auto& each) { return each.second.end_tick; }));
}

void CommandLog::Record(const Pending& applied, uint64_t tick, double now_s) {
  const v1::Command& command = applied.command;
  const Subject& subject = applied.subject;
  const ThingKey& key = subject.thing;
  const double due_s = now_s + lease_s_ / kRenewalsALease;
  if (subject.effect == Subject::Effect::kCreates) {
    lasting_[key] = {command, subject, now_s, now_s, due_s};
    LeaveTrace(key, LifetimeOf(subject), tick);
  } else if (subject.effect == Subject::Effect::kRemoves) {
    lasting_.erase(key);
    leftovers_.erase(key);
    if (key.family != ThingKey::Family::kBody) return;
    std::erase_if(lasting_, [&](const auto& each) {
      return std::ranges::count(each.second.subject.bodies, key.name) > 0;
    });
  } else if (const auto entry = lasting_.find(key);
             subject.effect == Subject::Effect::kMoves && entry != lasting_.end()) {
    Lasting& thing = entry->second;
    v1::Command creation = CreationAt(thing, now_s);
    Move(command.move_emitter(), creation);
    thing = {std::move(creation), thing.subject, now_s, now_s, due_s};
    LeaveTrace(key, LifetimeOf(thing.subject), tick);
  }
}

void CommandLog::AnswerUpkeep(const Pending& answered, const v1::CommandResult& result,
                              double now_s) {
  const Subject& subject = answered.subject;
  const absl::StatusCode code = CodeOf(result);
  const bool passing = code == absl::StatusCode::kResourceExhausted ||
                       code == absl::StatusCode::kUnavailable ||
                       (!subject.bodies.empty() && bodies_.IsAwaited(subject.bodies.front()));
  if (subject.effect == Subject::Effect::kRemoves) {
    leftovers_.erase(subject.thing);
    if (passing) leftovers_[subject.thing] = now_s + kRetryS;
    return;
  }
  const auto entry = lasting_.find(subject.thing);
  if (entry == lasting_.end()) return;
  Lasting& thing = entry->second;
  if (code == absl::StatusCode::kOk) {
    thing.missing = false;
    if (!thing.subject.lifetime_s) thing.renewed_s = now_s;
    thing.due_s = now_s + lease_s_ / kRenewalsALease;
    LeaveTrace(subject.thing, LifetimeOf(thing.subject), result.tick());
  } else if (passing) {
    thing.due_s = now_s + kRetryS;
  } else if (subject.effect == Subject::Effect::kMoves) {
    thing.missing = true;
    thing.due_s = now_s;
  } else {
    // The world will not have it back. The game hears so under the id that created it.
    v1::CommandResult loss = result;
    loss.set_id(thing.creation.id());
    Report(std::move(loss));
    lasting_.erase(entry);
  }
}

}  // namespace leeward
