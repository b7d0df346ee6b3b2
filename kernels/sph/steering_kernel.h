// The stages of a divergence-free step. Two are loops, so the device decides which one is due, and
// the launches of the others do nothing.
#pragma once

#include "kernels/sph/force_kernels.h"

namespace leeward::sph {

enum Stage : int32_t { kDivergence, kForces, kDensity, kMove, kStages };

struct Progress {
  int64_t stage = kDivergence;
  // Of each stage: how often it has run, and the totals of the last time.
  int32_t runs[kStages] = {};
  Totals totals[kStages];
};

// One item. It follows a stage's launches, and goes on to the next stage once that is done.
struct EndStage {
  Stage stage = kDivergence;
  double enough = 0;  // Of the excess that a loop's launches leave.
  int most_iterations = 0;
  View<const Totals> totals;
  View<Progress> progress;
  View<int32_t> skips;  // For each stage.

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    if (item != 0 || progress[0].stage != stage) return;
    Progress& now = progress[0];
    now.totals[stage] = totals[0];
    const bool loops = stage == kDivergence || stage == kDensity;
    const double excess = Sweep<double>::Of(totals[0]).excess;
    if (++now.runs[stage] < most_iterations && loops && excess > enough) return;
    skips[stage] = 1;
    if (++now.stage < kStages) skips[now.stage] = 0;
  }
};

}  // namespace leeward::sph
