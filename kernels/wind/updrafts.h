// Air that rises or turns in a region for as long as the world runs.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/graph/airspace.h"
#include "kernels/wind/emitter.h"

namespace leeward {

struct Thermals {
  int count = 0;
  float radius_m = 150;
  float updraft_mps = 3;
  float height_m = 1000;
  double lifetime_s = 600;
  // The ambient wind that carries them, over that at 10 m: along it, and to its left.
  Vec2d carried{1, 0};
};

struct Updraft {
  Bounds box;
  float updraft_mps = 0;
  float swirl_mps = 0;
  Thermals thermals;
  uint64_t seed = 0;

  // Adds its emitters at a moment. `drift_m` is how far the wind at 10 m has travelled by then.
  // They depend on nothing else, so they need no state.
  void AddEmitters(double time_s, const Vec3d& drift_m, const HeightField& ground,
                   std::vector<Emitter>& emitters) const;
};

}  // namespace leeward
