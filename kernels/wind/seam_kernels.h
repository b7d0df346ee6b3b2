// Joins two levels. Each sees the other as ghosts, and refluxing keeps the 4D volume (Berger and
// Colella, "Local adaptive mesh refinement for shock hydrodynamics", 1989).
//
// Each side of a seam steps with its own ghosts, so each gains or loses what no cell loses or
// gains. Both amounts are noted. The coarse cells then give back their own, and make up the fine
// cells'.
#pragma once

#include "kernels/graph/blend_plan.h"
#include "kernels/wind/sound.h"

namespace leeward {

// Where each lane's slot lies in a plane of that many channels.
template <class L>
LW_INLINE typename L::Index OffsetsOf(const typename L::Int& slots, int channels) {
  return L::IndexOf((slots & ~(kRunCells - 1)) * channels + (slots & (kRunCells - 1)));
}

// An item is a ghost, which takes the sum of its taps in one plane. The table is a BlendPlan's.
template <int kChannels>
struct FillGhosts {
  View<const int32_t> first_row;
  View<const Slot> sources;
  View<const float> weights;
  TapField field;
  View<const Slot> ghosts;
  View<const float> from;
  View<float> to;

  template <class L>
  LW_INLINE void Run(int64_t ghost) const {
    using T = typename L::Float;
    // Density is summed as its excess over 1, so that calm air stays exactly calm.
    constexpr float kRest = kChannels == 1 ? 1 : 0;
    T sums[kChannels]{};
    for (int row = first_row[ghost / kItemGroup]; row < first_row[ghost / kItemGroup + 1]; ++row) {
      const int64_t tap = int64_t{row} * kItemGroup + ghost % kItemGroup;
      const auto offsets = OffsetsOf<L>(Load<L>(sources, tap), kChannels);
      const T weight = Load<L>(weights, GroupOffset(tap, kTapFields, field));
      LW_UNROLL
      for (int i = 0; i < kChannels; ++i)
        sums[i] = sums[i] + (Gather<L>(from, i * kRunCells, offsets) - kRest) * weight;
    }
    const ListedCells<L> cells(ghosts, ghost);
    // Adding also turns -0 into 0, which would otherwise depend on the group's padding.
    LW_UNROLL
    for (int i = 0; i < kChannels; ++i) cells.Write(to, kChannels, i, sums[i] + kRest);
  }
};

// Of the faces between cells and ghosts, as arrays in the order of their accounts.
struct SeamFaces {
  View<const Slot> cells, ghosts;
  // The face of the cell, plus kBoundaryFace if it is on the open boundary.
  View<const int32_t> sides;
  View<const float> areas;

  static constexpr int kBoundaryFace = 8;
};

// An item is a face. Adds to `entered` what a density step brings its cell from its ghost.
struct CrossSeam {
  Pace pace;
  SeamFaces faces;
  View<const float> densities, velocities;
  View<float> entered;

  template <class L>
  LW_INLINE void Run(int64_t face) const {
    using T = typename L::Float;
    const auto cells = Load<L>(faces.cells, face), ghosts = Load<L>(faces.ghosts, face);
    const auto sides = Load<L>(faces.sides, face);
    const auto along = [&](const typename L::Int& slots) {
      return Gather<L>(velocities, 0,
                       L::IndexOf((slots & ~(kRunCells - 1)) * 3 + (slots & (kRunCells - 1)) +
                                  (sides >> 1 & 3) * kRunCells));
    };
    const T inward_sum = (along(cells) + along(ghosts)) * L::ToFloat(1 - (sides & 1) * 2);
    const T beta_c = Select(sides >= SeamFaces::kBoundaryFace, T(pace.signal_mps),
                            T(kMassDamping * pace.signal_mps));
    const T mass = Load<L>(faces.areas, face) *
                   MassFlux(inward_sum, Gather<L>(densities, 0, L::IndexOf(ghosts)),
                            Gather<L>(densities, 0, L::IndexOf(cells)), beta_c);
    Store<L>(entered, face, Load<L>(entered, face) + pace.pair_per_cell * mass);
  }
};

// A coarse cell on a seam, and its faces on either side.
struct SeamAccount {
  Slot cell = kNoCell;
  float per_volume = 0;
  int32_t first_fine = 0, end_fine = 0;
  int32_t first_coarse = 0, end_coarse = 0;
};

// An item is a SeamAccount, after the coarse level's density step. Takes what has entered from its
// cell, so that both levels' velocity steps feel the same pressure. The fine level has covered only
// half of the coarse pair by then, so half of the coarse amount waits among the fine faces'.
struct SettleSeam {
  View<const SeamAccount> accounts;
  View<float> entered_fine;
  View<float> entered_coarse;
  View<float> densities;

  template <class L>
  LW_INLINE void Run(int64_t entry) const {
    constexpr float kFineCells = 8;  // In a coarse one.
    const auto take = [](const View<float>& entered, int first, int end) {
      float sum = 0;
      for (int face = first; face < end; ++face) {
        sum += entered[face];
        entered[face] = 0;
      }
      return sum;
    };
    for (int lane = 0; lane < L::kWidth; ++lane) {
      const SeamAccount& at = accounts[entry + lane];
      if (at.cell == kNoCell) continue;
      const float fine = take(entered_fine, at.first_fine, at.end_fine) / kFineCells;
      float coarse = take(entered_coarse, at.first_coarse, at.end_coarse);
      if (at.first_fine < at.end_fine) entered_fine[at.first_fine] = (coarse /= 2) * kFineCells;
      densities[at.cell] -= at.per_volume * (fine + coarse);
    }
  }
};

}  // namespace leeward
