// Keeps the 4D volume across a change of level, by refluxing (Berger and Colella, "Local adaptive
// mesh refinement for shock hydrodynamics", 1989).
//
// Each side of a seam merges with its own ghosts, so each gains or loses what no cell loses or
// gains. Both amounts are noted. The coarse cells then give back their own, and make up the fine
// cells'.
#pragma once

#include "kernels/graph/nested_graph.h"
#include "kernels/wind/cell_access.h"
#include "kernels/wind/merge.h"

namespace leeward {

// An item is a SeamFace. Adds to `entered` what a step's merge brings its cell from its ghost.
struct CrossSeam {
  float dt_per_cell;
  float signal_mps;
  View<const SeamFace> faces;
  View<const float> state;
  View<float> entered;

  template <class L>
  LW_INLINE void Run(int64_t entry) const {
    using T = typename L::Float;
    const SeamFace* const face = faces.At(entry, L::kWidth);
    const auto density = [&](CellIndex SeamFace::* cell) {
      return L::Generate(
          [&](int lane) { return state[PlaneOffset(face[lane].*cell, kFlowChannels, kDensity)]; });
    };
    const T inward_sum = L::Generate([&](int lane) {
      const SeamFace& at = face[lane];
      const float sum = state[PlaneOffset(at.cell, kFlowChannels, kVelocity + at.face / 2)] +
                        state[PlaneOffset(at.ghost, kFlowChannels, kVelocity + at.face / 2)];
      return sum * static_cast<float>(1 - at.face % 2 * 2);
    });
    const T own = density(&SeamFace::cell), other = density(&SeamFace::ghost);
    const T crossing = dt_per_cell * L::Generate([&](int lane) { return face[lane].area; }) *
                       SpeedThrough(inward_sum, other, own, signal_mps);
    Store<L>(entered, entry,
             Load<L>(entered, entry) + crossing * Select(crossing > T(0.0f), other, own));
  }
};

// A coarse cell on a seam, and its faces on either side.
struct SeamAccount {
  CellIndex cell = kNoCell;
  float per_volume = 0;
  int32_t first_fine = 0, end_fine = 0;
  int32_t first_coarse = 0, end_coarse = 0;
};

// An item is a SeamAccount. Takes what has entered from its cell, and clears that.
struct SettleSeam {
  View<const SeamAccount> accounts;
  View<const CellIndex> cells;
  View<float> entered_fine;
  View<float> entered_coarse;
  View<float> state;

  template <class L>
  LW_INLINE void Run(int64_t entry) const {
    const auto take = [](const View<float>& entered, int first, int end) {
      float sum = 0;
      for (int face = first; face < end; ++face) {
        sum += entered[face];
        entered[face] = 0;
      }
      return sum;
    };
    const auto owed = L::Generate([&](int lane) {
      const SeamAccount& at = accounts[entry + lane];
      // A fine cell is an eighth of a coarse one.
      return at.per_volume * (take(entered_fine, at.first_fine, at.end_fine) / 8 +
                              take(entered_coarse, at.first_coarse, at.end_coarse));
    });
    const ListedCells<L> listed(cells, entry);
    listed.Write(state, kFlowChannels, kDensity,
                 listed.Read(state, kFlowChannels, kDensity) - owed);
  }
};

}  // namespace leeward
