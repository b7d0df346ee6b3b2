#include "client/net/body_outbox.h"

#include <algorithm>
#include <utility>

#include <absl/strings/match.h>

#include "client/net/subject.h"
#include "kernels/bodies/wire.h"

namespace leeward {
namespace {

constexpr size_t kLongestBodyNameBytes = 64, kFullBatchBytes = 32 << 10;
constexpr double kLargestBurst = 2048;
constexpr double kBodyRenewalsALease = 3, kBodyRetryS = 0.5, kLeastLifetimeS = 1e-3;
// In one turn. Each gets an answer of its own, which takes from the stream's budget.
constexpr int kMostSuspects = 16, kMostRefused = 1;

}  // namespace

void BodyOutbox::SetBorrowable(const v1::WorldInfo& world) {
  std::set<std::string>& names = borrowable_.emplace();
  for (const v1::LayerInfo& layer : world.layers())
    names.insert(layer.bodies().names().begin(), layer.bodies().names().end());
}

absl::Status BodyOutbox::CheckBorrowable(const std::string& name) const {
  if (!borrowable_) {
    return absl::UnavailableError(absl::StrFormat(
        "body \"%s\" is new, and has no parts; give it 1 to %d, or if it is the world file's, wait "
        "for the first frame",
        name, kMostParts));
  }
  if (borrowable_->contains(name)) return absl::OkStatus();
  return Invalid(
      "body \"%s\" is new, and has no parts, and the world file has none of that name; check the "
      "name, or give it 1 to %d parts",
      name, kMostParts);
}

absl::Status BodyOutbox::Check(std::span<const BodyUpdate> updates) const {
  size_t count = entries_.size();
  for (const BodyUpdate& update : updates) {
    for (int i = 0; update.parts && i < update.parts->parts_size(); ++i) {
      const v1::Part& part = update.parts->parts(i);
      if (part.has_mesh()) LW_RETURN_IF_ERROR(CheckText("mesh", part.mesh().file()));
    }
    if (entries_.contains(update.name)) continue;
    const std::string name(update.name);
    if (name.empty() || name.size() > kLongestBodyNameBytes)
      return Invalid("a body's name has %d bytes; give 1 to %d", name.size(),
                     kLongestBodyNameBytes);
    LW_RETURN_IF_ERROR(CheckText("name", name));
    if (!update.parts) LW_RETURN_IF_ERROR(CheckBorrowable(name));
    if (++count > kMostBodies) {
      return absl::ResourceExhaustedError(absl::StrFormat(
          "body \"%s\" would pass the limit of %d for a client; remove some", name, kMostBodies));
    }
  }
  return absl::OkStatus();
}

absl::Status BodyOutbox::Set(std::span<const BodyUpdate> updates, uint64_t first_id, double now_s) {
  LW_RETURN_IF_ERROR(Check(updates));
  for (const BodyUpdate& update : updates) {
    auto found = entries_.find(update.name);
    if (found == entries_.end()) found = entries_.emplace(update.name, Entry{}).first;
    Entry& entry = found->second;
    entry.id = first_id++;
    entry.state = update.state;
    entry.set_s = now_s;
    entry.ends_s = update.lifetime_s ? std::optional(now_s + *update.lifetime_s) : std::nullopt;
    entry.teleported |= update.teleport;
    entry.changed = waiting_ = true;
    std::string parts = update.parts ? update.parts->SerializeAsString() : "";
    const bool reshaped = update.parts && parts != entry.parts;
    if (reshaped) {
      entry.parts = std::move(parts);
      entry.parts_sent = false;
    }
    own_.Set(found->first, update.state, reshaped ? update.parts.get() : nullptr);
  }
  own_.Commit();
  return absl::OkStatus();
}

void BodyOutbox::Remove(const std::string& name) {
  entries_.erase(name);
  own_.Remove(name);
  own_.Commit();
}

void BodyOutbox::Expire(double now_s) {
  std::erase_if(entries_, [&](const Entries::value_type& named) {
    const bool ended = named.second.ends_s && now_s >= *named.second.ends_s;
    if (ended) own_.Remove(named.first);
    return ended;
  });
  own_.Commit();
}

bool BodyOutbox::IsAwaited(const std::string& name) const {
  const auto found = entries_.find(name);
  return found != entries_.end() && !found->second.held;
}

v1::Body BodyOutbox::Take(Entries::value_type& named, double now_s) {
  auto& [name, entry] = named;
  v1::Body body;
  if (!std::exchange(entry.parts_sent, true) || !entry.held || entry.standing != Standing::kClear)
    body.ParseFromString(entry.parts);
  body.set_name(name);
  const auto [pose, velocity_mps, spin_radps] = Later(entry.state, now_s - entry.set_s);
  SetVector(pose.position_m, body.mutable_position_m());
  SetQuaternion(pose.turn, body.mutable_orientation());
  if (velocity_mps != Vec3d{}) SetVector(velocity_mps, body.mutable_velocity_mps());
  if (spin_radps != Vec3d{}) SetVector(spin_radps, body.mutable_spin_radps());
  body.set_lifetime_s(entry.ends_s ? std::max(*entry.ends_s - now_s, kLeastLifetimeS) : lease_s_);
  body.set_teleport(std::exchange(entry.teleported, false));
  entry.changed = false;
  entry.sent_s = now_s;
  entry.turn = ++turns_;
  if (entry.standing != Standing::kClear) entry.retry_s = now_s + kBodyRetryS;
  --allowance_;
  return body;
}

// New bodies go apart from the others, which a bad one would hold up.
BodyOutbox::Batches BodyOutbox::Pack(std::span<Entries::value_type* const> bodies, double now_s) {
  Batches batches;
  for (const bool held : {true, false}) {
    size_t bytes = kFullBatchBytes;
    for (Entries::value_type* named : bodies) {
      if (named->second.held != held) continue;
      const bool alone = named->second.standing != Standing::kClear;
      if (alone || bytes >= kFullBatchBytes || batches.back().commands_size() >= batch_size_) {
        batches.emplace_back();
        bytes = alone ? kFullBatchBytes : 0;
      }
      v1::Body& body = *batches.back().add_commands()->mutable_set_body() = Take(*named, now_s);
      if (!body.parts().empty()) bytes += body.ByteSizeLong();
    }
  }
  return batches;
}

BodyOutbox::Batches BodyOutbox::TakeDue(double now_s) {
  const double earned = kMostPerS * (now_s - std::exchange(allowance_s_, now_s));
  allowance_ = std::min(allowance_ + earned, kLargestBurst);
  std::vector<Entries::value_type*> due, chosen;
  for (Entries::value_type& named : entries_) {
    const Entry& entry = named.second;
    if (entry.changed || (!entry.ends_s && now_s >= entry.sent_s + lease_s_ / kBodyRenewalsALease))
      due.push_back(&named);
  }
  std::ranges::stable_sort(due, {}, [](const auto* named) { return named->second.turn; });
  int suspects = 0, refused = 0;
  for (Entries::value_type* named : due) {
    const Entry& entry = named->second;
    if (static_cast<double>(chosen.size() + 1) > allowance_) break;
    if (entry.standing != Standing::kClear && now_s < entry.retry_s) continue;
    if (entry.standing == Standing::kSuspect && ++suspects > kMostSuspects) continue;
    if (entry.standing == Standing::kRefused && ++refused > kMostRefused) continue;
    chosen.push_back(named);
  }
  waiting_ = chosen.size() < due.size();
  std::ranges::stable_sort(chosen, {}, [](const auto* named) { return named->second.standing; });
  return Pack(chosen, now_s);
}

BodyOutbox::Batches BodyOutbox::TakeOne(const std::string& name, double now_s) {
  const auto found = entries_.find(name);
  if (found == entries_.end()) return {};
  Entries::value_type* const named = &*found;
  return Pack({&named, 1}, now_s);
}

// They go ahead of commands that are yet to be answered, which may move them back. So their newest
// states follow once more.
BodyOutbox::Batches BodyOutbox::TakeAgain(double now_s) {
  std::vector<Entries::value_type*> made;
  for (Entries::value_type& named : entries_) {
    if (!std::exchange(named.second.held, false)) continue;
    named.second.teleported = true;
    made.push_back(&named);
  }
  Batches batches = Pack(made, now_s);
  for (Entries::value_type* named : made) named->second.changed = waiting_ = true;
  return batches;
}

std::optional<v1::CommandResult> BodyOutbox::Answer(const v1::Body& sent, int batch_size,
                                                    const v1::CommandResult& result, double now_s) {
  const auto found = entries_.find(sent.name());
  if (found == entries_.end()) return std::nullopt;
  Entry& entry = found->second;
  const bool on_trial = batch_size == 1 && (!sent.parts().empty() || entry.parts.empty());
  const auto code = static_cast<absl::StatusCode>(result.code());
  if (code == absl::StatusCode::kOk) {
    entry.held = true;
    if (on_trial) entry.standing = Standing::kClear;
    if (result.message().empty()) {
      if (entry.standing == Standing::kClear) entry.told.reset();
      return std::nullopt;
    }
  } else {
    entry.parts_sent = false;
    entry.teleported |= sent.teleport();
    const bool too_many = absl::StrContains(result.message(), "--max-batch");
    const bool too_fast = absl::StrContains(result.message(), "--max-command-rate") ||
                          code == absl::StatusCode::kUnavailable;
    if (too_many) batch_size_ = std::clamp(batch_size / 2, 1, batch_size_);
    if (too_fast) allowance_ = std::min(allowance_, 0.0);
    const bool blameless = too_fast || too_many;
    if (blameless || !on_trial || code == absl::StatusCode::kResourceExhausted)
      entry.changed = waiting_ = true;
    if (blameless) return std::nullopt;
    if (!on_trial) {
      entry.standing = std::max(entry.standing, Standing::kSuspect);
      return std::nullopt;
    }
    entry.standing = Standing::kRefused;
    entry.retry_s = now_s + kBodyRetryS;
  }
  if (std::exchange(entry.told, result.code()) == result.code()) return std::nullopt;
  v1::CommandResult news = result;
  news.set_id(entry.id);
  news.set_message(absl::StrFormat("body \"%s\": %s", sent.name(), result.message()));
  return news;
}

}  // namespace leeward
