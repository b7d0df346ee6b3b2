// Linear water waves, with their dispersion. The pressure head h obeys Laplace's equation in the
// water, and ∂²h/∂t² = -g ∂h/∂z at the surface, where it is the height. Four layers of growing
// thickness T, joined by conductances K, stand for the depth:
//
//   m_j ∂²h_j/∂t² = ∇·(T_j ∇h_j) + K_j (h_(j-1) - h_j) + K_(j+1) (h_(j+1) - h_j)
//
// The surface's m is 1 / g. The others' is T / c², for a slow speed of sound c, in place of 0: so a
// step is explicit, and reads only the cells beside it. The bed cuts the layers off, and a face is
// as thick as the thinner of its cells, so shores and steps reflect.
#pragma once

#include "kernels/graph/sheet_access.h"
#include "kernels/water/gravity.h"

namespace leeward::ripples {

// Lengths are in cells. T and K are fitted by least squares to ω² = g k, for waves of 4.5 to 80
// cells: their lengths are within 0.2% of it, and their group speeds within 1.4%.
struct WaterLayer {
  float top, thickness;
  // To the layer above. One that the bed cuts has this, times up to `tie` times its share.
  float conductance, tie;
};
inline constexpr int kLayers = 4;
LW_INLINE constexpr WaterLayer LayerAt(int layer) {
  return layer == 0   ? WaterLayer{0, 0.3945f, 0, 0}
         : layer == 1 ? WaterLayer{0.3945f, 2.1079f, 0.8789f, 2}
         : layer == 2 ? WaterLayer{2.5024f, 7.4716f, 0.2752f, 12}
                      : WaterLayer{9.974f, 42.958f, 0.0857f, 100};
}
// c² over g times a cell, and the longest stable step over the root of a cell over g.
inline constexpr float kSoundSquared = 68.9f;
inline constexpr double kLongestStep = 0.0784;

// The surface's two planes are followed by the head and its rate in each layer under it.
enum StatePlane { kHeight, kRate, kSurfacePlanes, kStatePlanes = kSurfacePlanes * kLayers };

// By the leapfrog rule. An item is a cell. Its tally is |h|, or infinity if its state is unsound.
struct StepWaves {
  float dt_s = 0;
  float pull = 0;       // dt g / cell
  float viscosity = 0;  // dt ν / cell², at the surface. It damps short waves most.
  float kept = 0;
  float sound_kept = 0;  // Of the rates under the surface, which hold nearly all of the sound.
  float cells_per_square = 0, most_cells = 0;  // Of the depth. The planes have g times it.
  View<const SheetBrick> bricks;
  ReadPlanes speeds_squared, covers, state;
  WritePlanes next;

  template <class T>
  struct Cross {
    T own, west, east, south, north;
  };

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const SheetCells<L> cells(bricks, item);
    cells.template Prefetch<kStatePlanes>(state);
    cells.template Prefetch<kStatePlanes>(next);
    cells.template Prefetch<1>(speeds_squared);
    cells.template Prefetch<1>(covers);
    const Cross<T> depth = Map(Read(cells, speeds_squared, 0), [&](const T& square) {
      return Min(square * cells_per_square, T(most_cells));
    });
    T down(0.0f);
    StepUnder<3>(cells, depth, T(1.0f), down);
    StepUnder<2>(cells, depth, T(1.0f), down);
    const Cross<T> cover = Read(cells, covers, 0);
    StepUnder<1>(cells, depth, 1.0f - cover.own, down);

    const Cross<T> wet = Shares<0>(depth);
    const Cross<T> open{wet.own * (1.0f - cover.own), wet.west * (1.0f - cover.west),
                        wet.east * (1.0f - cover.east), wet.south * (1.0f - cover.south),
                        wet.north * (1.0f - cover.north)};
    const Cross<T> heights = Read(cells, state, kHeight), rates = Read(cells, state, kRate);
    const T change = pull * (LayerAt(0).thickness * Inflow(open, heights) + down) +
                     viscosity * Inflow(open, rates);
    const T height = Advance(cells, 0, wet.own, heights.own, rates.own + change);
    const T infinity(__builtin_huge_valf());
    return {Select(Abs(height) < infinity, Abs(height), infinity)};
  }

  // `down` is what the layer under it pulls on it, and becomes what it pulls on the one above.
  template <int kLayer, class L, class T>
  LW_INLINE void StepUnder(const SheetCells<L>& cells, const Cross<T>& depth, const T& open,
                           T& down) const {
    constexpr WaterLayer kOwn = LayerAt(kLayer);
    constexpr int kHead = kSurfacePlanes * kLayer;
    const Cross<T> share = Shares<kLayer>(depth), heads = Read(cells, state, kHead);
    // A thinner layer's middle is nearer to the one above.
    const T tie = kOwn.conductance * open * Min(kOwn.tie * share.own, 1.6f - 0.6f * share.own);
    const T up = tie * (heads.own - cells.Own(state, kHead - kSurfacePlanes));
    const T change = (pull * kSoundSquared) *
                     (Inflow(share, heads) + (down - up) * (1 / kOwn.thickness)) /
                     Max(share.own, T(1e-6f));
    Advance(cells, kHead, share.own, heads.own,
            (cells.Own(state, kHead + kRate) + change) * sound_kept);
    down = up;
  }

  template <class L, class T>
  LW_INLINE T Advance(const SheetCells<L>& cells, int plane, const T& share, const T& head,
                      const T& rate) const {
    const T left = Select(share > T(0.0f), T(kept), T(0.0f));
    const T next_head = (head + dt_s * rate) * left;
    cells.Write(next, plane, next_head);
    cells.Write(next, plane + kRate, rate * left);
    return next_head;
  }

  // Of the layer's thickness, that lies over the bed.
  template <int kLayer, class T>
  LW_INLINE static Cross<T> Shares(const Cross<T>& depth) {
    return Map(depth, [](const T& cells) {
      constexpr WaterLayer kOwn = LayerAt(kLayer);
      return Clamp((cells - kOwn.top) * (1 / kOwn.thickness), T(0.0f), T(1.0f));
    });
  }
  template <class T>
  LW_INLINE static T Inflow(const Cross<T>& share, const Cross<T>& at) {
    return Min(share.own, share.west) * (at.west - at.own) +
           Min(share.own, share.east) * (at.east - at.own) +
           Min(share.own, share.south) * (at.south - at.own) +
           Min(share.own, share.north) * (at.north - at.own);
  }
  template <class L>
  LW_INLINE static auto Read(const SheetCells<L>& cells, const ReadPlanes& from, int plane) {
    return Cross<typename L::Float>{
        cells.Own(from, plane), cells.template Beside<kWest>(from, plane),
        cells.template Beside<kEast>(from, plane), cells.template Beside<kSouth>(from, plane),
        cells.template Beside<kNorth>(from, plane)};
  }
  template <class T, class Change>
  LW_INLINE static Cross<T> Map(const Cross<T>& at, const Change& change) {
    return {change(at.own), change(at.west), change(at.east), change(at.south), change(at.north)};
  }
};

// Carries the surface along with a river, by the Lax-Wendroff rule. The layers under it are light,
// and follow. Waves would draw energy from a current that crosses a change of depth, or that
// shears, and grow without end. There they are damped at that rate, as broken water damps them. An
// item is a cell.
struct DriftWaves {
  static constexpr float kMostCourant = 0.7f, kShearDamping = 0.1f;

  float dt_per_cell = 0;
  View<const SheetBrick> bricks;
  ReadPlanes speeds_squared, currents, state;
  WritePlanes next;

  // Cells in a step, and the sum of their sizes, which stands in for the diffusion's cross term.
  template <class T>
  struct Courant {
    T along[2], whole;
  };
  template <class T>
  struct Sums {
    T height, rate, per_kept;
  };

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const SheetCells<L> cells(bricks, item);
    cells.template Prefetch<kStatePlanes>(state);
    cells.template Prefetch<kStatePlanes>(next);
    const Courant<T> own = CourantOf(cells.Own(currents, 0), cells.Own(currents, 1));
    Sums<T> sums{cells.Own(state, kHeight), cells.Own(state, kRate), T(1.0f)};
    Cross<kWest>(cells, own, sums), Cross<kEast>(cells, own, sums);
    Cross<kSouth>(cells, own, sums), Cross<kNorth>(cells, own, sums);
    const T kept = 1.0f / sums.per_kept;
    cells.Write(next, kHeight, sums.height * kept);
    cells.Write(next, kRate, sums.rate * kept);
    LW_UNROLL
    for (int plane = kSurfacePlanes; plane < kStatePlanes; ++plane)
      cells.Write(next, plane, cells.Own(state, plane) * kept);
  }

  template <class T>
  LW_INLINE Courant<T> CourantOf(const T& east_mps, const T& north_mps) const {
    const T sum_mps = Abs(east_mps) + Abs(north_mps);
    const T per_mps = Min(kMostCourant / Max(sum_mps, T(1e-6f)), T(dt_per_cell));
    return {{east_mps * per_mps, north_mps * per_mps}, sum_mps * per_mps};
  }

  // A bank mirrors the water beside it.
  template <int kSide, class L, class T>
  LW_INLINE void Cross(const SheetCells<L>& cells, const Courant<T>& own, Sums<T>& sums) const {
    const auto beside = [&](const ReadPlanes& from, int plane) {
      return cells.template Beside<kSide>(from, plane);
    };
    const T here = cells.Own(speeds_squared, 0), there = beside(speeds_squared, 0);
    const T open = Select(Min(here, there) > T(0.0f), T(1.0f), T(0.0f));
    const T out = (kSide % 2 == 0 ? -1.0f : 1.0f) * own.along[kSide / 2];
    const T share = 0.5f * open * (Abs(out) * own.whole - out);
    sums.height = sums.height + share * (beside(state, kHeight) - cells.Own(state, kHeight));
    sums.rate = sums.rate + share * (beside(state, kRate) - cells.Own(state, kRate));
    const Courant<T> other = CourantOf(beside(currents, 0), beside(currents, 1));
    sums.per_kept = sums.per_kept + Abs(out * (there - here)) / Max(there + here, T(1e-6f)) +
                    kShearDamping * open *
                        (Abs(other.along[0] - own.along[0]) + Abs(other.along[1] - own.along[1]));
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
  float lid = 0;  // The depth of water, in cells, whose inertia a hull adds to the surface.
  bool splash = false;
};

struct RaisedBrick {
  int32_t first = 0, end = 0;  // Of its rises.
};

// An item is a cell of one of `bricks`. Under a hull the surface can hardly move, so it reflects
// short waves, and long ones pass beneath and lift it.
struct RaiseSurface {
  // No wave is higher than this, whatever is thrown at it.
  static constexpr float kHighestM = 20;
  // Nor is one pushed past this share of the depth, at which waves break.
  static constexpr float kBreaking = 0.6f;

  View<const SheetBrick> bricks;
  View<const RaisedBrick> lists;
  View<const PlacedRise> rises;
  ReadPlanes speeds_squared;
  WritePlanes state, covers;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const SheetCells<L> cells(bricks, item);
    const int cell = static_cast<int>(item % kSheetCells), row = cell / kSheetSide;
    const T column = L::Generate([](int lane) { return static_cast<float>(lane); }) +
                     static_cast<float>(cell % kSheetSide);
    T sum(0.0f), lid(0.0f);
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
      // A soft edge would absorb the waves.
      lid = Max(lid, Select(here > T(1.0f), T(0.0f), T(rise.lid)));
    }
    cells.Write(covers, 0, 1.0f - 1.0f / (1.0f + LayerAt(1).conductance * lid));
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
