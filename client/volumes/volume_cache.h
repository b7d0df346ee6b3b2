// A client's copy of the volumes near it: frames go in, and a VolumeSampler reads it.
#pragma once

#include <map>

#include "client/cache/tick_clock.h"
#include "kernels/volume/codec.h"
#include "leeward/v1/frames.pb.h"

namespace leeward {

struct HeldVolume {
  struct Version {
    double tick = 0;
    int level = 0;
    std::shared_ptr<const QuantisedVolume> quantised;
  };

  std::shared_ptr<const v1::VolumeInfo>
      info;                       // Null, as are the versions, until a quantised has come.
  std::vector<Version> versions;  // Oldest first.
  std::shared_ptr<const v1::VolumeState> state = std::make_shared<const v1::VolumeState>();
};

// It never changes once published.
struct VolumeSnapshot {
  std::map<uint32_t, HeldVolume> volumes;
  TickClock clock;
};

// One thread at a time applies frames. Any number sample meanwhile.
class VolumeCache {
 public:
  // Takes a frame that `wind` has just checked and taken, and whose clock it shares. Errors are as
  // WindCache::Apply's.
  absl::Status Apply(const v1::Frame& frame, const WindCache& wind);

  const Published<VolumeSnapshot>& published() const { return published_; }

 private:
  struct Followed {
    VolumeDecoder decoder;
    TileVersion version = 0;
  };

  void Drop(uint64_t packed);
  absl::Status Take(const v1::Frame& frame, const v1::TileUpdate& update);
  absl::Status TakeField(const v1::Frame& frame, const v1::TileUpdate& update,
                         const v1::VolumeTile& tile, HeldVolume& volume);

  int layer_ = -1;
  VolumeSnapshot held_;
  std::map<uint64_t, Followed> followed_;
  Published<VolumeSnapshot> published_;
};

}  // namespace leeward
