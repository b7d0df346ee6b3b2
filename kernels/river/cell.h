// What a river's cell holds, and the arithmetic of one cell alone. Its density is the depth D.
#pragma once

#include "kernels/graph/sheet_access.h"
#include "kernels/math/flow.h"
#include "kernels/water/gravity.h"

namespace leeward::river {

// The flow is level, so the rest of a Flow's channels are 0, and are not stored. kCarry is the
// depth that rounding has left out of kWater so far.
enum StatePlane {
  kU,
  kV,
  kSwirl,
  kEddies,
  kEddiesXY,
  kEddiesZonal,
  kEddiesSquares,
  kWater,
  kCarry,
  kStatePlanes
};

template <class T, class Read>
LW_INLINE Flow<T> FlowFromPlanes(const Read& read) {
  const T zero(0.0f);
  return {{read(kU), read(kV), zero},
          {zero, zero, read(kSwirl)},
          {{read(kEddies), zero, zero, zero, read(kEddiesXY), zero, read(kEddiesZonal), zero,
            read(kEddiesSquares)}},
          read(kWater)};
}

// Calls `use(plane, value)`.
template <class T, class Use>
LW_INLINE void ForEachPlane(const Flow<T>& flow, const Use& use) {
  use(kU, flow.velocity.x), use(kV, flow.velocity.y), use(kSwirl, flow.twist.z);
  use(kEddies, flow.intensity.c[0]), use(kEddiesXY, flow.intensity.c[4]);
  use(kEddiesZonal, flow.intensity.c[6]), use(kEddiesSquares, flow.intensity.c[8]);
  use(kWater, flow.density);
}

// The bed. A cell never knows its height, which a float could not hold finely enough.
enum BedPlane {
  kRise = 0,                    // For each side: the neighbour's bed, less the cell's.
  kSill = kRise + int{kSides},  // For each side: a barrier's height over the higher bed, or a code.
  kHeld = kSill + int{kSides},  // Over 0: the sea holds the cell at this depth, and its rise. Under
                                // 0: it is no cell.
  kManningSquared,              // Of its land cover. Under 0: the river's own.
  kBedPlanes
};
inline constexpr float kWall = 1e9f;
// Open edges. Past the first the bed goes on falling. Past the second it is level or rises, so the
// water leaves only while its own surface falls that way, by at most the cell's rise.
inline constexpr float kFallingEdge = -1, kLevelEdge = -2;
// This, less its crest's height over the bed: a weir, past which the bed is level and dry.
inline constexpr float kWeirEdge = -3;

// The cell half a step on, and then the limited slopes along x and y, a cell wide.
enum ProfilePlane { kDepth, kFlowX, kFlowY, kSlopes, kProfilePlanes = kSlopes + 8 };
enum Slope { kOfSurface, kOfDepth, kOfFlowX, kOfFlowY, kSlopesAnAxis };
LW_INLINE constexpr int SlopePlane(int axis, int slope) {
  return kSlopes + axis * kSlopesAnAxis + slope;
}

// Thinner water stands still.
inline constexpr float kFilmM = 1e-6f;
inline constexpr float kFastestMps = 60;

struct Step {
  float dt_per_cell = 0;  // k = dt / h
  float friction = 0;     // dt g n², for Manning's n
  float gust_kept = 0;
  float twist_relax = 0;
  float half_angle_per_curl = 0;
  float sea_rise_m = 0;
  float dt_gravity = 0;

  template <class T>
  LW_INLINE T FrictionOn(const T& manning_squared) const {
    return Select(manning_squared < T(0.0f), T(friction), dt_gravity * manning_squared);
  }
};

// A sea that has fallen under its cells' bed is a film there, which takes all that comes.
template <class T>
LW_INLINE T DepthOfSea(const T& held_m, float rise_m) {
  return Max(held_m + rise_m, T(kFilmM));
}

// Within 0.1% from 1 cm to 100 m: one step of Halley's method from x^(5/16).
template <class T>
LW_INLINE T CubeRoot(const T& x) {
  const T fourth = Sqrt(Sqrt(x));
  const T guess = fourth * Sqrt(Sqrt(fourth));
  const T cube = guess * guess * guess;
  return guess * (cube + 2.0f * x) / (2.0f * cube + x);
}

// The share of its speed that Manning's friction leaves: the root of u = u₀ - f u² / D^(4/3). Being
// implicit, it cannot reverse a film, and a steady flow does not depend on the step.
template <class T>
LW_INLINE T KeptByFriction(const T& x_mps, const T& y_mps, const T& depth, const T& friction) {
  const T floored = Max(depth, T(kFilmM));
  const T rate = friction * Sqrt(x_mps * x_mps + y_mps * y_mps) / (floored * CubeRoot(floored));
  return Select(depth > T(kFilmM), 2.0f / (1.0f + Sqrt(1.0f + 4.0f * rate)), T(0.0f));
}

// A difference in level, or 0 if it is only the rounding of depths of this sum. So a lake is
// exactly still, where it would otherwise tremble.
template <class T>
LW_INLINE T BeyondRounding(const T& difference, const T& depths) {
  return Select(Abs(difference) > 2e-7f * depths, difference, T(0.0f));
}

// Adds to a sum, and what rounding leaves out of that to `error` (Knuth's two-sum).
template <class T>
LW_INLINE void AddExactly(const T& term, T& sum, T& error) {
  const T before = sum;
  sum = before + term;
  const T taken = sum - before;
  error = error + ((before - (sum - taken)) + (term - taken));
}

// With no rounding, or a deep lake would round a drizzle away, and the ledger drift. Returns the
// little depth that it had to make up, so as to leave none that is negative.
template <class T>
LW_INLINE T AddDepth(const T& change, T& depth, T& carry) {
  AddExactly(change, depth, carry);
  const T owed = carry;
  carry = T(0.0f);
  AddExactly(owed, depth, carry);
  const T made = Max(-depth, T(0.0f));
  depth = Max(depth, T(0.0f));
  return made;
}

// How fast a wave crosses the cell, or infinity if its state is unsound.
template <class T>
LW_INLINE T SignalSpeed(const T& x_mps, const T& y_mps, const T& depth) {
  const T infinity(__builtin_huge_valf());
  return Select(Abs(x_mps) + Abs(y_mps) + depth < infinity,
                Max(Abs(x_mps), Abs(y_mps)) + Sqrt(kGravity * depth), infinity);
}

}  // namespace leeward::river
