// What a client knows across its streams: what to send next, and what came of it.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <random>

#include "client/net/client.h"
#include "client/net/command_log.h"
#include "client/net/detail_request.h"
#include "kernels/codec/cell_names.h"

namespace leeward {

// All of a Client but the network. Times are local seconds. It is safe on any thread, but the
// stream's methods belong to one.
class Session {
 public:
  static constexpr double kInterestPeriodS = 0.1;

  explicit Session(const ClientOptions& options);

  // The game's side, as in Client. SetInterest says whether the stream should look for work.
  absl::Status WaitUntilConnected(double timeout_s) const;
  void SetToken(std::string token);
  absl::StatusOr<bool> SetInterest(v1::Interest interest, InterestOptions options);
  absl::StatusOr<uint64_t> Send(v1::CommandBatch batch, double now_s);
  // `wake` says whether the stream should look for work.
  absl::StatusOr<uint64_t> SetBodies(std::span<const BodyUpdate> updates, double now_s, bool& wake);
  std::optional<v1::CommandResult> TakeResult();
  v1::Emitter EmitterNamed(const std::string& name) const;
  const WindCache& cache() const { return cache_; }
  const WaterCache& water() const { return water_; }
  const VolumeCache& volumes() const { return volumes_; }
  const WetCache& wetness() const { return wetness_; }
  const DeformableCache& deformables() const { return deformables_; }
  const BodyCache& bodies() const { return bodies_; }
  const OwnBodies& own_bodies() const { return commands_.bodies().own(); }
  absl::StatusOr<int> FindCell(const std::string& name) const;
  std::optional<v1::WorldInfo> world() const;
  ClientStats Stats(double now_s) const;

  // The stream's side. Begin gives a new stream's first request, whose token belongs in the
  // call's metadata.
  v1::PlayRequest Begin(double now_s);
  std::optional<v1::PlayRequest> NextRequest(double now_s);
  // How long until NextRequest should be asked again, if the game does nothing.
  double IdleSeconds(double now_s) const;
  // After an error, end the stream.
  absl::Status Receive(const v1::PlayResponse& response, double now_s);
  // How many the streams take in turn. With several, it gives up on a silent one sooner, and is
  // refused only once it has tried them all.
  void set_addresses(size_t count);
  // An error once the server has been silent for too long.
  absl::Status CheckSilence(double now_s) const;
  // `refused` marks a refusal that the status's code does not show.
  void End(const absl::Status& reason, double now_s, bool refused = false);
  // When to begin the next stream. SetToken may bring it forward.
  double next_stream_s() const;

  // A recording's side. After a jump, the next frame sets the clock afresh. If that frame has
  // `arrived`, it also ends the tiles that earlier streams left.
  void Jump(bool arrived);
  void set_last_error(const absl::Status& error);

 private:
  struct Arrival {
    double time_s;
    size_t bytes;
  };

  ClientState StateBetweenStreams() const;
  void Foretell(const v1::Emitter& given, double now_s);
  void EndTurn(const absl::Status& last_error);
  bool HasInterestToSend() const;
  void TakeInterest(v1::PlayRequest& request, double now_s);
  void Count(const v1::Frame& frame, size_t bytes, double now_s);

  WindCache cache_;
  WaterCache water_;
  VolumeCache volumes_;
  WetCache wetness_;
  DeformableCache deformables_;
  BodyCache bodies_;
  std::mt19937_64 random_;
  const std::string owner_, random_owner_;
  const bool takes_any_world_;
  const decltype(ClientOptions::on_frame) on_frame_;

  mutable std::mutex mutex_;
  mutable std::condition_variable state_changed_;
  CommandLog commands_;
  DetailRequester detail_;
  std::string world_name_;
  std::string stream_owner_;  // As the server knows this client.
  // The newest token, the one that the stream began with, and the last one that it was sent.
  std::string token_, first_token_, sent_token_;
  std::optional<v1::Interest> interest_;
  InterestOptions interest_options_;
  bool interest_changed_ = false;
  size_t addresses_ = 1, tried_ = 0;
  absl::Status refusal_;  // The last in this turn of the addresses.
  double interest_sent_s_ = 0;
  std::optional<v1::WorldInfo> world_;
  CellNames cell_names_;
  ClientStats stats_;
  std::deque<Arrival> arrivals_;
  double began_s_ = 0, heard_s_ = 0, backoff_s_ = 0, ended_s_ = 0, wait_s_ = 0;
};

}  // namespace leeward
