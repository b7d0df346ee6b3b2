// The first half of a MUSCL-Hancock step (van Leer, 1984): each cell's surface, depth and velocity
// become linear across it, and go half a step on. With level cells, the bed is a staircase, and a
// river that is shallower than its steps carries a fraction of its true discharge.
#pragma once

#include "kernels/river/cell.h"

namespace leeward::river {

// An item is a cell.
struct MakeProfiles {
  Step step;
  View<const SheetBrick> bricks;
  ReadPlanes bed, state;
  WritePlanes profiles;

  template <class T>
  struct Values {
    T surface, depth, x, y;
  };

  // A bolder limiter lets surfaces cross at a face, which traps water on rough ground.
  template <class T>
  LW_INLINE static T Minmod(const T& a, const T& b) {
    return Max(Min(a, b), T(0.0f)) + Min(Max(a, b), T(0.0f));
  }

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const SheetCells<L> cells(bricks, item);
    cells.template Prefetch<kStatePlanes>(state);
    cells.template Prefetch<kBedPlanes>(bed);
    cells.template Prefetch<kProfilePlanes>(profiles);
    const Values<T> own{T(0.0f), cells.Own(state, kWater), cells.Own(state, kU),
                        cells.Own(state, kV)};
    const Values<T> east = SlopesAlong<0>(cells, own), north = SlopesAlong<1>(cells, own);
    const float half = 0.5f * step.dt_per_cell;
    const T spread = own.x * east.depth + own.y * north.depth + own.depth * (east.x + north.y);
    const T x = own.x - half * (own.x * east.x + own.y * north.x + kGravity * east.surface);
    const T y = own.y - half * (own.x * east.y + own.y * north.y + kGravity * north.surface);
    const T kept =
        KeptByFriction(x, y, own.depth, 0.5f * step.FrictionOn(cells.Own(bed, kManningSquared)));
    cells.Write(profiles, kDepth, Max(own.depth - half * spread, T(0.0f)));
    cells.Write(profiles, kFlowX, x * kept);
    cells.Write(profiles, kFlowY, y * kept);
  }

  // The neighbour's values less the cell's. Nothing differs across a barrier.
  template <int kSide, class L, class T>
  LW_INLINE Values<T> Toward(const SheetCells<L>& cells, const Values<T>& own) const {
    const T zero(0.0f), one(1.0f);
    const T depth = cells.template Beside<kSide>(state, kWater);
    const T sill = cells.Own(bed, kSill + kSide), rise = cells.Own(bed, kRise + kSide);
    const T open = Select(Abs(sill) > zero, zero, Select(depth < zero, zero, one));
    const T wet = Select(depth > T(kFilmM), open, zero);
    const T deeper = depth - own.depth;
    return {Select(sill < zero, rise, open * BeyondRounding(deeper + rise, depth + own.depth)),
            open * deeper, wet * (cells.template Beside<kSide>(state, kU) - own.x),
            wet * (cells.template Beside<kSide>(state, kV) - own.y)};
  }

  template <int kAxis, class L, class T>
  LW_INLINE Values<T> SlopesAlong(const SheetCells<L>& cells, const Values<T>& own) const {
    const Values<T> low = Toward<2 * kAxis>(cells, own), high = Toward<2 * kAxis + 1>(cells, own);
    const auto limit = [&](int slope, const T& behind, const T& ahead) {
      const T limited = Select(own.depth > T(kFilmM), Minmod(-behind, ahead), T(0.0f));
      cells.Write(profiles, SlopePlane(kAxis, slope), limited);
      return limited;
    };
    return {limit(kOfSurface, low.surface, high.surface), limit(kOfDepth, low.depth, high.depth),
            limit(kOfFlowX, low.x, high.x), limit(kOfFlowY, low.y, high.y)};
  }
};

}  // namespace leeward::river
