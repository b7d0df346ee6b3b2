#include "client/net/command_log.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>

#include <absl/strings/escaping.h>

#include "client/cache/frame_check.h"
#include "kernels/status.h"

namespace leeward {
namespace {

constexpr double kNoTime = std::numeric_limits<double>::infinity();
constexpr double kRenewalsALease = 3;
constexpr double kRetryS = 0.5;
constexpr size_t kLargestBatchBytes = 64 << 10;

// Each layer's names are apart from the others'. No UTF-8 name starts with one of these.
constexpr char kWaterMark = '\xff', kVolumeMark = '\xfe';

// It acts once, and nothing of it lasts.
bool IsOneOff(const v1::Command& command) {
  const v1::WaterEmitterKind water = command.set_water_emitter().kind();
  return command.create_emitter().kind() == v1::EMITTER_KIND_BLAST ||
         water == v1::WATER_EMITTER_KIND_POUR || water == v1::WATER_EMITTER_KIND_SPLASH ||
         command.set_volume_emitter().once() ||
         command.set_volume_emitter().kind() == v1::VolumeEmitter::KIND_IMPULSE;
}

bool CreatesLasting(const v1::Command& command) {
  return (command.has_inject_boundary() || command.has_create_emitter() ||
          command.has_set_water_emitter() || command.has_set_volume_emitter()) &&
         !IsOneOff(command);
}

bool Removes(const v1::Command& command) {
  return command.has_remove_emitter() || command.has_remove_water_emitter() ||
         command.has_remove_volume_emitter();
}

const std::string& TextIn(const v1::Command& command) {
  if (command.has_inject_boundary()) return command.inject_boundary().name();
  if (command.has_move_emitter()) return command.move_emitter().name();
  if (command.has_remove_emitter()) return command.remove_emitter().name();
  if (command.has_set_water_emitter()) return command.set_water_emitter().name();
  if (command.has_remove_water_emitter()) return command.remove_water_emitter().name();
  if (command.has_set_volume_emitter()) return command.set_volume_emitter().name();
  if (command.has_remove_volume_emitter()) return command.remove_volume_emitter().name();
  if (command.has_create_volume()) return command.create_volume().name();
  if (command.has_remove_volume()) return command.remove_volume().name();
  if (command.has_set_gate()) return command.set_gate().name();
  if (command.has_splash()) return command.splash().surface();
  if (command.has_move_surface()) return command.move_surface().name();
  if (command.has_create_deformable()) return command.create_deformable().name();
  if (command.has_remove_deformable()) return command.remove_deformable().name();
  if (command.has_move_pin()) return command.move_pin().deformable();
  if (command.has_grab()) return command.grab().deformable();
  return command.create_emitter().name();
}

// That of the lasting thing that a command is about.
std::string NameIn(const v1::Command& command) {
  if (command.has_set_volume_emitter() || command.has_remove_volume_emitter())
    return kVolumeMark + TextIn(command);
  const bool water = command.has_set_water_emitter() || command.has_remove_water_emitter();
  return water ? kWaterMark + TextIn(command) : TextIn(command);
}

v1::Command RemovalOf(const std::string& name) {
  v1::Command command;
  if (name.starts_with(kWaterMark)) {
    command.mutable_remove_water_emitter()->set_name(name.substr(1));
  } else if (name.starts_with(kVolumeMark)) {
    command.mutable_remove_volume_emitter()->set_name(name.substr(1));
  } else {
    command.mutable_remove_emitter()->set_name(name);
  }
  return command;
}

// Gives a lasting thing the lease as its lifetime, if it has none.
bool Lease(v1::Command& command, double lease_s) {
  const auto lease = [&](auto& thing) {
    if (thing.has_lifetime_s()) return false;
    thing.set_lifetime_s(lease_s);
    return true;
  };
  if (!CreatesLasting(command)) return false;
  if (command.has_set_water_emitter()) return lease(*command.mutable_set_water_emitter());
  if (command.has_set_volume_emitter()) return lease(*command.mutable_set_volume_emitter());
  return command.has_inject_boundary() ? lease(*command.mutable_inject_boundary())
                                       : lease(*command.mutable_create_emitter());
}

void Move(const v1::MoveEmitter& move, v1::Command& creation) {
  const auto place = [&](auto& thing) {
    if (move.has_position_m()) {
      *thing.mutable_position_m() = move.position_m();
      thing.set_above_ground(move.above_ground());
    }
    if (move.has_velocity_mps()) *thing.mutable_velocity_mps() = move.velocity_mps();
  };
  if (creation.has_inject_boundary()) return place(*creation.mutable_inject_boundary());
  v1::Emitter& emitter = *creation.mutable_create_emitter();
  place(emitter);
  if (move.has_cell()) emitter.set_cell(move.cell());
  if (move.has_direction()) *emitter.mutable_direction() = move.direction();
  if (move.has_speed_mps()) emitter.set_speed_mps(move.speed_mps());
}

absl::StatusCode CodeOf(const v1::CommandResult& result) {
  return static_cast<absl::StatusCode>(result.code());
}

}  // namespace

absl::Status CheckText(const char* field, const std::string& text) {
  // The parser that the server uses is the judge.
#if GOOGLE_PROTOBUF_VERSION < 4022000  // Later ones log through Abseil.
  const google::protobuf::LogSilencer silencer;
#endif
  v1::RemoveEmitter message;
  message.set_name(text);
  if (message.ParseFromString(message.SerializeAsString())) return absl::OkStatus();
  return Invalid("%s \"%s\" is not UTF-8; convert it", field, absl::CHexEscape(text));
}

double CommandLog::Lasting::lifetime_s() const {
  if (creation.has_set_water_emitter()) return creation.set_water_emitter().lifetime_s();
  if (creation.has_set_volume_emitter()) return creation.set_volume_emitter().lifetime_s();
  return creation.has_inject_boundary() ? creation.inject_boundary().lifetime_s()
                                        : creation.create_emitter().lifetime_s();
}

v1::Command CommandLog::Lasting::CreationAt(double now_s) const {
  v1::Command command = creation;
  const auto travel = [&](auto& thing) {
    SetVector(ToVector(thing.position_m()) + ToVector(thing.velocity_mps()) * (now_s - placed_s),
              thing.mutable_position_m());
  };
  if (command.create_emitter().has_velocity_mps() && !command.create_emitter().has_cell()) {
    travel(*command.mutable_create_emitter());
  } else if (command.set_water_emitter().kind() == v1::WATER_EMITTER_KIND_HULL) {
    travel(*command.mutable_set_water_emitter());
  } else if (command.set_volume_emitter().kind() == v1::VolumeEmitter::KIND_COLLIDER) {
    v1::VolumeEmitter& collider = *command.mutable_set_volume_emitter();
    travel(collider);
    const Quaterniond turned = FromTurn(ToVector(collider.spin_radps()) * (now_s - placed_s)) *
                               FromTurn(ToVector(collider.turn_deg()) * kRadiansADegree);
    SetVector(TurnOf(turned) / kRadiansADegree, collider.mutable_turn_deg());
  }
  return command;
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
  for (const v1::Command& command : batch.commands()) {
    LW_RETURN_IF_ERROR(CheckText("name", TextIn(command)));
    if (command.has_move_pin()) LW_RETURN_IF_ERROR(CheckText("pin", command.move_pin().pin()));
  }
  const bool perishable = std::ranges::all_of(batch.commands(), [](const v1::Command& command) {
    const v1::WaterEmitterKind water = command.set_water_emitter().kind();
    const v1::VolumeEmitter::Kind body = command.set_volume_emitter().kind();
    return command.create_emitter().kind() == v1::EMITTER_KIND_BLAST ||
           command.has_move_emitter() || command.has_splash() || command.has_grab() ||
           command.move_pin().motion().has_velocity_mps() ||
           command.move_surface().motion().has_velocity_mps() ||
           water == v1::WATER_EMITTER_KIND_SPLASH || water == v1::WATER_EMITTER_KIND_HULL ||
           body == v1::VolumeEmitter::KIND_IMPULSE ||
           (body == v1::VolumeEmitter::KIND_COLLIDER &&
            command.set_volume_emitter().has_velocity_mps());
  });
  const uint64_t first_id = next_id_;
  for (v1::Command& command : *batch.mutable_commands()) {
    command.set_id(next_id_++);
    const bool leased = Lease(command, lease_s_);
    pending_.push_back(
        {std::move(command), first_id, perishable ? now_s + kPerishS : kNoTime, leased});
    ++unanswered_;
  }
  return first_id;
}

std::optional<v1::CommandResult> CommandLog::TakeResult() {
  if (results_.empty()) return std::nullopt;
  v1::CommandResult result = std::move(results_.front());
  results_.pop_front();
  return result;
}

v1::EmitterKind CommandLog::KindOf(const std::string& name) const {
  const auto newest = std::ranges::find_if(std::views::reverse(pending_), [&](const Pending& each) {
    return !each.upkeep && CreatesLasting(each.command) && NameIn(each.command) == name;
  });
  if (newest != pending_.rend()) return newest->command.create_emitter().kind();
  const auto entry = lasting_.find(name);
  if (entry == lasting_.end()) return v1::EMITTER_KIND_UNSPECIFIED;
  return entry->second.creation.create_emitter().kind();
}

void CommandLog::Report(v1::CommandResult result) {
  if (results_.size() == kMostResults) results_.pop_front();
  results_.push_back(std::move(result));
}

template <class Predicate>
void CommandLog::FailIf(const absl::Status& status, const Predicate& predicate) {
  for (const Pending& pending : pending_) {
    if (!predicate(pending)) continue;
    v1::CommandResult result;
    result.set_id(pending.command.id());
    result.set_code(status.raw_code());
    result.set_message(std::string(status.message()));
    Report(std::move(result));
  }
  unanswered_ -= std::erase_if(pending_, predicate);
}

void CommandLog::StartStream(const FirstFrame& frame, double now_s) {
  tick_s_ = frame.tick_s;
  const auto tick = static_cast<double>(frame.tick);
  for (const auto& [name, trace] : traces_) {
    if (frame.new_epoch && trace.first_tick <= tick && tick <= trace.end_tick) {
      leftovers_[name] = now_s;
    }
  }
  for (auto& [name, thing] : lasting_) {
    thing.missing |= frame.new_epoch || now_s > thing.renewed_s + thing.lifetime_s();
    thing.due_s = now_s;
  }
  streaming_ = true;
  Maintain(now_s);
}

void CommandLog::EndStream(const absl::Status& blame) {
  streaming_ = false;
  std::erase_if(pending_, [](const Pending& pending) { return pending.upkeep; });
  if (!blame.ok()) FailIf(blame, [](const Pending& pending) { return pending.sent; });
  for (Pending& pending : pending_) pending.sent = false;
}

// Upkeep must not undo a later creation or removal, nor repeat itself.
bool CommandLog::IsAboutToChange(const std::string& name) const {
  return std::ranges::any_of(pending_, [&](const Pending& pending) {
    const v1::Command& command = pending.command;
    return (pending.upkeep || CreatesLasting(command) || Removes(command)) &&
           NameIn(command) == name;
  });
}

// It goes ahead of the game's commands, which may move what it creates.
void CommandLog::QueueUpkeep(v1::Command command) {
  const uint64_t id = next_id_++;
  command.set_id(id);
  pending_.push_front(
      {.command = std::move(command), .batch = id, .perishes_s = kNoTime, .upkeep = true});
}

void CommandLog::Maintain(double now_s) {
  const auto perished = [&](const Pending& each) { return !each.sent && now_s > each.perishes_s; };
  if (std::ranges::any_of(pending_, perished)) {
    FailIf(absl::DeadlineExceededError(absl::StrFormat(
               "the server was out of reach for %g s, so the command was given up", kPerishS)),
           perished);
  }
  if (!streaming_) return;
  MaintainLasting(now_s);
  RemoveLeftovers(now_s);
}

void CommandLog::MaintainLasting(double now_s) {
  for (auto next = lasting_.begin(); next != lasting_.end();) {
    const auto entry = next++;
    auto& [name, thing] = *entry;
    const bool ended = !thing.leased && now_s >= thing.renewed_s + thing.lifetime_s();
    if ((!ended && now_s < thing.due_s) || IsAboutToChange(name)) continue;
    thing.due_s = kNoTime;
    if (ended) {
      if (thing.overstays) leftovers_[name] = now_s;
      lasting_.erase(entry);
    } else if (thing.missing) {
      thing.overstays = true;
      QueueUpkeep(thing.CreationAt(now_s));
    } else if (thing.leased) {
      v1::Command command;
      command.mutable_move_emitter()->set_name(name);
      QueueUpkeep(thing.creation.has_create_emitter() ? command : thing.CreationAt(now_s));
    }
  }
}

void CommandLog::RemoveLeftovers(double now_s) {
  for (const auto& [name, due_s] : leftovers_) {
    if (now_s < due_s || lasting_.contains(name) || IsAboutToChange(name)) continue;
    QueueUpkeep(RemovalOf(name));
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

void CommandLog::Answer(const v1::CommandResult& result, double now_s) {
  const auto found = std::ranges::find(pending_, result.id(),
                                       [](const Pending& pending) { return pending.command.id(); });
  if (found == pending_.end()) return;
  const Pending answered = std::move(*found);
  pending_.erase(found);
  if (answered.upkeep) return AnswerUpkeep(answered.command, result, now_s);
  --unanswered_;
  Report(result);
  if (CodeOf(result) == absl::StatusCode::kOk) Record(answered, result.tick(), now_s);
  if (CodeOf(result) == absl::StatusCode::kNotFound && answered.command.has_remove_emitter()) {
    ForgetIfGone(answered);
  }
}

// Otherwise upkeep would bring back what the game has removed. In a larger batch, another command
// may be the one at fault.
void CommandLog::ForgetIfGone(const Pending& removal) {
  const auto entry = lasting_.find(NameIn(removal.command));
  const bool alone = removal.batch == removal.command.id() &&
                     std::ranges::count(pending_, removal.batch, &Pending::batch) == 0;
  if (entry != lasting_.end() && (alone || entry->second.missing)) lasting_.erase(entry);
}

// The server has just created or renewed a lasting thing.
void CommandLog::LeaveTrace(const std::string& name, uint64_t tick) {
  leftovers_.erase(name);
  const auto now = static_cast<double>(tick);
  const double end = now + lasting_.at(name).lifetime_s() / tick_s_;
  Trace& trace = traces_.try_emplace(name, Trace{now, end}).first->second;
  trace = {std::min(trace.first_tick, now), std::max(trace.end_tick, end)};
  if (traces_.size() <= kMostTraces) return;
  traces_.erase(
      std::ranges::min_element(traces_, {}, [](const auto& each) { return each.second.end_tick; }));
}

void CommandLog::Record(const Pending& applied, uint64_t tick, double now_s) {
  const v1::Command& command = applied.command;
  const double due_s = now_s + lease_s_ / kRenewalsALease;
  if (CreatesLasting(command)) {
    lasting_[NameIn(command)] = {command, now_s, now_s, due_s, applied.leased};
    LeaveTrace(NameIn(command), tick);
  } else if (Removes(command)) {
    lasting_.erase(NameIn(command));
    leftovers_.erase(NameIn(command));
  } else if (const auto entry = lasting_.find(NameIn(command));
             command.has_move_emitter() && entry != lasting_.end()) {
    Lasting& thing = entry->second;
    v1::Command creation = thing.CreationAt(now_s);
    Move(command.move_emitter(), creation);
    thing = {std::move(creation), now_s, now_s, due_s, thing.leased};
    LeaveTrace(NameIn(command), tick);
  }
}

void CommandLog::AnswerUpkeep(const v1::Command& command, const v1::CommandResult& result,
                              double now_s) {
  const std::string name = NameIn(command);
  const absl::StatusCode code = CodeOf(result);
  const bool passing =
      code == absl::StatusCode::kResourceExhausted || code == absl::StatusCode::kUnavailable;
  if (Removes(command)) {
    leftovers_.erase(name);
    if (passing) leftovers_[name] = now_s + kRetryS;
    return;
  }
  const auto entry = lasting_.find(name);
  if (entry == lasting_.end()) return;
  Lasting& thing = entry->second;
  if (code == absl::StatusCode::kOk) {
    thing.missing = false;
    if (thing.leased) thing.renewed_s = now_s;
    thing.due_s = now_s + lease_s_ / kRenewalsALease;
    LeaveTrace(name, result.tick());
  } else if (passing) {
    thing.due_s = now_s + kRetryS;
  } else if (command.has_move_emitter()) {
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
