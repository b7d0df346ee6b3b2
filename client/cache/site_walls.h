// What solids and caves make of one site: the slow part of the recipe in kernels/wind/projection.h.
#pragma once

#include "client/cache/sites.h"

namespace leeward {

// For a site that is lifted, or whose tiles have walls. Other sites need none of this.
class SiteWalls {
 public:
  enum class Finding { kAir, kSolid, kMissing };

  SiteWalls(Sites& sites, int site) : sites_(sites), site_(site) {}

  // In place of Sites::IsSolid and Sites::FindTiles. With kAir, the site is ready to blend.
  Finding FindTiles(int& flags);

 private:
  Stencil StencilAt(double z_m) const;
  bool IsInCoarserCave(const Vec3i& cell) const;
  void EnterCave();
  void LeaveOutUnreachable(bool in_cave, int& flags);

  Sites& sites_;
  int site_;
};

}  // namespace leeward
