// Winds that never rest, for the codec. Both are 96 x 64 x 16 cells.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kernels/wind/field.h"
#include "kernels/wind/solver.h"

namespace leeward::testing {

struct WindScene {
  WindSite site;
  std::function<Ambient(double time_s)> ambient;
  std::function<Emitter(double time_s)> emitter;
};

// Cells of 2 m on flat ground, with four buildings, a wind that swings by a third within seconds,
// and a 12 m/s downwash that circles the centre.
WindScene GustyTown();
// Cells of 4 m, with a steep ridge and a tower that sheds, a slanting wind of 12 m/s that sways by
// a fifth, and a wandering dust devil. Nothing of the codec was tuned on it.
WindScene WindyCrag();

class StreamedWind {
 public:
  static constexpr double kFrameS = 0.1;

  // Runs the 25 s of warm-up, which takes some seconds.
  explicit StreamedWind(WindScene scene = GustyTown());

  // Advances by one frame, and returns the tiles that have air, always in the same order.
  const std::vector<FlowTile>& NextFrame();
  // Whether a cell of one of those tiles is air, and not solid.
  bool IsAir(int tile, int cell) const;

 private:
  void AdvanceTo(double time_s);

  WindScene scene_;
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
