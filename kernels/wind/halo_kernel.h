// Copies some planes of listed cells to and from one array, for another rank or the host. An item
// is an entry of `cells`. With all planes, the array is laid out as a sample's is.
#pragma once

#include "kernels/wind/cell_access.h"

namespace leeward {

struct PackCells {
  View<const Slot> cells;
  PlaneSet planes;
  FlowPlanes<const float> state;
  View<float> packed;

  template <class L>
  LW_INLINE void Run(int64_t entry) const {
    const ListedCells<L> from(cells, entry);
    int next = 0;
    LW_UNROLL
    for (int channel = 0; channel < kFlowChannels; ++channel) {
      if (!HasChannel(planes, channel)) continue;
      AdjacentCells<L>{entry}.Write(packed, CountChannels(planes), next++,
                                    ReadChannel(from, state, channel));
    }
  }
};

struct UnpackCells {
  View<const Slot> cells;
  PlaneSet planes;
  View<const float> packed;
  FlowPlanes<float> state;

  template <class L>
  LW_INLINE void Run(int64_t entry) const {
    const ListedCells<L> to(cells, entry);
    int next = 0;
    LW_UNROLL
    for (int channel = 0; channel < kFlowChannels; ++channel) {
      if (!HasChannel(planes, channel)) continue;
      WriteChannel(to, state, channel,
                   AdjacentCells<L>{entry}.Read(packed, CountChannels(planes), next++));
    }
  }
};

}  // namespace leeward
