// A client's copy of the volumes near it: frames go in, and a VolumeSampler reads it.
#pragma once

#include "client/cache/group_cache.h"
#include "kernels/volume/codec.h"

namespace leeward {

struct HeldVolume {
  struct Version {
    double tick = 0;
    int level = 0;
    std::shared_ptr<const QuantisedVolume> quantised;
  };

  // Null, and there are no versions, until a field has come.
  std::shared_ptr<const v1::VolumeInfo> info;
  std::vector<Version> versions;  // Oldest first.
  std::shared_ptr<const v1::VolumeState> state = std::make_shared<const v1::VolumeState>();
};

struct VolumeTileDecoder {
  using Held = HeldVolume;
  using Tile = v1::VolumeTile;
  using Levels = std::map<int, std::optional<VolumeDecoder>>;
  static constexpr auto kLayer = v1::LayerInfo::kVolumes;
  static constexpr char kThing[] = "volume", kHeader = kVolumeTileHeader;
  static constexpr int kLastLevel = kVolumeStateLevel;
  static constexpr size_t kMostTiles = 48;

  static absl::Status Take(const GroupUpdate& update, const Tile& tile, Levels& levels, Held& held);
  static void Drop(int level, const Levels& levels, Held& held);
};

using VolumeCache = GroupCache<VolumeTileDecoder>;

}  // namespace leeward
