// A fluid whose velocity lies on a MAC grid.
#pragma once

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

  double CflStep(std::span<const CellEmitter> bodies, double acceleration) const {
    return grid_.CflStep(Max<double>(memo_.speed, grid_.rim_speed()), bodies, acceleration);
  }

  MacGrid grid_;
};

}  // namespace leeward
