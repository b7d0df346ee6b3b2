// The gusty town: 96 x 64 x 16 cells of 2 m on flat ground, with four buildings, a wind that swings
// by a third within seconds, and a 12 m/s downwash that circles the centre.
#pragma once

#include <memory>
#include <vector>

#include "kernels/wind/field.h"
#include "kernels/wind/solver.h"

namespace leeward::testing {

class GustyTown {
 public:
  static constexpr double kFrameS = 0.1;

  // Runs the 25 s of warm-up, which takes some seconds.
  GustyTown();

  // Advances by one frame, and returns the 191 tiles that have air, always in the same order.
  const std::vector<FlowTile>& NextFrame();
  // Whether a cell of one of those tiles is air, and not inside a building.
  bool IsAir(int tile, int cell) const;

 private:
  void AdvanceTo(double time_s);

  std::unique_ptr<Device> device_;
  std::unique_ptr<WindSolver> solver_;
  std::unique_ptr<CellFinder> finder_;
  std::unique_ptr<WindField> field_;
  std::vector<Vec3i> places_;
  std::vector<WindField::Capture> captures_;
  std::vector<FlowTile> tiles_;
  double time_s_ = 0;
};

}  // namespace leeward::testing
