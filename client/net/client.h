// A player's connection to a world. Metres and world axes throughout.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "client/bodies/own_bodies.h"
#include "client/cache/wind_cache.h"
#include "client/deformables/deformable_cache.h"
#include "client/net/credentials.h"
#include "client/volumes/volume_cache.h"
#include "client/water/water_cache.h"
#include "client/wetness/wet_cache.h"
#include "leeward/v1/service.pb.h"

namespace leeward {

struct ClientOptions {
  std::string address = "localhost:50051";  // Or several, with commas between.
  std::string world;                        // May be empty while the server has just one.
  // If `world` is empty, and the one that it joined is gone, it joins whichever the server has.
  bool takes_any_world = false;
  // Up to 64 bytes. Default: the token's subject, or else a random one, kept across reconnects.
  std::string owner;
  // The lifetime of lasting things that are given none. The client renews it while it lives.
  double lease_s = 10;
  size_t max_tiles = kDefaultMaxTiles;
  std::string token;
  std::optional<TlsOptions> tls;
  bool token_without_tls = false;  // It may go in clear beyond loopback.
  // A file to play, in place of a server.
  std::string recording;
  // Called on the client's thread with each frame that it has taken, and whether it began a stream.
  std::function<void(const v1::PlayResponse&, bool first)> on_frame;
};

// The numbers are those of leeward.h.
enum class WaterMode : uint8_t {
  kSurface,  // The client makes the ocean's surface itself.
  kTiles,    // The server sends it.
  kNone,
};

struct InterestOptions {
  // Subscribes to every layer down to the world's gameplay level.
  bool gameplay_only = false;
  // Keeps an emitter that asks for a detail volume at the first place, if that is a position.
  bool detail = false;
  WaterMode water = WaterMode::kSurface;
  bool wind = true;

  // Whether the interest must name its layers, which only a stream's first frame tells.
  bool NeedsLayers() const { return gameplay_only || water != WaterMode::kSurface || !wind; }
  friend bool operator==(const InterestOptions&, const InterestOptions&) = default;
};

enum class ClientState {
  kConnecting,  // No frame has come yet.
  kConnected,
  kReconnecting,
  kRefused,  // The server said no: see the last error. The client asks again every few seconds.
};

struct ClientStats {
  ClientState state = ClientState::kConnecting;
  uint64_t bytes_received = 0, frames = 0, reconnects = 0;
  double kbit_per_s = 0;   // Over the last two seconds.
  double frame_age_s = 0;  // The server's clock, less the newest frame's time.
  // From the start of a tick until its frame left the server, lately.
  double tick_time_s = 0;
  // The wind's tile updates so far, as floats and as they came.
  uint64_t wind_raw_bytes = 0, wind_coded_bytes = 0;
  size_t unanswered_commands = 0;
  CacheStatus cache;
  absl::Status last_error;  // Why the last stream ended.
};

// As LwPlayback in leeward.h.
struct PlaybackStatus {
  bool looping = false, seeking = false, ended = false, truncated = false;
  double position_s = 0, duration_s = 0;
};

// Keeps a stream open on a thread of its own, and reconnects whenever it ends; or plays a
// recording. Every method is safe on any thread, and only WaitUntilConnected waits for the network.
class Client {
 public:
  // Fails only for bad options, or a recording that cannot be played.
  static absl::StatusOr<std::unique_ptr<Client>> Open(const ClientOptions& options);
  ~Client();

  // Returns at the first frame, with the server's refusal, or with DEADLINE_EXCEEDED.
  absl::Status WaitUntilConnected(double timeout_s) const;

  // For the live stream and for later ones. It ends a refusal of the old token at once.
  absl::Status SetToken(std::string token);

  // Replaces the interest. Call it at any rate: the newest is sent, ten times a second at most.
  absl::Status SetInterest(v1::Interest interest, InterestOptions options = {});

  // Queues a batch, and gives its commands consecutive ids. Returns the first.
  absl::StatusOr<uint64_t> Send(v1::CommandBatch batch);
  // Likewise. Only the newest state of each body is sent, and it has a result only if the server
  // refuses it or has a notice.
  absl::StatusOr<uint64_t> SetBodies(std::span<const BodyUpdate> updates);
  // The oldest result not yet taken. Only the newest 1,024 are kept.
  std::optional<v1::CommandResult> TakeResult();
  // This client's emitter of that name as it was created, once all that is queued has applied.
  v1::Emitter EmitterNamed(const std::string& name) const;

  // The id of a graph's cell. UNAVAILABLE before the first frame.
  absl::StatusOr<int> FindCell(const std::string& name) const;

  // These fail for a client that has a server.
  absl::StatusOr<PlaybackStatus> playback() const;
  absl::Status Seek(double position_s);
  absl::Status SetLooping(bool looping);

  // For a Sampler, which must not outlive the client.
  const WindCache& cache() const;
  const WaterCache& water() const;
  const VolumeCache& volumes() const;
  const WetCache& wetness() const;
  const DeformableCache& deformables() const;
  const BodyCache& bodies() const;
  const OwnBodies& own_bodies() const;
  std::optional<v1::WorldInfo> world() const;
  ClientStats stats() const;

 private:
  class Connection;
  explicit Client(std::unique_ptr<Connection> connection);

  std::unique_ptr<Connection> connection_;
};

}  // namespace leeward
