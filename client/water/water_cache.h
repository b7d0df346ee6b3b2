// A client's copy of the water: frames go in, and a WaterSampler reads it.
#pragma once

#include "client/cache/wind_cache.h"
#include "client/water/swell_maker.h"

namespace leeward {

// One thread at a time applies frames. Any number sample meanwhile.
class WaterCache {
 public:
  explicit WaterCache(size_t max_tiles = kDefaultMaxTiles)
      : max_tiles_(max_tiles), maker_(published_) {}

  // Takes a frame that `wind` has just checked and taken, and whose clock it shares. Errors are as
  // WindCache::Apply's.
  absl::Status Apply(const v1::Frame& frame, const WindCache& wind,
                     double local_s = LocalSeconds());
  // With the next frame.
  void ExpireStaleTiles() { expiring_ = true; }

  const Published<WaterSnapshot>& published() const { return published_; }
  SwellMaker& maker() { return maker_; }
  const SwellMaker& maker() const { return maker_; }
  bool has_ocean() const { return held_.world != nullptr && held_.world->seabed.exists(); }

 private:
  struct Followed {
    SurfaceDecoder decoder;
    TileVersion version = 0;
  };

  absl::Status StartStream(const v1::Frame& frame, WaterSnapshot& next) const;
  absl::Status Decode(const v1::Frame& frame, WaterSnapshot& next);
  absl::Status Follow(const v1::Frame& frame, int update, SurfaceFormat format,
                      WaterSnapshot& next);

  const size_t max_tiles_;
  WaterSnapshot held_;
  absl::flat_hash_map<uint64_t, Followed> followed_;
  uint64_t epoch_ = 0;
  double stream_start_s_ = 0;
  bool expiring_ = false;
  Published<WaterSnapshot> published_;
  SwellMaker maker_;
};

}  // namespace leeward
