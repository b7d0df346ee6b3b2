// A body's solids as pieces that do not overlap, each small against the waves.
#pragma once

#include <span>

#include "kernels/bodies/model.h"

namespace leeward {

inline constexpr int kMostProbes = 96;

// In the body's axes.
struct Probe {
  Vec3f centre_m;
  Vec3f edges_m[3];  // Of the box that has its spread.
  float volume_m3 = 0;
  Vec3f drag_m2;  // Its share of its part's drag coefficients times areas.
  int part = 0;
};

// Where parts overlap, the first has the volume. It takes about a tenth of a millisecond, so keep
// the result while the solids stay the same.
std::vector<Probe> MakeProbes(std::span<const SolidPart> solids);

}  // namespace leeward
