// The wave equation on a height field: ∂²h/∂t² = ∇·(c² ∇h), with damping, by the leapfrog rule. A
// face's c² is the lesser of its cells', so a shore, where it is 0, reflects.
#pragma once

#include "kernels/graph/sheet_access.h"
#include "kernels/water/gravity.h"

namespace leeward::ripples {

enum StatePlane { kHeight, kRate, kStatePlanes };

// An item is a cell. Its tally is |h|, or infinity if its state is unsound.
struct StepWaves {
  float dt_s = 0;
  float dt_per_area = 0;  // dt / cell²
  float viscosity_s = 0;  // The stress is of h + viscosity ∂h/∂t, which damps short waves most.
  float kept = 0;
  float most_square = 0;  // Of the speed. The planes have g times the depth.
  View<const SheetBrick> bricks;
  ReadPlanes speeds_squared, state;
  WritePlanes next;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const SheetCells<L> cells(bricks, item);
    const T height = cells.Own(state, kHeight), rate = cells.Own(state, kRate);
    const T square = Min(cells.Own(speeds_squared, 0), T(most_square)),
            own = height + viscosity_s * rate;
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

// Carries the waves along with a river, by the Lax-Wendroff rule. Its diffusion is by the whole
// speed, which stands in for the cross term. An item is a cell.
struct DriftWaves {
  static constexpr float kMostCourant = 0.7f;

  float dt_per_cell = 0;
  View<const SheetBrick> bricks;
  ReadPlanes speeds_squared, currents, state;
  WritePlanes next;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const SheetCells<L> cells(bricks, item);
    const T east = cells.Own(currents, 0) * dt_per_cell,
            north = cells.Own(currents, 1) * dt_per_cell;
    const T whole = Abs(east) + Abs(north),
            half = 0.5f * Min(kMostCourant / Max(whole, T(1e-6f)), T(1.0f));
    const T spread = 2.0f * half * whole;
    LW_UNROLL
    for (int plane = 0; plane < kStatePlanes; ++plane) {
      const T own = cells.Own(state, plane);
      const T change = Along<kWest>(cells, plane, own, half * east, spread) +
                       Along<kSouth>(cells, plane, own, half * north, spread);
      cells.Write(next, plane, own + change);
    }
  }

  // A bank mirrors the water beside it.
  template <int kBehind, class L, class T>
  LW_INLINE T Along(const SheetCells<L>& cells, int plane, const T& own, const T& half_courant,
                    const T& spread) const {
    const T behind = Select(cells.template Beside<kBehind>(speeds_squared, 0) > T(0.0f),
                            cells.template Beside<kBehind>(state, plane), own);
    const T ahead = Select(cells.template Beside<kBehind + 1>(speeds_squared, 0) > T(0.0f),
                           cells.template Beside<kBehind + 1>(state, plane), own);
    return half_courant * (behind - ahead) +
           Abs(half_courant) * spread * (behind + ahead - 2.0f * own);
  }
};

// A hull or a splash, as one brick sees it. Its shape is a bell about a segment.
struct PlacedRise {
  float x = 0, y = 0;  // In cells, from the brick's first.
  float per_cell = 0;  // The rest are in its radii.
  float half_x = 0, half_y = 0, per_half_squared = 0;
  float step_x = 0, step_y = 0;  // How far a hull has gone through the water.
  float reach_rows = 0;
  float height_m = 0;
  bool splash = false;
};

struct RaisedBrick {
  int32_t first = 0, end = 0;  // Of its rises.
};

// An item is a cell of one of `bricks`.
struct RaiseSurface {
  // No wave is higher than this, whatever is thrown at it.
  static constexpr float kHighestM = 20;
  // Nor is one pushed past this share of the depth, at which waves break.
  static constexpr float kBreaking = 0.6f;

  View<const SheetBrick> bricks;
  View<const RaisedBrick> lists;
  View<const PlacedRise> rises;
  ReadPlanes speeds_squared;
  WritePlanes state;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const SheetCells<L> cells(bricks, item);
    const int cell = static_cast<int>(item % kSheetCells), row = cell / kSheetSide;
    const T column = L::Generate([](int lane) { return static_cast<float>(lane); }) +
                     static_cast<float>(cell % kSheetSide);
    T sum(0.0f);
    const RaisedBrick list = lists[item / kSheetCells];
    for (int i = list.first; i < list.end; ++i) {
      const PlacedRise& rise = rises[i];
      if (Abs(row - rise.y) > rise.reach_rows) continue;
      const T x = (column - rise.x) * rise.per_cell, y((row - rise.y) * rise.per_cell);
      const T here = Squared(rise, x, y);
      // A splash is a crater, and a rim that holds its water. What a hull displaces rises at its
      // bow, and falls in at its stern.
      sum = sum + rise.height_m *
                      (rise.splash
                           ? (here - 1.0f) * Bell(here)
                           : Bell(here) - Bell(Squared(rise, x + rise.step_x, y + rise.step_y)));
    }
    const T before = cells.Own(state, kHeight), square = cells.Own(speeds_squared, 0);
    const T most = Min(Max((kBreaking / kGravity) * square, Abs(before)), T(kHighestM));
    cells.Write(state, kHeight,
                Select(square > T(0.0f), Clamp(before + sum, -most, most), T(0.0f)));
  }

  // Of the distance from its segment.
  template <class T>
  LW_INLINE static T Squared(const PlacedRise& rise, const T& x, const T& y) {
    const T along =
        Clamp((x * rise.half_x + y * rise.half_y) * rise.per_half_squared, T(-1.0f), T(1.0f));
    const T dx = x - along * rise.half_x, dy = y - along * rise.half_y;
    return dx * dx + dy * dy;
  }
  // e^-x within 0.0003, as the 32nd power of a series.
  template <class T>
  LW_INLINE static T Bell(const T& x) {
    const T part = Min(x, T(24.0f)) * (1.0f / 32);
    T power = 1.0f - part * (1.0f - 0.5f * part);
    LW_UNROLL
    for (int i = 0; i < 5; ++i) power = power * power;
    return power;
  }
};

}  // namespace leeward::ripples
