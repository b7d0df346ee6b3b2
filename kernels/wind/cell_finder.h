// From places to the cells that hold the wind there, across all of a world's levels.
#pragma once

#include <vector>

#include <absl/container/flat_hash_set.h>

#include "kernels/graph/airspace.h"
#include "kernels/graph/blend_plan.h"
#include "kernels/wind/projection.h"

namespace leeward {

// How tiles lie over the simulation's levels.
struct TileScheme {
  int detail_doublings = 0;  // How many times finer than the finest level a detail volume is.
  int ground_level = 0;      // Among the simulation's levels.
  // Counted from the ground's level. Where it is finer than that, its tiles exist everywhere too.
  int gameplay_level = 0;
  int graph_cells = 0;  // Of a listed graph.
};

// Levels here are those of the tile layout, unless noted. Constant, and safe on any thread.
class CellFinder {
 public:
  // The maps, finest first, must outlive it.
  CellFinder(std::vector<const CellMap*> maps, Airspace air, const Surface& surface,
             const TileScheme& scheme = {});
  // For the same world, whose ground has changed only within the boxes.
  CellFinder(const CellFinder& before, std::vector<const CellMap*> maps, Airspace air,
             std::span<const Bounds> boxes);

  const TileLayout& layout() const { return layout_; }
  const std::vector<const CellMap*>& maps() const { return maps_; }
  const Surface& surface() const { return surface_; }
  BlendPlan NewPlan() const { return BlendPlan(static_cast<int>(maps_.size())); }
  Cube CubeAt(int level, const Vec3i& place) const {
    const double cell_m = layout_.CellSize(level);
    return {layout_.origin_m + (Cast<double>(place) + Vec3d{0.5, 0.5, 0.5}) * cell_m, cell_m};
  }

  // False where it is all ground, or finer than the simulation has any use for.
  bool HasTile(int level, const Vec3i& place) const;
  // The keys, in order, of the tiles of a level that exists only in regions.
  std::vector<uint64_t> RegionTiles(int level) const;
  // The mean height of the ground or water under a column. Past the edge it repeats.
  float ColumnFloor(int level, int x, int y) const;
  Footing FootingAt(int level, const Vec3d& point_m) const;
  // From where places above the ground count.
  double FloorAt(double x_m, double y_m) const;
  // The size of the simulation's cells at a point.
  double CellSizeAt(const Vec3d& point_m) const;
  bool HasAirAt(const Vec3d& point_m) const { return Holding(point_m).level >= 0; }

  bool IsBuiltUp(const Bounds& box, double cell_m) const { return air_.IsBuiltUp(box, cell_m); }
  // The cell's WallBits.
  uint8_t WallsAt(int level, const Vec3i& place) const;

  // Adds the sample that stands for a cube of any size. One in the ground repeats the air above it.
  void AddSample(const Cube& cube, BlendPlan& plan) const;

 private:
  struct Found {
    int level = -1;  // The simulation's.
    CellIndex cell = kNoCell;
    Vec3i place;
  };
  struct Taps;

  void ListFineTiles();
  void FindFloors(const Bounds& box);
  Found Holding(const Vec3d& point_m) const;
  Found AtOrAbove(Vec3d point_m) const;
  void Interpolate(const Cube& cube, int sim_level, Taps& taps) const;
  float MeanGround(double cell_m, int x, int y, int samples) const;
  float MeanOfFiner(int level, int x, int y) const;

  std::vector<const CellMap*> maps_;
  Airspace air_;
  Surface surface_;
  TileLayout layout_;
  int whole_level_;                           // From here on, tiles exist everywhere.
  absl::flat_hash_set<uint64_t> fine_tiles_;  // The keys of those that exist under that level.
  std::vector<std::vector<float>> floors_m_;  // For each level from the ground's, row by row.
};

// Corner i of a stencil.
inline Vec3i CornerOf(const Stencil& stencil, int corner) {
  return stencil.low + Vec3i{corner & 1, corner >> 1 & 1, corner >> 2};
}

}  // namespace leeward
