// One client of a load test: where it goes, what it says, and what it makes of its frames.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "client/cache/wind_cache.h"
#include "client/cli/commands.h"
#include "client/cli/participant.h"
#include "client/water/water_cache.h"

namespace leeward::cli {

// Verifying players come first, so that they have joined when measuring starts. Where rounding
// makes the shares add up to more than all, they are the ones to give way.
Role RoleOf(int index, const LoadOptions& options);

class Player final : public Participant {
 public:
  // The options must outlive it.
  Player(int index, const LoadOptions& options, const v1::TerrainInfo& terrain, double start_s);

  Role role() const override { return role_; }
  Identity identity() const override { return {index_}; }
  bool joined() const override { return world_ != nullptr; }
  bool awaits_commands() const override { return !pending_.empty(); }
  // These four are safe on any thread. z counts from the ground. Only kVerifying has caches.
  Vec3d PositionAt(double local_s) const;
  const WindCache* cache() const { return cache_.get(); }
  const WaterCache* water() const { return water_.get(); }
  // If the world has ripples.
  bool drives_boat() const { return drives_boat_; }

  void Join(const std::string& world, double local_s, v1::PlayRequest& request) override;
  // Moves the player's place, its detail emitter and its boat, and may retry an old command.
  void Act(double local_s, v1::PlayRequest& request, Tally& tally) override;
  // A short-lived fan beside the player, if it will still be reading when the answer comes.
  bool AddCommand(double local_s, v1::PlayRequest& request, Tally& tally) override;
  absl::Status Receive(const v1::PlayResponse& response, const Moment& now, Tally& tally) override;
  // Counts as errors the commands that no frame has shown yet, and wind or water that never came.
  void Leave(Tally& tally) override;

 private:
  struct PendingCommand {
    double sent_s;
    std::optional<uint64_t> tick;
  };

  // A command that has applied, and is sent again to see that it applies only once.
  struct Retried {
    v1::Command command;
    double first_sent_s, last_sent_s;
    std::optional<uint64_t> tick;
  };

  void SetInterest(double local_s, v1::PlayRequest& request);
  void DriveBoat(double local_s, v1::PlayRequest& request);
  void Retry(double local_s, v1::PlayRequest& request, Tally& tally);
  void NoteTiles(const v1::Frame& frame, double local_s, Tally& tally);
  void TakeResult(const v1::CommandResult& result, Tally& tally);
  void AskForDetail(double local_s, v1::PlayRequest& request);
  void CountBytes(size_t bytes, double local_s, Tally& tally);
  void FollowCommands(const v1::Frame& frame, double local_s, Tally& tally);

  const LoadOptions& options_;
  int index_;
  Role role_;
  double start_s_;
  Vec3d corner_m_, area_m_;
  std::unique_ptr<WindCache> cache_;
  std::unique_ptr<WaterCache> water_;
  bool drives_boat_;
  bool ever_joined_ = false, over_budget_ = false;
  uint64_t last_command_id_ = 0, detail_commands_ = 0, boat_commands_ = 0;

  // Of the current stream.
  std::unique_ptr<v1::WorldInfo> world_;
  double connect_s_ = 0, first_frame_s_ = 0, last_frame_s_ = 0;
  bool has_tile_ = false, has_wind_ = false, has_water_ = false, has_detail_ = false;
  uint64_t bytes_ = 0;
  std::map<uint64_t, PendingCommand> pending_;
  std::optional<Retried> retried_;
};

}  // namespace leeward::cli
