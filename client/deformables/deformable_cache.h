// A client's copy of the deformables near it.
#pragma once

#include <map>

#include "client/cache/tick_clock.h"
#include "kernels/deform/codec.h"

namespace leeward {

struct HeldDeformable {
  struct Skin {
    v1::DeformableInfo info;
    deform::VertexCodec codec;
  };
  struct Version {
    TileVersion tick = 0;
    std::shared_ptr<const Skin> skin;
    std::shared_ptr<const std::vector<Vec3i>> steps;
  };
  // Between two versions of one skin.
  struct Moment {
    Version before, after;
    double share = 1;

    Vec3d PlaceOf(size_t vertex) const {
      const Vec3d from_m = after.skin->codec.PlaceOf((*before.steps)[vertex]);
      return from_m + (after.skin->codec.PlaceOf((*after.steps)[vertex]) - from_m) * share;
    }
  };

  // There must be a version. Each blends in over the frame before its tick.
  Moment At(double tick, double ticks_per_frame) const;

  std::vector<Version> versions;                    // Oldest first, for about a second.
  std::shared_ptr<const v1::DeformableTile> loads;  // With its name. It may be null.
};

// It never changes once published.
struct DeformableSnapshot {
  std::map<uint32_t, HeldDeformable> deformables;
  TickClock clock;
};

// One thread at a time applies frames. Any number read meanwhile.
class DeformableCache {
 public:
  // As VolumeCache::Apply.
  absl::Status Apply(const v1::Frame& frame, const WindCache& wind);

  const Published<DeformableSnapshot>& published() const { return published_; }

 private:
  void Drop(const TileKey& key);
  absl::Status Take(const v1::Frame& frame, const v1::TileUpdate& update);

  int layer_ = -1;
  DeformableSnapshot held_;
  Published<DeformableSnapshot> published_;
};

}  // namespace leeward
