// A world's description of its wind, checked and with its defaults filled in.
#pragma once

#include <memory>
#include <optional>

#include <absl/status/statusor.h>

#include "kernels/wind/cell_finder.h"
#include "kernels/wind/listed_graph.h"
#include "kernels/wind/site.h"
#include "kernels/wind/sizing.h"
#include "kernels/wind/updrafts.h"
#include "kernels/wind/weather.h"
#include "leeward/v1/world.pb.h"
#include "server/assets/terrain.h"
#include "server/layers/common/resources.h"

namespace leeward {

struct DetailSettings {
  int side = 16;  // In cells.
  int most_volumes = 8;
};

struct WindSettings {
  WindSite site;
  // A graph takes the place of the site, of which only the grid and the surface then count.
  std::optional<ListedGraph> graph;
  std::vector<std::string> cell_names;
  std::vector<Updraft> updrafts;
  std::optional<DetailSettings> detail;
  TileScheme tiles;
  bool gameplay_regions = false;
  bool second_order = false;

  HeightField floor_without_lakes;
  size_t wake_regions = 0;   // The last of the site's.
  std::string plain_hash;    // What GraphHash would be with no lakes, and no cells for wakes.
  std::string terrain_hash;  // With the lakes'.
  // Of all else that its cells depend on. Empty if that is only the grid and the surface.
  std::string features_hash;
  Vec2d north_east_m;  // The terrain's corner. The grid may reach up to a cell farther.
  WeatherSetting inflow, baked_inflow;
  Weather::Params weather;
  bool spin_up = true;
  WindSize size;
  double cores = 0;  // About what stepping takes, in a wind of 10 m/s.

  // OUT_OF_RANGE unless the place is over the terrain and under the ceiling.
  absl::Status CheckInside(const std::string& field, const Vec3d& place_m) const;
  // Of all that its cells depend on.
  std::string GraphHash() const;
  // Finest first.
  std::vector<Grid> Grids() const;
};

absl::StatusOr<WindSettings> ReadWindSettings(const v1::World& world,
                                              const std::shared_ptr<const Terrain>& terrain);

// The same settings, with the same grid, on a terrain that has been edited.
WindSettings OnGround(WindSettings settings, const v1::Wind& wind,
                      const std::shared_ptr<const Terrain>& terrain);

// Takes what the wind needs from the quota, or says how much that is and what would fit.
absl::StatusOr<MemoryLease> TakeWindMemory(const WindSettings& settings, const Footprint& need,
                                           MemoryQuota& quota);

// Makes a match's merged description use its source's bake, or says what stands in the way.
absl::Status KeepWindBake(const v1::Wind& source, const v1::Wind& changes, v1::Wind& match);

// `base`, with the fields that `change` sets.
absl::StatusOr<WeatherSetting> ReadWeather(const v1::Weather& change, WeatherSetting base);

}  // namespace leeward
