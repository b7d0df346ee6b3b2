// The layers that another one feels. They must outlive its use.
#pragma once

#include "kernels/mesh/wet_cloth.h"
#include "server/assets/terrain.h"
#include "server/layers/layer.h"

namespace leeward {

struct Neighbours {
  Layer* wind = nullptr;
  std::vector<Layer*> water;  // In the order in which they sample.
  // Null unless the world has both volumes and deformables. Layers step from the last to the first,
  // so liquid meets the cloth as it has just moved, and the cloth bears its liquid loads in the
  // next tick.
  std::shared_ptr<std::vector<WetCloth>> cloths;

  struct Wind {
    Vec3f mean_mps, gusty_mps;
  };
  // At a world time. A point outside the wind counts as the nearest one inside, and with no wind
  // the air is still.
  absl::StatusOr<std::vector<Wind>> WindAt(std::span<const Vec3d> points_m, const Terrain& terrain,
                                           double time_s) const;
  absl::StatusOr<v1::SampleResponse> WaterAt(std::span<const Vec3d> points_m, double time_s) const;
};

}  // namespace leeward
