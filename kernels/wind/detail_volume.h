// One detail volume: a small graph of its own, whose rim holds the world's wind.
#pragma once

#include <memory>
#include <vector>

#include "kernels/wind/cell_finder.h"
#include "kernels/wind/site.h"
#include "kernels/wind/solver.h"

namespace leeward {

// A volume's cells on the host. Places are those of the tiles' level 0.
class DetailImage {
 public:
  DetailImage(const Vec3i& corner, CellMap map, bool grounded)
      : corner_(corner), map_(std::move(map)), grounded_(grounded) {}

  const Vec3i& corner() const { return corner_; }
  int side() const { return map_.grid().cells.x; }
  std::vector<float>& state() { return state_; }

  // From 0 at the rim, and where it has no air, to 1 a few cells in.
  float WeightAt(const Vec3i& place) const;
  // Only where that is over 0.
  Flowf FlowAt(const Vec3i& place) const { return FlowIn(state_, map_.StoredAt(place - corner_)); }

 private:
  Vec3i corner_;
  CellMap map_;
  bool grounded_;  // Its bottom is under the ground, and so is no rim.
  std::vector<float> state_;
};

// What all of a world's volumes read. It must outlive them.
struct DetailWorld {
  Device& device;
  const WindSite& site;
  const CellFinder& finder;
  int side;  // Of a volume, in cells.
  WindParams params;
};

// The world, as a volume is to see it for a while.
struct DetailForcing {
  Ambient ambient;
  float least_signal_mps = kLeastSignalMps;
  FetchCells fetch;
  bool renumbers = false;  // Whether that does.
};

class DetailVolume {
 public:
  // It starts with the world's wind, and with the flow of `before`, if any, where they overlap.
  DetailVolume(const DetailWorld& world, const Vec3d& centre_m, const DetailForcing& forcing,
               DetailVolume* before);

  // Where a volume for this point would have its lowest cell.
  static Vec3i CornerFor(const DetailWorld& world, const Vec3d& centre_m);

  bool sound() const { return solver_->sound(); }
  const Bounds& bounds() const { return bounds_; }
  const Vec3i& corner() const { return image_.corner(); }
  // As of now.
  const DetailImage& Image();

  // Each emitter is where it will be at the end. Returns the number of steps.
  int Advance(double seconds, const DetailForcing& forcing, std::vector<Emitter> emitters);

 private:
  DetailVolume(const DetailWorld& world, const Vec3i& corner, const DetailForcing& forcing);
  float SignalFor(const DetailForcing& forcing) const;

  const DetailWorld& world_;
  std::unique_ptr<WindSolver> solver_;
  Doors doors_{{&solver_->map()}};
  Bounds bounds_;
  float profile_ = 1;  // The ambient wind at its top, over that at 10 m.
  float signal_mps_ = 0;
  BlendPlan rim_plan_;
  Blender rim_;
  Buffer<Slot> rim_slots_{world_.device};
  Buffer<float> rim_flows_{world_.device};
  DetailImage image_;
  bool image_is_current_ = false;
};

}  // namespace leeward
