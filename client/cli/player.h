// One client of a load test: where it goes, what it says, and what it makes of its frames.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "client/cache/wind_cache.h"
#include "client/cli/commands.h"
#include "client/cli/distribution.h"
#include "leeward/v1/service.pb.h"

namespace leeward::cli {

// What all players have seen.
struct Tally {
  void AddError(const std::string& message);

  // False while the players join: only joins, errors and budgets count then.
  bool measuring = false;
  uint64_t clients_connected = 0, clients_over_budget = 0;
  uint64_t errors = 0, frames = 0, bytes = 0, commands = 0, reconnects = 0, token_renewals = 0;
  std::map<std::string, uint64_t> error_messages;  // The first few kinds, and their counts.
  Distribution frame_age_ms, command_to_frame_ms, join_ms;
};

enum class Role {
  kSteady,
  kVerifying,     // Also decodes every tile.
  kSlow,          // Keeps pausing. Its frames' ages are its own doing, and are not counted.
  kReconnecting,  // Keeps dropping its connection.
};

// Verifying players come first, so that they have joined when measuring starts. Where rounding
// makes the shares add up to more than all, they are the ones to give way.
Role RoleOf(int index, const LoadOptions& options);

// One moment on two clocks.
struct Moment {
  double local_s;
  double unix_s;
};

class Player {
 public:
  // The options must outlive it.
  Player(int index, const LoadOptions& options, const v1::TerrainInfo& terrain, double start_s);

  Role role() const { return role_; }
  bool joined() const { return world_ != nullptr; }
  // These two are safe on any thread. z counts from the ground. Only kVerifying has a cache.
  Vec3d PositionAt(double local_s) const;
  const WindCache* cache() const { return cache_.get(); }

  // The first request of a new stream.
  void Join(const std::string& world, double local_s, v1::PlayRequest& request);
  // Also moves the player's detail emitter, if it has one.
  void SetInterest(double local_s, v1::PlayRequest& request);
  // A short-lived fan beside the player.
  void AddCommand(double local_s, v1::PlayRequest& request, Tally& tally);
  // The stream must end after an error.
  absl::Status Receive(const v1::PlayResponse& response, const Moment& now, Tally& tally);
  // Counts the commands that no frame has shown yet as errors.
  void Leave(Tally& tally);
  bool awaits_commands() const { return !pending_.empty(); }

 private:
  struct PendingCommand {
    double sent_s;
    std::optional<uint64_t> tick;
  };

  void AskForDetail(double local_s, v1::PlayRequest& request);
  void CountBytes(size_t bytes, double local_s, Tally& tally);
  void FollowCommands(const v1::Frame& frame, double local_s, Tally& tally);

  const LoadOptions& options_;
  int index_;
  Role role_;
  double start_s_;
  Vec3d corner_m_, area_m_;
  std::unique_ptr<WindCache> cache_;
  bool ever_joined_ = false, over_budget_ = false;
  uint64_t last_command_id_ = 0, detail_commands_ = 0;

  // Of the current stream.
  std::unique_ptr<v1::WorldInfo> world_;
  double connect_s_ = 0;
  bool has_wind_ = false, has_detail_ = false;
  uint64_t bytes_ = 0;
  std::map<uint64_t, PendingCommand> pending_;
};

}  // namespace leeward::cli
