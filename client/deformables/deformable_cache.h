// A client's copy of the deformables near it.
#pragma once

#include <variant>

#include "client/cache/group_cache.h"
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

struct DeformableTileDecoder {
  using Held = HeldDeformable;
  using Tile = v1::DeformableTile;
  using Levels = std::map<int, std::monostate>;
  static constexpr auto kLayer = v1::LayerInfo::kDeformables;
  static constexpr char kThing[] = "deformable", kHeader = deform::kTileHeader;
  static constexpr int kLastLevel = deform::kLoadLevel;
  static constexpr size_t kMostTiles = 256;

  static absl::Status Take(const GroupUpdate& update, const Tile& tile, Levels& levels, Held& held);
  static void Drop(int level, const Levels& levels, Held& held);
};

using DeformableCache = GroupCache<DeformableTileDecoder>;

}  // namespace leeward
