// Who is calling, and what they may do. docs/access.md gives the rules.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "leeward/v1/commands.pb.h"

namespace leeward {

// Each may do all that those before it may.
enum class Role { kWatch, kPlay, kAuthority, kAdmin };
inline constexpr const char* kRoleNames[] = {"watch", "play", "authority", "admin"};

// Each is a flag of `leeward-server serve`.
struct RoleLimits {
  double max_player_speed_mps = 40;
  double max_player_size_m = 50;
  double max_player_lifetime_s = 60;
  double max_player_budget_kbps = 1024;
  int max_player_streams = 8;
  int max_player_calls = 4;
  double max_player_call_rate = 200;
  double max_player_request_rate = 1000;
  double max_sample_rate = 10'000;
  int authority_factor = 16;
};

// As it is made, it is anyone at all on a server with no keys.
struct Caller {
  std::string subject;
  Role role = Role::kAdmin;
  std::vector<std::string> worlds = {"*"};
  double expires_s = std::numeric_limits<double>::infinity();

  bool has_token() const { return !subject.empty(); }
  bool Covers(const std::string& world) const;
  // By which its limits are multiplied.
  int LimitFactor(const RoleLimits& limits) const {
    return has_token() && role >= Role::kAuthority ? limits.authority_factor : 1;
  }

  // These are PERMISSION_DENIED if it may not. `action` is such as "create a world".
  absl::Status MayAs(Role least, const char* action) const;
  absl::Status MayUse(const std::string& world) const;
  // The owner that it acts as, if it asks for this one.
  absl::StatusOr<std::string> OwnerFor(const std::string& asked) const;
  // Also gives a player's emitter a lifetime, where the default would be too long, and takes
  // away its detail_priority.
  absl::Status MaySend(v1::CommandBatch& batch, const RoleLimits& limits) const;

  // UNAUTHENTICATED once it has expired.
  absl::Status CheckTime(double unix_s) const;
};

}  // namespace leeward
