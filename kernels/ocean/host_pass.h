// One cascade's synthesis on the host. Evolving, both transforms and the foam work on one strip of
// lanes at a time, which stays in the cache; strips of the spectrum that hold no wave are skipped.
#pragma once

#include "kernels/device/kernel.h"
#include "kernels/ocean/evolve.h"

namespace leeward::ocean {

inline constexpr int kWidestLanes = 16;

struct HostPass {
  FftView fft;
  int side = 0;  // Of `waves`.
  int pairs = 0;
  Evolution evolution;
  Foaming foaming;
  const float* waves = nullptr;
  // Scratch, aligned for any lanes. With N the resolution: 7 N kWidestLanes floats,
  // 2 N kWidestLanes, and 2 N `side` for each pair.
  float *evolved = nullptr, *line = nullptr, *halfway = nullptr;
  float* fields = nullptr;
};

template <Backend kBackend>
void RunHostPass(const HostPass& pass);

}  // namespace leeward::ocean
