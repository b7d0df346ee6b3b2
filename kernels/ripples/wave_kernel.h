// The wave equation on a height field: ∂²h/∂t² = ∇·(c² ∇h), with damping, by the leapfrog rule. A
// face's c² is the lesser of its cells', so a shore, where it is 0, reflects.
#pragma once

#include "kernels/graph/sheet_access.h"

namespace leeward::ripples {

enum StatePlane { kHeight, kRate, kStatePlanes };

// An item is a cell. Its tally is |h|, or infinity if its state is unsound.
struct StepWaves {
  float dt_s = 0;
  float dt_per_area = 0;  // dt / cell²
  float viscosity_s = 0;  // The stress is of h + viscosity ∂h/∂t, which damps short waves most.
  float kept = 0;
  View<const SheetBrick> bricks;
  ReadPlanes speeds_squared, state;
  WritePlanes next;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const SheetCells<L> cells(bricks, item);
    const T height = cells.Own(state, kHeight), rate = cells.Own(state, kRate);
    const T square = cells.Own(speeds_squared, 0), own = height + viscosity_s * rate;
    const T pull = Pull<kWest>(cells, square, own) + Pull<kEast>(cells, square, own) +
                   Pull<kSouth>(cells, square, own) + Pull<kNorth>(cells, square, own);
    const T share = Select(square > T(0.0f), T(kept), T(0.0f));
    const T next_rate = (rate + dt_per_area * pull) * share;
    const T next_height = height * share + dt_s * next_rate;
    cells.Write(next, kHeight, next_height);
    cells.Write(next, kRate, next_rate);
    const T infinity(__builtin_huge_valf());
    return {Select(Abs(next_height) < infinity, Abs(next_height), infinity)};
  }

  template <int kSide, class L, class T>
  LW_INLINE T Pull(const SheetCells<L>& cells, const T& square, const T& own) const {
    return Min(square, cells.template Beside<kSide>(speeds_squared, 0)) *
           (cells.template Beside<kSide>(state, kHeight) +
            viscosity_s * cells.template Beside<kSide>(state, kRate) - own);
  }
};

// An item is a cell of one of `bricks`. `rises` has a plane for each of those in turn, and then the
// same of the still water's depths.
struct RaiseSurface {
  // No wave is higher than this, whatever is thrown at it.
  static constexpr float kHighestM = 20;
  // Nor is one pushed past this share of the depth, at which waves break.
  static constexpr float kBreaking = 0.6f;

  View<const SheetBrick> bricks;
  View<const float> rises;
  ReadPlanes speeds_squared;
  WritePlanes state;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const SheetCells<L> cells(bricks, item);
    const T before = cells.Own(state, kHeight);
    const T most =
        Min(Max(kBreaking * Load<L>(rises, rises.size() / 2 + item), Abs(before)), T(kHighestM));
    const T height = Clamp(before + Load<L>(rises, item), -most, most);
    cells.Write(state, kHeight, Select(cells.Own(speeds_squared, 0) > T(0.0f), height, T(0.0f)));
  }
};

}  // namespace leeward::ripples
