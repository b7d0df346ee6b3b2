#include "server/world/command_queue.h"

#include <algorithm>
#include <utility>

#include "kernels/status.h"
#include "server/scene/share.h"
#include "server/stream/durations.h"

namespace leeward {
namespace {

constexpr char kAnonymous[] = "anonymous";
constexpr size_t kLongestOwner = 64;
// These two bound the memory, and a tick's work, whatever names callers make up.
constexpr size_t kMostOwners = 1 << 18;
constexpr int64_t kMostPendingCommands = 1 << 14;
// An idle owner's allowance is full again after this long.
constexpr std::chrono::seconds kBurst{1};
// The time on the world's thread that an owner is sure of, for each command of its rate.
constexpr double kSecondsACommand = 20e-6;

Rate TimeRateOf(const Sender& sender) {
  const double share = sender.max_commands_per_s * kSecondsACommand;
  return {share, share * kBurst.count()};
}

// Against its owner's rate. Games move many bodies in every frame, and each costs little.
double CostOf(const v1::Command& command) { return command.has_set_body() ? 1.0 / 16 : 1; }

double CostOf(const v1::CommandBatch& batch) {
  double cost = 0;
  for (const v1::Command& command : batch.commands()) cost += CostOf(command);
  return cost;
}

absl::Status Unhandled(const v1::Command& command, const std::string& keys) {
  const google::protobuf::FieldDescriptor* action =
      v1::Command::descriptor()->FindFieldByNumber(command.action_case());
  if (action == nullptr)
    return Invalid("command %d has no action that this server knows; set one", command.id());
  return Invalid("this %s needs a layer that the world lacks; give its description the key %s",
                 action->name(), keys);
}

}  // namespace

absl::Status CheckOwner(const std::string& owner) {
  if (owner.size() <= kLongestOwner) return absl::OkStatus();
  return Invalid("owner has %d bytes, and may have at most %d", owner.size(), kLongestOwner);
}

CommandQueue::CommandQueue(const WorldParts& parts, const Limits& limits)
    : parts_(parts), limits_(limits) {}

void CommandQueue::Submit(Sender sender, v1::CommandBatch batch, Clock::time_point now, Done done) {
  // Nested in a log or in an order to other ranks, they could pass the parser's limit on depth.
  batch.DiscardUnknownFields();
  if (sender.owner.empty()) sender.owner = kAnonymous;
  absl::Status status = CheckOwner(sender.owner);
  if (status.ok()) status = Check(batch);
  {
    const std::lock_guard lock(mutex_);
    const absl::StatusOr<Owner*> admitted = status.ok() ? Admit(sender, batch, now) : status;
    if (admitted.ok()) {
      pending_.push_back({*admitted, std::move(sender), std::move(batch), std::move(done)});
      return;
    }
    status = admitted.status();
    CountRefusal(status, batch.commands_size());
  }
  done(status);
}

absl::Status CommandQueue::Check(const v1::CommandBatch& batch) const {
  if (batch.commands().empty()) return Invalid("batch has no commands; give at least one");
  if (batch.commands_size() > limits_.max_batch) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "batch has %d commands, over the limit of %d; split it, or raise the server's --max-batch",
        batch.commands_size(), limits_.max_batch));
  }
  std::unordered_set<uint64_t> ids;
  for (const v1::Command& command : batch.commands()) {
    if (command.id() == 0) {
      return Invalid("commands[%d].id is 0; give each command a new id that is not 0", ids.size());
    }
    if (!ids.insert(command.id()).second) {
      return Invalid("batch has the id %d twice; give each command its own", command.id());
    }
    if (std::ranges::none_of(parts_.layers,
                             [&](const auto& layer) { return layer->handles(command); })) {
      return Unhandled(command, parts_.keys_for(command));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<CommandQueue::Owner*> CommandQueue::Admit(const Sender& sender,
                                                         const v1::CommandBatch& batch,
                                                         Clock::time_point now) {
  if (!closed_.ok()) return closed_;
  const std::string& name = sender.owner;
  const int64_t room = sender.ShareOf(kMostPendingCommands);
  if (pending_commands_ >= room || (owners_.size() >= kMostOwners && !owners_.contains(name))) {
    return absl::ResourceExhaustedError("the world has too many commands in hand; retry shortly");
  }
  const double rate = sender.max_commands_per_s;
  const double burst = rate * kBurst.count();
  Owner& owner = owners_.try_emplace(name, Owner{name}).first->second;
  const double allowance = owner.allowance.Refill({rate, burst}, now);
  const auto own = static_cast<double>(owner.queued.size());
  if (sender.player && own >= FairShare(room, pending_commands_ - own)) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "owner \"%s\" has %g commands waiting, which is its share; wait for their results", name,
        own));
  }

  // Retries are free: a refusal would tell the client that what has applied did not.
  double cost = 0;
  for (const v1::Command& command : batch.commands()) {
    const bool retry = name != kAnonymous && (owner.answers.contains(command.id()) ||
                                              owner.queued.contains(command.id()));
    cost += retry ? 0 : CostOf(command);
  }
  // But they do take room, so no more than two bursts may wait.
  if (cost > allowance || owner.queued_cost >= 2 * burst) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "owner \"%s\" is over the limit of %g commands a second; send fewer, or raise the server's "
        "--max-command-rate",
        name, rate));
  }
  owner.allowance.Spend(cost);
  owner.queued_cost += CostOf(batch);
  for (const v1::Command& command : batch.commands()) owner.queued.insert(command.id());
  pending_commands_ += batch.commands_size();
  return &owner;
}

void CommandQueue::Apply(Clock::time_point now, store::v1::LoggedTick& log,
                         Clock::time_point deadline) {
  std::vector<Pending> batches, later;
  std::unordered_map<const Owner*, int64_t> turns;
  {
    const std::lock_guard lock(mutex_);
    Forget(now);
    batches.swap(pending_);
    for (Pending& pending : batches) {
      pending.owner->answers.ForgetBefore(now - kMemory, remembered_);
      pending.turn = turns[pending.owner] += pending.batch.commands_size();
    }
  }
  std::ranges::stable_sort(batches, {}, &Pending::turn);
  std::unordered_set<const Owner*> held_back;
  for (Pending& pending : batches) {
    const Rate rate = TimeRateOf(pending.sender);
    const double left_s = pending.owner->time.Refill(rate, now);
    const Clock::time_point start = Clock::now();
    if (start >= deadline && (left_s < 0 || held_back.contains(pending.owner))) {
      held_back.insert(pending.owner);
      later.push_back(std::move(pending));
      continue;
    }
    Results results = ApplyBatch(pending, now, log);
    // A debt is of a burst at the most, since the thread may have been kept waiting.
    pending.owner->time.Spend(std::min(SecondsSince(start), left_s + rate.burst));
    pending.done(std::move(results));
  }
  const std::lock_guard lock(mutex_);
  pending_.insert(pending_.begin(), std::make_move_iterator(later.begin()),
                  std::make_move_iterator(later.end()));
}

// Only this thread changes an owner's answers, so it reads them without the lock. A retry that
// was queued behind its original finds the answer here like any other.
CommandQueue::Results CommandQueue::ApplyBatch(const Pending& pending, Clock::time_point now,
                                               store::v1::LoggedTick& log) {
  Owner& owner = *pending.owner;
  const auto& commands = pending.batch.commands();
  std::vector<const v1::Command*> fresh;
  for (const v1::Command& command : commands) {
    if (!owner.answers.contains(command.id())) fresh.push_back(&command);
  }
  const absl::StatusOr<std::vector<std::string>> notices =
      ApplyCommands(*parts_.scene, parts_.layers, pending.sender, fresh);
  if (notices.ok() && !fresh.empty()) {
    store::v1::LoggedTick::Batch& logged = *log.add_batches();
    logged.set_owner(owner.name);
    logged.set_player(pending.sender.player);
    for (const v1::Command* command : fresh) *logged.add_commands() = *command;
  }

  const std::lock_guard lock(mutex_);
  pending_commands_ -= commands.size();
  owner.queued_cost -= CostOf(pending.batch);
  for (const v1::Command& command : commands) owner.queued.erase(owner.queued.find(command.id()));
  if (!notices.ok()) {
    CountRefusal(notices.status(), commands.size());
    return notices.status();
  }
  stats_.applied += std::ssize(fresh);
  stats_.repeated += commands.size() - std::ssize(fresh);
  std::vector<v1::CommandResult> results;
  auto notice = notices->begin();
  for (const v1::Command& command : commands) {
    const CommandAnswer answer = owner.answers.contains(command.id())
                                     ? owner.answers.Of(command.id())
                                     : CommandAnswer{log.tick(), *notice++};
    v1::CommandResult& result = results.emplace_back();
    result.set_id(command.id());
    result.set_tick(answer.tick);
    result.set_message(answer.notice);
  }
  // Only now, since each may push out one that the batch repeats.
  for (size_t index = 0; index < fresh.size() && owner.name != kAnonymous; ++index) {
    owner.answers.Add(pending.sender, fresh[index]->id(), {log.tick(), (*notices)[index]}, now,
                      remembered_);
  }
  return results;
}

void CommandQueue::Close(const absl::Status& reason) {
  std::vector<Pending> batches;
  {
    const std::lock_guard lock(mutex_);
    if (closed_.ok()) closed_ = reason;
    batches.swap(pending_);
  }
  for (const Pending& pending : batches) pending.done(reason);
}

void CommandQueue::CountDenied(int commands) {
  const std::lock_guard lock(mutex_);
  stats_.refused += commands;
}

CommandStats CommandQueue::stats() const {
  const std::lock_guard lock(mutex_);
  return stats_;
}

void CommandQueue::CountRefusal(const absl::Status& status, int commands) {
  (absl::IsResourceExhausted(status) ? stats_.limited : stats_.refused) += commands;
}

void CommandQueue::Forget(Clock::time_point now) {
  if (now < next_sweep_) return;
  next_sweep_ = now + 10 * kBurst;
  for (auto& [name, owner] : owners_) owner.answers.ForgetBefore(now - kMemory, remembered_);
  std::erase_if(owners_, [&](const auto& entry) {
    const Owner& owner = entry.second;
    return owner.answers.empty() && owner.queued.empty() && owner.allowance.IsFull(now);
  });
}

}  // namespace leeward
