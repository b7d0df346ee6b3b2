// The wind as tiles and point samples, at every level of detail.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "kernels/wind/cell_finder.h"
#include "kernels/wind/tile_reader.h"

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
  using Capture = TileCapture;

  // The device and the finder must outlive it, and so must the detail volumes, if any.
  WindField(Device& device, const CellFinder& finder, FetchCells fetch,
            DetailVolumes* detail = nullptr, bool fetch_renumbers = false)
      : finder_(finder),
        fetch_(std::move(fetch)),
        detail_(detail),
        quantises_(device.is_asynchronous()),
        reader_(device),
        tiles_(device, fetch_, fetch_renumbers),
        batch_(finder.NewPlan()) {}

  const CellFinder& finder() const { return finder_; }
  const TileLayout& layout() const { return finder_.layout(); }

  // Fills all but the tile's planes. Call it again once the ground there has changed.
  void Prepare(int level, const Vec3i& place, Capture& capture) const;
  // Whether that level's tiles are best quantised on the device. A CPU's are left to other threads,
  // and detail volumes are laid over theirs on the host.
  bool Quantises(int level) const { return quantises_ && !IsDetail(level); }
  void Copy(std::span<Capture* const> captures);
  void Sweep() { tiles_.Sweep(); }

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
  bool quantises_;
  BlendReader reader_;
  TileReader tiles_;
  BlendPlan batch_;  // Scratch.
};

}  // namespace leeward
