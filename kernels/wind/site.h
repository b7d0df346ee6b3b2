// All that a bake of the wind depends on.
#pragma once

#include <vector>

#include "kernels/graph/level_plan.h"
#include "kernels/wind/projection.h"

namespace leeward {

// A rectangle that air leaves along `facing`. Its other side is a wall.
struct Mouth {
  Vec3d centre_m;
  Vec3d facing{1, 0, 0}, up{0, 0, 1};  // Unit, and square to each other.

  Vec3d side() const { return Cross(up, facing); }
};

struct Portal {
  Mouth from, to;
  double width_m = 1, height_m = 1;
  double length_m = 0;  // Of the duct between them.
  float push_mps = 0;
};

// The inflow at a height above the ground.
struct InflowMark {
  float height_m = 0;
  float over_log_law = 1;
  float veer_rad = 0;  // Clockwise.
};

// The ambient wind somewhere, over that at 10 m: along it, and to its left.
struct Exposure {
  float along = 0, left = 0;

  float speed() const { return std::hypot(along, left); }
};

struct WindSite {
  Grid grid;  // With the cells at the ground.
  HeightField ground;
  Surface surface;
  // That of the ambient log profile. 0 makes a frictionless world with a uniform wind.
  float inflow_roughness_m = 0.03f;
  Solids solids;
  int coarser_levels = 0;
  std::vector<Refinement> regions;
  std::vector<Portal> portals;    // Add them with AddPortal.
  std::vector<InflowMark> aloft;  // Lowest first.
  // It is a detail volume: its outermost cells are ghosts, and its eddies are no larger than cells.
  bool is_detail = false;
  decltype(Airspace::is_lake) is_lake;
  std::shared_ptr<const LandCover> cover;  // It may be null.

  void AddPortal(const Portal& portal);
  Airspace airspace() const { return {ground, solids, is_lake, cover, surface.sea_level_m}; }

  // The log law's speed at a height above the ground, over that at 10 m.
  float Profile(float height_m) const {
    return inflow_roughness_m > 0 ? LogProfile(height_m, inflow_roughness_m) : 1;
  }
  Exposure InflowAt(float height_m) const;
  // The most that the inflow's speed comes to under the ceiling.
  float ProfileAloft() const;
};

}  // namespace leeward
