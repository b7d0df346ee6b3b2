// A splash, from its command to the surfaces that it hits.
#pragma once

#include "server/layers/wetness/tiles.h"

namespace leeward {

// NOT_FOUND, with the names that there are, if none has this one.
absl::StatusOr<WetSurface*> FindSurface(const WetSurfaces& surfaces, const std::string& name);

struct PlacedSplash {
  static absl::StatusOr<PlacedSplash> Read(const v1::Splash& given, const WetSurfaces& surfaces,
                                           const Terrain& terrain);

  // Returns a notice, or "".
  std::string Land(const WetSurfaces& surfaces, double time_s) const;

  Vec3d centre_m, direction;
  double radius_m = 0.1, litres = 0;
  const WetSurface* only = nullptr;
};

}  // namespace leeward
