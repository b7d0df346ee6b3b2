// A client's copy of the wet surfaces near it.
#pragma once

#include <map>

#include "client/cache/tick_clock.h"
#include "kernels/geometry/motion.h"
#include "kernels/surface/texture.h"

namespace leeward {

inline constexpr int kMostDrips = 16;

struct HeldSurface {
  std::shared_ptr<const v1::SurfaceInstance> info;
  std::optional<Motion> motion;
  std::shared_ptr<const surface::Texture> texture;  // It may be null.
  std::shared_ptr<const std::vector<v1::Drip>> drips;
  int level = 0;
  uint32_t revision = 0;
};

// It never changes once published.
struct WetSnapshot {
  std::map<uint32_t, HeldSurface> surfaces;
  TickClock clock;
};

// One thread at a time applies frames. Any number read meanwhile.
class WetCache {
 public:
  // As VolumeCache::Apply.
  absl::Status Apply(const v1::Frame& frame, const WindCache& wind);

  const Published<WetSnapshot>& published() const { return published_; }

 private:
  struct Followed {
    std::shared_ptr<const surface::Texture> texture;
    TileVersion version = 0;
  };

  absl::Status Start(const v1::WorldInfo& world);
  void Drop(uint64_t packed);
  absl::Status Take(const v1::Frame& frame, const v1::TileUpdate& update);
  absl::Status TakeTexture(const v1::Frame& frame, const v1::TileUpdate& update,
                           const v1::SurfaceTile& tile, HeldSurface& surface);

  int layer_ = -1;
  std::map<uint32_t, std::shared_ptr<const v1::SurfaceInstance>> infos_;
  WetSnapshot held_;
  std::map<uint64_t, Followed> followed_;
  uint32_t revision_ = 0;
  Published<WetSnapshot> published_;
};

}  // namespace leeward
