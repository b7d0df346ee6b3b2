// The wind as tiles and point samples, at every level of detail.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "kernels/wind/blender.h"
#include "kernels/wind/cell_finder.h"

namespace leeward {

class DetailVolumes;

struct WindAtPoint {
  Flowf flow{.density = 1};
  Vec3d point_m;  // With its absolute z.
  float floor_m = 0;
  bool solid = false;
};

// The const members read nothing that changes, so they are safe on any thread.
class WindField {
 public:
  // What one tile copies, and where to.
  struct Capture {
    int level = 0;
    Vec3i place;
    BlendPlan plan;
    FlowTile tile;
  };

  // The device and the finder must outlive it, and so must the detail volumes, if any.
  WindField(Device& device, const CellFinder& finder, FetchCells fetch,
            DetailVolumes* detail = nullptr)
      : finder_(finder),
        fetch_(std::move(fetch)),
        detail_(detail),
        reader_(device),
        batch_(finder.NewPlan()) {}

  const CellFinder& finder() const { return finder_; }
  const TileLayout& layout() const { return finder_.layout(); }

  // Fills all but the tile's planes.
  void Prepare(int level, const Vec3i& place, Capture& capture) const;
  void Copy(std::span<Capture* const> captures);

  // Each point takes the finest level, from `level` on, that has it. Points outside the grid take
  // the values at its edge.
  std::vector<WindAtPoint> Sample(std::span<const Vec3d> points_m, bool above_ground,
                                  int level = 0);

 private:
  struct Site;

  bool Place(int level, const Vec3d& point_m, bool above_ground, Site& site) const;
  void SampleBatch(std::span<const Vec3d> points_m, bool above_ground, int level,
                   std::vector<WindAtPoint>& samples);
  Flowf BlendSite(const Site& site, std::span<Flowf> corners);
  bool IsDetail(int level) const { return level < layout().steady_level; }

  const CellFinder& finder_;
  FetchCells fetch_;
  DetailVolumes* detail_;
  BlendReader reader_;
  BlendPlan batch_;  // Scratch.
};

}  // namespace leeward
