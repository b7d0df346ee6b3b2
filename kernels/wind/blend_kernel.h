// Weighted sums of cells: what tiles, samples, rims and finer copies are all made of.
#pragma once

#include "kernels/graph/blend_plan.h"
#include "kernels/wind/cell_access.h"

namespace leeward {

// What a blend reads of one level.
struct BlendSource {
  FlowPlanes<const float> state;
  View<const int32_t> runs;  // As SlotOf takes them. If empty, a cell's slot is its number.
  Charts charts;
};

// An item is a sample of a BlendPlan, and the views are of one level's table. The sums are in world
// axes. Density is summed as its excess over 1, so that a sample with no taps is still air.
struct BlendCells {
  View<const int32_t> first_row;
  View<const CellIndex> sources;
  View<const float> weights;
  BlendSource from;
  bool adds;  // To what another level has written.
  float density_scale;
  View<float> out;

  template <class L>
  LW_INLINE void Run(int64_t sample) const {
    using T = typename L::Float;
    const int first = first_row[sample / kItemGroup], end = first_row[sample / kItemGroup + 1];
    if (adds && first == end) return;
    FlowOf<L> sum{.density = T(1.0f)};
    if (adds) sum = ReadFlow<L>(AdjacentCells<L>{sample}, out);
    for (int row = first; row < end; ++row) {
      const int64_t tap = int64_t{row} * kItemGroup + sample % kItemGroup;
      const ListedCells<L> cells(sources, tap, from.runs);
      FlowOf<L> flow =
          from.charts.ToWorld<L>(cells, cells.ShareACell() ? ReadFlow<L>(cells.first(), from.state)
                                                           : ReadFlow<L>(cells, from.state));
      const T weight = Load<L>(weights, GroupOffset(tap, kTapFields, kTapWeight));
      sum.velocity +=
          flow.velocity * Load<L>(weights, GroupOffset(tap, kTapFields, kTapVelocityWeight));
      sum.twist += flow.twist * weight;
      sum.intensity.AddScaled(flow.intensity, weight);
      sum.density = sum.density + (flow.density - 1.0f) * (weight * density_scale);
    }
    // A padding tap turns -0 into 0. This does so too, or the bits would depend on the group.
    sum = FlowOf<L>::FromChannels([&](int channel) { return sum[channel] + T(0.0f); });
    WriteFlow(AdjacentCells<L>{sample}, out, sum);
  }
};

}  // namespace leeward
