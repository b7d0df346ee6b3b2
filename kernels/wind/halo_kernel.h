// Packs cells for another rank, and unpacks them. An item is an entry of `cells`.
#pragma once

#include "kernels/wind/cell_access.h"

namespace leeward {

struct PackCells {
  View<const CellIndex> cells;
  View<const float> state;
  View<float> packed;

  template <class L>
  LW_INLINE void Run(int64_t entry) const {
    WriteFlow(AdjacentCells<L>{entry}, packed, ReadFlow<L>(ListedCells<L>(cells, entry), state));
  }
};

struct UnpackCells {
  View<const CellIndex> cells;
  View<const float> packed;
  View<float> state;

  template <class L>
  LW_INLINE void Run(int64_t entry) const {
    WriteFlow(ListedCells<L>(cells, entry), state, ReadFlow<L>(AdjacentCells<L>{entry}, packed));
  }
};

}  // namespace leeward
