// The air's load on doors: bodies that rest in an opening of the solids. The air at a shut one is
// still, so it has no drag, and bears the difference of the pressures on its two faces.
#pragma once

#include "server/assets/terrain.h"
#include "server/layers/tick.h"

namespace leeward {

// A piece of a door that has air on both sides. World axes.
struct DoorPatch {
  Vec3d middle_m, normal;
  double area_m2 = 0, half_thickness_m = 0;
  std::array<Vec3d, 2> gauges_m{};  // Where the air is read, behind it and along its normal.
};

class DoorLoads {
 public:
  using Loads = absl::flat_hash_map<uint64_t, Wrench>;  // By the bodies' ids.

  // The terrain must outlive it.
  explicit DoorLoads(const Terrain& terrain) : terrain_(&terrain) {}
  // It differs from the last only within the boxes.
  void SetTerrain(const Terrain& terrain, std::span<const Bounds> boxes);

  // It asks nothing of the wind unless there is a door.
  Loads Find(const Scene& scene, const Fields& fields, double time_s);

 private:
  // A body at rest. It has no patches unless it is a door.
  struct Resting {
    std::shared_ptr<const BodyBuild> build;
    Pose pose;
    std::vector<DoorPatch> patches;
  };

  void Survey(const Scene& scene, const Fields& fields, double time_s);

  const Terrain* terrain_;
  std::map<uint64_t, Resting> resting_;
};

}  // namespace leeward
