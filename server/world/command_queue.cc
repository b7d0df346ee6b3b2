#include "server/world/command_queue.h"

#include <algorithm>
#include <utility>

#include <absl/strings/str_cat.h>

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
constexpr double kEditBurstS = 5;
constexpr size_t kMostNewsBytes = 1024;

// Which of an owner's later batches wait behind one that waits.
enum class Hold { kSlowOnes, kAllButMoves, kAll };

Hold HoldOf(const v1::CommandBatch& batch) {
  if (std::ranges::all_of(batch.commands(), IsEdit)) return Hold::kSlowOnes;
  return std::ranges::all_of(batch.commands(), IsSlow) ? Hold::kAllButMoves : Hold::kAll;
}

bool IsHeld(const v1::CommandBatch& batch, Hold hold) {
  if (hold == Hold::kSlowOnes) return std::ranges::any_of(batch.commands(), IsSlow);
  return hold == Hold::kAll || !std::ranges::all_of(batch.commands(), &v1::Command::has_set_body);
}

std::vector<const v1::Command*> FreshOf(const v1::CommandBatch& batch,
                                        const AnswerMemory& answers) {
  std::vector<const v1::Command*> fresh;
  for (const v1::Command& command : batch.commands()) {
    if (!answers.contains(command.id())) fresh.push_back(&command);
  }
  return fresh;
}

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
    if (IsEdit(command) && parts_.scene->ground != nullptr) {
      LW_RETURN_IF_ERROR(
          OfCommand(command, batch.commands_size(),
                    CheckEdit(command, *parts_.scene->ground->now(), {limits_.max_edit_m})));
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
  int edits = 0;
  for (const v1::Command& command : batch.commands()) {
    const bool retry = name != kAnonymous && (owner.answers.contains(command.id()) ||
                                              owner.queued.contains(command.id()));
    cost += retry ? 0 : CostOf(command);
    edits += !retry && IsEdit(command) ? 1 : 0;
  }
  // But they do take room, so no more than two bursts may wait.
  if (cost > allowance || owner.queued_cost >= 2 * burst) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "owner \"%s\" is over the limit of %g commands a second; send fewer, or raise the server's "
        "--max-command-rate",
        name, rate));
  }
  if (edits > 0) LW_RETURN_IF_ERROR(AdmitEdits(edits, now));
  pending_edits_ += std::ranges::count_if(batch.commands(), IsEdit);
  owner.allowance.Spend(cost);
  owner.queued_cost += CostOf(batch);
  for (const v1::Command& command : batch.commands()) owner.queued.insert(command.id());
  pending_commands_ += batch.commands_size();
  return &owner;
}

absl::Status CommandQueue::AdmitEdits(int edits, Clock::time_point now) {
  const double rate = limits_.max_edit_rate, burst = std::max(rate * kEditBurstS, 1.0);
  if (edits > edits_.Refill({rate, burst}, now)) {
    return absl::ResourceExhaustedError(
        absl::StrFormat("the world is over the limit of %g edits a second, or %g at once; send "
                        "fewer, or raise the server's --max-edit-rate",
                        rate, burst));
  }
  if (static_cast<double>(pending_edits_ + edits) > burst) {
    return absl::ResourceExhaustedError(
        absl::StrFormat("the world has %d edits that wait for their bakes, and the limit is %g; "
                        "wait for their results",
                        pending_edits_, burst));
  }
  edits_.Spend(edits);
  return absl::OkStatus();
}

void CommandQueue::Replace(Preparation::NewTerrain terrain,
                           std::function<void(const absl::Status&)> done) {
  std::unique_lock lock(mutex_);
  if (closed_.ok()) {
    replacement_ = {std::move(terrain), std::move(done)};
    return;
  }
  const absl::Status reason = closed_;
  lock.unlock();
  done(reason);
}

void CommandQueue::Tell(const std::string& owner, const std::string& message) {
  const std::lock_guard lock(mutex_);
  const auto found = owners_.find(owner);
  if (found == owners_.end() || found->second.news.size() > kMostNewsBytes) return;
  absl::StrAppend(&found->second.news, found->second.news.empty() ? "" : "; ", message);
}

void CommandQueue::ApplyReplacement(Clock::time_point deadline, bool may_edit) {
  std::unique_lock lock(mutex_);
  if (!replacement_) return;
  Replacement& replacement = *replacement_;
  lock.unlock();
  if (!replacement.started) {
    if (!workshop_.is_free()) return;
    replacement.started = true;
    workshop_.Start(std::make_unique<Preparation>(parts_.scene->ground, parts_.layers,
                                                  replacement.terrain, true),
                    deadline);
  }
  Preparation* const work = workshop_.Await({});
  edit_waits_ = work != nullptr && !may_edit;
  if (work == nullptr || !may_edit) return;
  const absl::Status status = work->status();
  if (status.ok()) work->Commit();
  workshop_.Clear();
  lock.lock();
  const auto done = std::exchange(replacement_, std::nullopt)->done;
  lock.unlock();
  done(status);
}

// A small thing is made within the tick, but no edit is waited for.
Preparation* CommandQueue::Prepare(Pending& pending, Clock::time_point deadline, bool may_edit) {
  if (!pending.started) {
    if (!workshop_.is_free()) return nullptr;
    pending.started = true;
    workshop_.Start(std::make_unique<Preparation>(parts_.scene->ground, parts_.layers,
                                                  FreshOf(pending.batch, pending.owner->answers),
                                                  EditLimits{limits_.max_edit_m}),
                    deadline);
  }
  const bool edits = std::ranges::any_of(pending.batch.commands(), IsEdit);
  Preparation* const work = workshop_.Await(edits ? Clock::time_point() : deadline);
  if (work == nullptr || !edits || may_edit || !work->status().ok()) return work;
  edit_waits_ = true;
  return nullptr;
}

void CommandQueue::Apply(Clock::time_point now, store::v1::LoggedTick& log,
                         Clock::time_point deadline, bool may_edit) {
  edit_waits_ = false;
  ApplyReplacement(deadline, may_edit);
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
  std::unordered_map<const Owner*, Hold> holds;
  for (Pending& pending : batches) {
    const Rate rate = TimeRateOf(pending.sender);
    const double left_s = pending.owner->time.Refill(rate, now);
    const Clock::time_point start = Clock::now();
    const auto hold = holds.find(pending.owner);
    const bool held = (hold != holds.end() && IsHeld(pending.batch, hold->second)) ||
                      (start >= deadline && left_s < 0);
    const bool slow = std::ranges::any_of(pending.batch.commands(), IsSlow);
    Preparation* const prepared = slow && !held ? Prepare(pending, deadline, may_edit) : nullptr;
    if (held || (slow && prepared == nullptr)) {
      Hold& own = holds[pending.owner];
      own = std::max(own, HoldOf(pending.batch));
      later.push_back(std::move(pending));
      continue;
    }
    Results results = ApplyBatch(pending, prepared, now, log);
    if (slow) workshop_.Clear();
    may_edit &=
        std::ranges::none_of(parts_.layers, [](const auto& layer) { return layer->busy(); });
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
CommandQueue::Results CommandQueue::ApplyBatch(const Pending& pending, Preparation* prepared,
                                               Clock::time_point now, store::v1::LoggedTick& log) {
  Owner& owner = *pending.owner;
  const auto& commands = pending.batch.commands();
  const std::vector<const v1::Command*> fresh = FreshOf(pending.batch, owner.answers);
  const absl::StatusOr<std::vector<std::string>> notices =
      ApplyCommands(*parts_.scene, parts_.layers, pending.sender, fresh, prepared);
  if (notices.ok() && !fresh.empty()) {
    store::v1::LoggedTick::Batch& logged = *log.add_batches();
    logged.set_owner(owner.name);
    logged.set_player(pending.sender.player);
    for (const v1::Command* command : fresh) *logged.add_commands() = *command;
  }

  const std::lock_guard lock(mutex_);
  pending_commands_ -= commands.size();
  pending_edits_ -= std::ranges::count_if(commands, IsEdit);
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
  if (std::string& message = *results.front().mutable_message(); !owner.news.empty())
    absl::StrAppend(&message, message.empty() ? "" : "; ", std::exchange(owner.news, {}));
  // Only now, since each may push out one that the batch repeats.
  for (size_t index = 0; index < fresh.size() && owner.name != kAnonymous; ++index) {
    owner.answers.Add(pending.sender, fresh[index]->id(), {log.tick(), (*notices)[index]}, now,
                      remembered_);
  }
  return results;
}

void CommandQueue::Close(const absl::Status& reason) {
  std::vector<Pending> batches;
  std::optional<Replacement> replacement;
  {
    const std::lock_guard lock(mutex_);
    if (closed_.ok()) closed_ = reason;
    batches.swap(pending_);
    replacement.swap(replacement_);
  }
  workshop_.Clear();
  if (replacement) replacement->done(reason);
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
