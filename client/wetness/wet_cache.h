// A client's copy of the wet surfaces near it.
#pragma once

#include "client/cache/group_cache.h"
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

class WetTileDecoder {
 public:
  using Held = HeldSurface;
  using Tile = v1::SurfaceTile;
  using Levels = std::map<int, std::shared_ptr<const surface::Texture>>;
  static constexpr auto kLayer = v1::LayerInfo::kWetness;
  static constexpr char kThing[] = "surface", kHeader = surface::kTileHeader;
  static constexpr int kLastLevel = surface::kMotionLevel;
  static constexpr size_t kMostTiles = 96;

  absl::Status Start(const v1::LayerInfo& layer);
  absl::Status Take(const GroupUpdate& update, const Tile& tile, Levels& levels, Held& held);
  void Drop(int level, const Levels& levels, Held& held);

 private:
  void Show(int level, std::shared_ptr<const surface::Texture> texture, Held& held);

  std::map<uint32_t, std::shared_ptr<const v1::SurfaceInstance>> infos_;
  uint32_t revision_ = 0;
};

using WetCache = GroupCache<WetTileDecoder>;

}  // namespace leeward
