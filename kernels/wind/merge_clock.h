// When a level merges. Sound sets its steps, and the air crosses only a tenth of a cell in a pair
// of them, so the merge waits until the air has gone far enough to matter.
#pragma once

#include "kernels/wind/weather.h"

namespace leeward {

// A merge takes two density steps. Checkpoints store these numbers.
enum class Merging { kNothing, kGusts, kSwirls };

struct MergeClock {
  // The pair of steps that is about to begin.
  struct Pair {
    float length_s;
    float stable_s;    // The longest that it could be.
    float crossing_s;  // The time in which the fastest air crosses a cell.
  };

  // For its density step. One that was begun and not finished merges the same again.
  void Begin(const Pair& pair, const Ambient& ambient);
  void Finish(const Ambient& ambient, float pair_s);

  Merging merging = Merging::kGusts;  // In the step under way, or else the next if that is known.
  float hold_s = 0;                   // How long the gusts' merge expects its force to be held.
  float used = 0;                     // The share of that, once the pair under way is over.
  float since_gusts_s = 0, since_swirls_s = 0;  // Before that pair.
  // The weather whose gusts the cells have.
  Vec3f mean_mps;
  float gustiness = 0;
};

}  // namespace leeward
