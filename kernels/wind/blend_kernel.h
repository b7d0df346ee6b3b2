// Weighted sums of cells: what tiles, samples, ghosts and finer copies are all made of.
#pragma once

#include "kernels/graph/blend_plan.h"
#include "kernels/wind/cell_access.h"

namespace leeward {

// An item is a sample of a BlendPlan, and the views are of one level's table. The sums are in world
// axes. Density is summed as its excess over 1, so that a sample with no taps is still air.
struct BlendCells {
  View<const int32_t> first_row;
  View<const CellIndex> sources;
  View<const float> weights;
  Charts charts;
  View<const float> state;
  bool adds;  // To what another level has written.
  float density_scale;
  View<const CellIndex> targets;  // The cell of `out` for each sample. If empty, its own number.
  View<float> out;

  template <class L>
  LW_INLINE void Run(int64_t sample) const {
    using T = typename L::Float;
    const int first = first_row[sample / kItemGroup], end = first_row[sample / kItemGroup + 1];
    if (adds && first == end) return;
    FlowOf<L> sum{.density = T(1.0f)};
    const auto with_targets = [&](const auto& use) {
      targets.empty() ? use(AdjacentCells<L>{sample}) : use(ListedCells<L>(targets, sample));
    };
    if (adds) with_targets([&](const auto& cells) { sum = ReadFlow<L>(cells, out); });
    for (int row = first; row < end; ++row) {
      const int64_t tap = int64_t{row} * kItemGroup + sample % kItemGroup;
      const ListedCells<L> cells(sources, tap);
      FlowOf<L> flow = charts.ToWorld<L>(cells, cells.ReadFlow(state));
      const T weight = Load<L>(weights, GroupOffset(tap, kTapFields, kTapWeight));
      sum.velocity +=
          flow.velocity * Load<L>(weights, GroupOffset(tap, kTapFields, kTapVelocityWeight));
      sum.twist += flow.twist * weight;
      sum.intensity.AddScaled(flow.intensity, weight);
      sum.density = sum.density + (flow.density - 1.0f) * (weight * density_scale);
    }
    // A padding tap turns -0 into 0. This does so too, or the bits would depend on the group.
    sum = FlowOf<L>::FromChannels([&](int channel) { return sum[channel] + T(0.0f); });
    with_targets([&](const auto& cells) { WriteFlow(cells, out, sum); });
  }
};

}  // namespace leeward
