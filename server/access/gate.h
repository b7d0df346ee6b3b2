// Lets callers in by their tokens.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include <absl/status/statusor.h>

#include "server/access/allowance.h"
#include "server/access/caller.h"
#include "server/access/keys.h"

namespace leeward {

// Safe on any thread.
class Gate {
 public:
  // With no folder, it lets everyone in as an admin. A bad key is an error.
  static absl::StatusOr<std::unique_ptr<Gate>> Open(const std::filesystem::path& keys_folder,
                                                    const RoleLimits& limits);

  // Reads the folder again, and logs what has changed.
  void Reload();

  // Takes the value of a call's `authorization`, which is empty if it has none.
  absl::StatusOr<Caller> Admit(const std::string& authorization);
  // The same caller, under a new token.
  absl::StatusOr<Caller> Renew(const Caller& caller, const std::string& token);

  // Counts as one of a player's streams or calls until it is dropped, which must be before the gate
  // is.
  using Seat = std::shared_ptr<void>;
  enum Use { kStream, kCall };
  absl::StatusOr<Seat> TakeSeat(const Caller& caller, Use use);

  // Counts an amount against a player's rate of these, or refuses it.
  enum Meter { kJoins, kCalls, kGeometries, kCallKilobytes };
  absl::Status Count(const Caller& caller, Meter meter, Allowance::Clock::time_point now,
                     double amount = 1);
  // Counts the bytes of a request that has come on a player's stream, or with 0 nothing. False
  // while its streams should not be read.
  bool Pace(const Caller& caller, size_t bytes, Allowance::Clock::time_point now);

  const RoleLimits& limits() const { return limits_; }

 private:
  Gate(std::filesystem::path folder, const RoleLimits& limits)
      : folder_(std::move(folder)), limits_(limits) {}
  absl::StatusOr<Caller> Verify(const std::string& token);

  struct Allowances {
    std::array<Allowance, 4> meters;
    Allowance requests;
  };
  Allowances& AllowancesOf(const Caller& caller, Allowance::Clock::time_point now);

  const std::filesystem::path folder_;
  const RoleLimits limits_;

  std::mutex mutex_;
  std::shared_ptr<const KeySet> keys_;
  // A public key takes most of a millisecond, and a game's server calls with one token many times.
  std::unordered_map<std::string, Caller> verified_;
  std::unordered_map<std::string, int> seats_[2];
  std::unordered_map<std::string, Allowances> allowances_;
  Allowance::Clock::time_point next_sweep_;
};

}  // namespace leeward
