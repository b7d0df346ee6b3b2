// Liquid on its way from the volumes to the river and the sea, within one tick.
#pragma once

#include <map>

#include "kernels/grid/fluid.h"
#include "server/assets/terrain.h"
#include "server/layers/tick.h"

namespace leeward {

class Runoff {
 public:
  // `has_layers` if the world has a river or an ocean. With neither, its sea is the terrain's.
  Runoff(const Tick& tick, const Terrain& terrain, bool has_layers);

  bool has_river() const { return river_cell_m_ > 0; }
  bool has_water() const { return has_layers_ || terrain_.sea_level_m.has_value(); }

  // Which of these particles, of a volume with such cells, are under the river's surface or the
  // sea's. Waves do not count.
  std::vector<int64_t> FindSunk(std::span<const Vec3d> particles_m, double cell_m) const;
  // Those that are off the map or in a cave have no river to join, and are dropped.
  void Add(std::span<const Parcel> parcels, double particle_m3, double cell_m);
  // One pour for each of the river's cells. The scene keeps them until the river's step ends.
  void PourInto(Scene& scene) const;

 private:
  using Column = std::pair<int64_t, int64_t>;

  Column ColumnOf(const Vec3d& at_m, double width_m) const;
  bool IsInCave(const Vec3d& at_m, double cell_m) const;
  std::vector<WaterPoint> WaterAt(std::span<const Vec3d> points_m) const;

  const Tick& tick_;
  const Terrain& terrain_;
  const bool has_layers_;
  const double river_cell_m_;
  std::map<Column, double> poured_m3_;
};

}  // namespace leeward
