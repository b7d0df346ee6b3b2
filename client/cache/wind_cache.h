// A client's copy of the wind: frames go in, and a Sampler reads it.
#pragma once

#include <cstdint>
#include <memory>

#include <absl/status/status.h>

#include "client/cache/blasts.h"
#include "client/cache/published.h"
#include "client/cache/snapshot.h"

namespace leeward {

namespace v1 {
class Frame;
class PlayResponse;
}  // namespace v1

inline constexpr size_t kDefaultMaxTiles = 8192;

struct CacheStatus {
  uint64_t epoch = 0, tick = 0;  // Of the newest frame. All is 0 before the first.
  size_t tiles = 0;
  double time_s = 0;         // The server's clock.
  double sample_time_s = 0;  // What is sampled by default.
  double frame_time_s = 0;   // The newest frame's.
  // The newest time at which the gameplay level is complete.
  double gameplay_time_s = 0;
  double lag_s = 0;  // How far the server's wind is behind its clock.
  int gameplay_level = 0;
};

// One thread at a time applies frames. Any number sample and read the status meanwhile.
class WindCache {
 public:
  explicit WindCache(size_t max_tiles = kDefaultMaxTiles);
  ~WindCache();

  // Takes a stream's next frame, which arrived at `local_s`. A frame with a world starts a stream:
  // the tiles of earlier ones keep answering until they are replaced, or for five seconds more.
  // An error changes no sample. Start a new stream after one, since a frame is then missing.
  absl::Status Apply(const v1::PlayResponse& response, double local_s = LocalSeconds());
  // The same, for a frame that OpenFrame gave.
  absl::Status Apply(const v1::Frame& frame, double local_s = LocalSeconds());

  // Both take effect with the next frame. They belong to the thread that applies frames.
  void ResetClock();
  void ExpireStaleTiles();

  // From now on, samples but for gameplay ones have this blast, which the client is sending. It
  // needs only its position, speed and shape, and a radius of 0 is the server's default. One thread
  // at a time, beside the one that applies frames.
  void Foretell(BlastCause blast, bool above_ground, double local_s);
  const OwnBlasts& own_blasts() const { return own_blasts_; }

  CacheStatus Status(double local_s = LocalSeconds()) const;
  const Published<WindSnapshot>& published() const { return published_; }

 private:
  class Builder;
  std::unique_ptr<Builder> builder_;
  Published<WindSnapshot> published_;
  OwnBlasts own_blasts_;
};

// The time that is sampled by default. It trails the server's clock by a little over a frame, so
// that there is a frame on each side of it.
double DefaultSampleTime(const WindSnapshot& snapshot, double local_s);

}  // namespace leeward
