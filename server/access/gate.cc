#include "server/access/gate.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <spdlog/spdlog.h>

#include "kernels/status.h"
#include "server/access/token.h"
#include "server/stream/durations.h"

namespace leeward {
namespace {

constexpr size_t kMostVerified = 1024;
constexpr std::chrono::seconds kSweepPeriod{10};
// A request counts once for each so many bytes, or part of them.
constexpr double kBytesARequest = 1024;

struct MeterRule {
  Rate rate;
  const char *what, *remedy;
};

MeterRule RuleOf(Gate::Meter meter, const RoleLimits& limits) {
  switch (meter) {
    case Gate::kJoins:
      return {{1.0 * limits.max_player_streams, 8.0 * limits.max_player_streams},
              "new streams",
              "keep one open, or raise the server's --max-player-streams"};
    case Gate::kCalls:
      return {{limits.max_player_call_rate, limits.max_player_call_rate},
              "calls",
              "make fewer, or raise the server's --max-player-call-rate"};
    case Gate::kCallKilobytes:
      return {{limits.max_player_request_rate, 2 * limits.max_player_request_rate},
              "kilobytes of requests",
              "send less, or raise the server's --max-player-request-rate"};
    default:
      return {{0.25, 8}, "GetGeometry calls", "keep the geometry, which its hash names"};
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<Gate>> Gate::Open(const std::filesystem::path& keys_folder,
                                                 const RoleLimits& limits) {
  std::unique_ptr<Gate> gate(new Gate(keys_folder, limits));
  if (keys_folder.empty()) return gate;
  gate->keys_ = std::make_shared<const KeySet>(ReadKeys(keys_folder));
  if (!gate->keys_->errors.empty()) return absl::InvalidArgumentError(gate->keys_->errors.front());
  return gate;
}

void Gate::Reload() {
  if (folder_.empty()) return;
  const auto keys = std::make_shared<const KeySet>(ReadKeys(folder_));
  if (keys->unreadable) return spdlog::error("{}; the keys stay as they were", keys->errors.back());
  {
    const std::lock_guard lock(mutex_);
    if (*keys == *keys_) return;
    keys_ = keys;
    verified_.clear();
  }
  for (const std::string& error : keys->errors) spdlog::error("{}", error);
  spdlog::info("the keys are now: {}",
               absl::StrJoin(keys->by_id, ", ",
                             [](std::string* text, const auto& key) { *text += key.first; }));
}

absl::StatusOr<Caller> Gate::Admit(const std::string& authorization) {
  if (folder_.empty()) return Caller();
  constexpr absl::string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) {
    return absl::UnauthenticatedError(
        "this server needs a token; send one as `authorization: Bearer TOKEN`");
  }
  return Verify(authorization.substr(kScheme.size()));
}

absl::StatusOr<Caller> Gate::Renew(const Caller& caller, const std::string& token) {
  if (folder_.empty()) return caller;
  LW_ASSIGN_OR_RETURN(Caller renewed, Verify(token));
  if (renewed.subject == caller.subject && renewed.role == caller.role) return renewed;
  return absl::PermissionDeniedError(
      "the new token has another subject or role; open a new stream with it");
}

absl::StatusOr<Caller> Gate::Verify(const std::string& token) {
  std::unique_lock lock(mutex_);
  if (const auto known = verified_.find(token); known != verified_.end()) {
    LW_RETURN_IF_ERROR(known->second.CheckTime(UnixTimeS()));
    return known->second;
  }
  const std::shared_ptr<const KeySet> keys = keys_;
  lock.unlock();
  LW_ASSIGN_OR_RETURN(Caller caller, VerifyToken(token, *keys, UnixTimeS()));
  lock.lock();
  if (verified_.size() >= kMostVerified) verified_.clear();
  if (keys == keys_) verified_.emplace(token, caller);
  return caller;
}

absl::StatusOr<Gate::Seat> Gate::TakeSeat(const Caller& caller, Use use) {
  if (caller.role >= Role::kAuthority) return Seat();
  const int limit = use == kStream ? limits_.max_player_streams : limits_.max_player_calls;
  const char* what = use == kStream ? "streams" : "calls";
  const std::lock_guard lock(mutex_);
  int& taken = seats_[use][caller.subject];
  if (taken >= limit) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "\"%s\" is at the limit of %d open %s; end one, or raise the server's --max-player-%s",
        caller.subject, limit, what, what));
  }
  ++taken;
  return Seat(this, [use, subject = caller.subject](Gate* gate) {
    const std::lock_guard seat_lock(gate->mutex_);
    if (--gate->seats_[use][subject] == 0) gate->seats_[use].erase(subject);
  });
}

Gate::Allowances& Gate::AllowancesOf(const Caller& caller, Allowance::Clock::time_point now) {
  if (now >= next_sweep_) {
    next_sweep_ = now + kSweepPeriod;
    const auto full = [&](const Allowance& one) { return one.IsFull(now); };
    std::erase_if(allowances_, [&](const auto& entry) {
      return full(entry.second.requests) && std::ranges::all_of(entry.second.meters, full);
    });
  }
  return allowances_[caller.subject];
}

absl::Status Gate::Count(const Caller& caller, Meter meter, Allowance::Clock::time_point now,
                         double amount) {
  if (caller.role >= Role::kAuthority) return absl::OkStatus();
  const auto [rate, what, remedy] = RuleOf(meter, limits_);
  const std::lock_guard lock(mutex_);
  Allowance& allowance = AllowancesOf(caller, now).meters[meter];
  if (allowance.Refill(rate, now) < 1) {
    return absl::ResourceExhaustedError(
        absl::StrFormat("\"%s\" is over the limit of %g %s a second; %s", caller.subject,
                        rate.per_s, what, remedy));
  }
  allowance.Spend(amount);
  return absl::OkStatus();
}

bool Gate::Pace(const Caller& caller, size_t bytes, Allowance::Clock::time_point now) {
  if (caller.role >= Role::kAuthority) return true;
  const double rate = limits_.max_player_request_rate;
  const double cost = std::ceil(static_cast<double>(bytes) / kBytesARequest);
  const std::lock_guard lock(mutex_);
  Allowance& allowance = AllowancesOf(caller, now).requests;
  const double left = allowance.Refill({rate, rate}, now);
  allowance.Spend(cost);
  return left >= cost;
}

}  // namespace leeward
