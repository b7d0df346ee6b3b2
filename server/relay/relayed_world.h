// One world on a relay: a feed from the server, and a streamer whose rounds are that feed's frames.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "server/relay/feed_writer.h"
#include "server/relay/mirrored_sources.h"
#include "server/stream/streamer.h"

namespace leeward {

// Safe on any thread.
class RelayedWorld {
 public:
  using Opened = std::function<void(const absl::Status&)>;

  // It opens the feed at once. The upstream must outlive its thread: see Stop.
  RelayedWorld(const Upstream& upstream, std::string name, const Limits& limits);
  ~RelayedWorld() { Stop(absl::UnavailableError("the relay has stopped")); }

  // Calls it once the first frame has come, or the feed has ended. It counts as a use.
  void WhenOpen(Opened opened);
  // These two are only for a world that has opened. They fail once it has ended.
  Streamer& streamer() { return *streamer_; }
  FeedWriter& writer() { return *writer_; }

  // Ends the feed and the clients' streams. This only asks; Stop also waits.
  void BeginStop(const absl::Status& reason);
  void Stop(const absl::Status& reason);

  const std::string& name() const { return name_; }
  bool is_open() const { return open_ && !ended_; }
  bool has_ended() const { return ended_; }
  bool is_stopping() const;
  double idle_s() const { return SecondsSince(last_use_); }
  // By how long its next frame is overdue.
  double silence_s() const { return SecondsSince(next_frame_); }
  int64_t received_bytes() const { return received_bytes_; }

 private:
  using Clock = std::chrono::steady_clock;

  void Run();
  absl::Status Follow();
  absl::Status Open(const v1::Frame& frame, const peer::v1::Feed& feed);
  void Publish(const v1::Frame& frame, Clock::time_point arrival);
  absl::Status ForClients(const absl::Status& end) const;
  void TellWaiting(const absl::Status& status);

  const Upstream& upstream_;
  const std::string name_;
  const Limits limits_;
  const std::unique_ptr<FeedCall> call_;
  // The thread makes these before it sets `open_`.
  std::unique_ptr<MirroredSources> sources_;
  std::unique_ptr<Streamer> streamer_;
  std::unique_ptr<FeedWriter> writer_;
  std::deque<double> offsets_s_;  // Of our clock from the server's, by the last frames.
  int skipped_ = 0;
  int64_t reported_players_ = 0;
  double reported_kbps_ = kDefaultBudgetKbps;

  std::atomic<bool> open_ = false, ended_ = false;
  std::atomic<Clock::time_point> last_use_ = Clock::now(), next_frame_ = Clock::now();
  std::atomic<int64_t> received_bytes_ = 0;

  mutable std::mutex mutex_;
  std::vector<Opened> waiting_;
  std::optional<absl::Status> opening_;
  absl::Status stopped_;

  std::once_flag joined_;
  std::thread thread_;
};

}  // namespace leeward
