// Sends a world's frames to its clients, from a thread of its own.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include <absl/status/statusor.h>

#include "server/stream/blasts.h"
#include "server/stream/durations.h"
#include "server/stream/round.h"
#include "server/stream/settings.h"
#include "server/stream/subscriber.h"
#include "server/stream/tile_cache.h"

namespace leeward {

// As of the last round.
struct StreamStats {
  int64_t clients = 0;  // Streams, with those of relays.
  int64_t relays = 0;
  int64_t players = 0;  // Clients, with those that the relays report in their place.
  int64_t watched_tiles = 0;
  int64_t frames = 0;
  int64_t bytes = 0;  // As budgets count them.
  int64_t encodes = 0;
  int64_t coarsened_tiles = 0;
  int64_t places_unserved = 0;
  double least_place_kbps = kDefaultBudgetKbps;
  // Send ticks that came while the last one's frames were still being made.
  int64_t skipped_rounds = 0;
  // Frames that one client did not get, because its last write was not done.
  int64_t skipped_frames = 0;
  int64_t stalled_clients = 0;
  int64_t tile_updates = 0;
  int64_t tile_bytes = 0;  // Of their payloads.
  Durations frame_ages;    // From a tick's time until its frame was handed over.
  double busy_s = 0;
};

// Safe on any thread, except as noted.
class Streamer {
 public:
  // The sources must outlive it.
  explicit Streamer(StreamSettings settings);
  ~Streamer();

  // Frames start at the next send tick. Fails once the streamer is closed.
  absl::StatusOr<std::shared_ptr<Subscriber>> Subscribe(
      std::weak_ptr<FrameSink> sink, std::optional<Interest> interest,
      Subscriber::Kind kind = Subscriber::Kind::kClient);

  // On the simulation's thread, after the step of a send tick that was due at `time`. Captures the
  // tiles and returns. If the last round is still running, it skips this one instead. It sends
  // nothing unless the sources are `sound` after the capture; if not, only Close may follow.
  void Publish(
      uint64_t tick, std::chrono::steady_clock::time_point time,
      std::span<const v1::LayerState> layers,
      const std::function<bool()>& sound = [] { return true; });
  // Counts a send tick that was not published, for lack of time.
  void Skip();
  // These two are for the thread that publishes, and go with its next round.
  void SetTerrain(v1::TerrainInfo terrain) {
    terrain_ = std::make_shared<const v1::TerrainInfo>(std::move(terrain));
  }
  void Tell(OwnerNotice notice) { notices_.push_back(std::move(notice)); }
  // While it is, and until the next Publish, nothing reads the sources.
  bool idle() const;
  void WaitUntilIdle();

  // Ends every stream with the reason, which must be an error. Not during Publish or another Close.
  void Close(const absl::Status& reason);

  const StreamSettings& settings() const { return settings_; }
  StreamStats stats() const;

 private:
  struct Client {
    std::shared_ptr<Subscriber> subscriber;
    std::unique_ptr<FrameMaker> maker;
    uint64_t written_tick = 0;
  };

  void Run();
  void Admit();
  void Allot(StreamStats& stats);
  void SendRound(const Round& round, StreamStats& stats);
  void Serve(Client& client, const Round& round, StreamStats& stats);

  const StreamSettings settings_;

  // The stream thread's while there is a round, and Publish's between rounds.
  TileCache cache_;
  Shares shares_;
  RecentBlasts blasts_;
  std::vector<Client> clients_;
  size_t first_client_ = 0;

  // Publish's.
  std::shared_ptr<const v1::TerrainInfo> terrain_;
  std::vector<OwnerNotice> notices_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Round> round_;
  std::vector<std::shared_ptr<Subscriber>> joining_;
  absl::Status closed_;
  StreamStats stats_;

  std::thread thread_;
};

}  // namespace leeward
