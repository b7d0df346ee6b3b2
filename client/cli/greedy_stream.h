// One stream of a greedy subject, who asks for all that a player's default limits allow.
#pragma once

#include <span>

#include "client/cli/player.h"

namespace leeward::cli {

// Subjects take turns in what they favour. An even one splits its emitters between all kinds, and
// its places race about. An odd one has only hulls, and its places stand still.
class GreedyStream final : public Participant {
 public:
  static constexpr int kPerSubject = 8;
  static constexpr double kPeriodS = 0.1;

  // `stream` is under kPerSubject. It blows beside the neighbours, of which there must be one. They
  // and the world must outlive it.
  GreedyStream(int subject, int stream, const v1::WorldInfo& world,
               std::span<const Player> neighbours);

  Role role() const override { return Role::kGreedy; }
  Identity identity() const override;
  bool joined() const override { return joined_; }
  bool awaits_commands() const override { return false; }

  void Join(const std::string& world, double local_s, v1::PlayRequest& request) override;
  void Act(double local_s, v1::PlayRequest& request, Tally& tally) override;
  bool AddCommand(double, v1::PlayRequest&, Tally&) override { return false; }
  // It decodes no tile.
  absl::Status Receive(const v1::PlayResponse& response, const Moment& now, Tally& tally) override;
  void Leave(Tally&) override { joined_ = false; }

 private:
  // Each has a stream of its own, so that a refused batch takes nothing of another kind with it.
  enum Job { kFans, kDetail, kBodies, kHulls, kBlasts, kNothing, kWatchSea, kWatchLand };

  bool restless() const { return subject_ % 2 == 0; }
  // The commands of a job in each second.
  int RateOf(Job job) const;
  Vec3d FarPlace(int index, double travel_m) const;
  Vec3d NearPlace(int index) const;
  Vec3d BesideNeighbour(int index, double local_s) const;
  void SetInterest(v1::Interest& interest) const;
  void Fill(int index, double local_s, v1::Command& command) const;
  void FillEmitter(int index, double local_s, v1::Emitter& emitter) const;
  void FillHull(int index, v1::WaterEmitter& hull) const;
  void FillBody(int index, double local_s, v1::Body& body) const;

  int subject_;
  Job job_;
  const v1::WorldInfo& world_;
  std::span<const Player> neighbours_;
  bool has_sea_, has_ripples_, has_detail_;
  bool joined_ = false;
  uint64_t periods_ = 0, commands_ = 0;
};

}  // namespace leeward::cli
