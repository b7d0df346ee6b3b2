// A world's `ocean`, checked and with its defaults.
#pragma once

#include "kernels/ocean/sea.h"
#include "server/assets/terrain.h"
#include "server/layers/layer.h"

namespace leeward {

struct OceanSettings {
  OceanParams params;
  SeaWind wind;
  double response_s = 60;
  bool has_river = false;
};

absl::StatusOr<OceanSettings> ReadOceanSettings(const v1::World& world, const Terrain& terrain);
// What the weather leaves unset stays as it is in `base`.
absl::StatusOr<SeaWind> ReadSeaWind(const v1::Weather& weather, const SeaWind& base);

v1::Ocean ToMessage(const OceanParams& params);
v1::SeaState ToMessage(const SeaHistory& history);

}  // namespace leeward
