// A fluid whose velocity lies on a MAC grid.
#pragma once

#include <algorithm>

#include "kernels/grid/fluid.h"
#include "kernels/grid/mac_grid.h"

namespace leeward {

class GridFluid : public Fluid {
 public:
  MacGrid& grid() { return grid_; }
  const MacGrid& grid() const { return grid_; }

  void Surround(const Surroundings& surroundings) override { grid_.Surround(surroundings); }
  FluidWork work() const final {
    const int64_t cells = grid_.params().box.count();
    return {memo_.steps, memo_.steps * cells, grid_.iterations, grid_.unconverged, cells};
  }
  const std::vector<CellEmitter>& colliders() const final { return grid_.colliders(); }

 protected:
  GridFluid(Device& device, const GridParams& params, const StaticScene& scene)
      : grid_(device, params, scene) {}

  double CflStep(std::span<const CellEmitter> bodies, double acceleration,
                 double least_speed = 0) const {
    return grid_.CflStep(std::max({memo_.speed, double{grid_.rim_speed()}, least_speed}), bodies,
                         acceleration);
  }

  MacGrid grid_;
};

}  // namespace leeward
