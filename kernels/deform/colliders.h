// The moving shapes that bodies meet in one tick.
#pragma once

#include <vector>

#include "kernels/grid/emitter.h"

namespace leeward::deform {

class Colliders {
 public:
  Colliders() = default;
  // They are as given at `at_s`, and are traced from there, back to `from_s` or on to `until_s`.
  // One that has teleported is traced back no further than `jump_s`, when it arrived.
  struct Times {
    double at_s = 0, from_s = 0, until_s = 0, jump_s = 0;
  };
  Colliders(std::vector<VolumeEmitter> all, const Times& times);

  // Adds those that may touch the bounds in a step, in their order, as they are at its start and
  // from that origin.
  void AddNear(const Bounds& bounds, double time_s, double dt_s, const Vec3d& origin_m,
               std::vector<CellEmitter>& found) const;

 private:
  VolumeEmitter At(size_t index, double time_s) const;

  std::vector<VolumeEmitter> all_;
  Times times_;
  BoundsTree tree_;
};

}  // namespace leeward::deform
