// From particles to the grid, with trilinear weights and no atomic sums, so that the result has the
// same bits at any number of threads.
//
// A cell's particles reach the values at most one place away. Each cell sums what its own give, and
// adds that to its neighbours'. Rows three apart never meet, so nine launches cover the grid. Cells
// of one row do meet. With SIMD lanes, one thread therefore takes a whole row. A GPU has a thread
// for each cell, and a plane of sums for each step along x.
#pragma once

#include "kernels/device/runs.h"
#include "kernels/grid/flow_kernels.h"
#include "kernels/grid/interpolate.h"
#include "kernels/particles/access.h"

namespace leeward::liquid {

using enum particles::Plane;
using particles::kParticlesPerCell;

// Each has three planes, for the steps -1, 0 and 1 along x. SIMD lanes use only the middle one.
enum SumPlane { kWeights = 0, kMomenta = 3, kSumPlanes = 6 };

// Calls `visit(i)` for each i under kCount. Unlike a loop, it lets GCC keep arrays in registers.
template <int kCount, class Visit>
LW_INLINE void Unrolled(const Visit& visit) {
  if constexpr (kCount > 0) {
    Unrolled<kCount - 1>(visit);
    visit(kCount - 1);
  }
}

// Every third row each way, from `first`. An item is one of their cells.
struct Rows {
  Vec3i first;
  int length = 0;  // In items: a row is padded to the widest lanes.
  int across = 0, count = 0;

  Rows(const grid::GridLayout& shape, int colour)
      : first{1, 1 + colour % 3, 1 + colour / 3},
        length((shape.cells.x + 15) / 16 * 16),
        across((shape.cells.y - first.y + 3) / 3),
        count(across * ((shape.cells.z - first.z + 3) / 3)) {}
  int64_t items() const { return WholeGroups(int64_t{length} * count); }
};

// Onto the faces across kAxis, or the weights alone onto the centres.
template <int kAxis, bool kAffinely>
struct Scatter {
  static constexpr bool kMoving = kAxis != grid::kCentres;

  grid::GridLayout shape;
  Rows rows;
  particles::Indices starts;
  particles::In particles;
  grid::Out sums;

  template <class T>
  struct Particle {
    Vec3<T> position, slope;
    T speed;
  };
  // What a cell gives to the places around it, in nine rows of three.
  template <class T>
  struct Shares {
    T weights[9][3], momenta[9][3];
  };

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    const int row = static_cast<int>(item) / rows.length;
    Vec3i cell = rows.first + Vec3i{static_cast<int>(item) - row * rows.length,
                                    3 * (row % rows.across), 3 * (row / rows.across)};
    if (row >= rows.count || cell.x > shape.cells.x) return;
    if constexpr (L::kWidth == 1) {
      ScatterCells<L>(cell);
    } else if (cell.x == 1) {
      for (; cell.x <= shape.cells.x; cell.x += L::kWidth) ScatterCells<L>(cell);
    }
  }

  template <class L>
  LW_INLINE void ScatterCells(const Vec3i& cell) const {
    using T = typename L::Float;
    const int lanes = shape.cells.x + 1 - cell.x, index = shape.IndexOf(cell);
    // A launch skips two rows in three, which hides its order from the processor.
    if (const int later = index + 3 * shape.plane; later < shape.end)
      L::Prefetch(reinterpret_cast<const float*>(starts.At(later, 1)));
    const typename L::Int first = Load<L>(starts, index);
    const typename L::Int end = IsBefore<L>(0, lanes) ? Load<L>(starts, index + 1) : first;
    if (!L::Any(first < end)) return;
    const int following = index + 3 * shape.row;
    ForEachRow(following + L::kWidth - 1, [&](int /*row*/, int64_t at) {
      L::Prefetch(sums.At(at + kWeights * shape.floats, 1));
      if (kMoving) L::Prefetch(sums.At(at + kMomenta * shape.floats, 1));
    });

    const Vec3<T> own{CountFrom<L>(cell.x), T(static_cast<float>(cell.y)),
                      T(static_cast<float>(cell.z))};
    Shares<T> shares;
    Unrolled<27>(
        [&](int i) { shares.weights[i / 3][i % 3] = shares.momenta[i / 3][i % 3] = 0.0f; });
    int64_t coming = starts[following];
    // Four at a time, since they cost little more to fetch than one.
    for (typename L::Int next = first; L::Any(next < end); coming += 4 * L::kWidth) {
      const typename L::Index from = L::IndexOf(next < end ? next : AllInts<L>(0));
      T position[3][4], slope[3][4], speed[4];
      LW_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        Fetch<L>(kPosition + axis, from, coming, position[axis]);
        if (kAffinely) Fetch<L>(kAffine + 3 * kAxis + axis, from, coming, slope[axis]);
      }
      if (kMoving) Fetch<L>(kVelocity + kAxis, from, coming, speed);
      LW_UNROLL
      for (int i = 0; i < 4; ++i, next += 1) {
        if (!L::Any(next < end)) break;
        Particle<T> particle{{position[0][i], position[1][i], position[2][i]}};
        if (kAffinely) particle.slope = {slope[0][i], slope[1][i], slope[2][i]};
        if (kMoving) particle.speed = speed[i];
        Take(particle, Select(next < end, T(1.0f), T(0.0f)), own, shares);
      }
    }
    ForEachRow(index, [&](int row, int64_t at) {
      Add<L>(at + kWeights * shape.floats, lanes, shares.weights[row]);
      if (kMoving) Add<L>(at + kMomenta * shape.floats, lanes, shares.momenta[row]);
    });
  }

  // No particle reaches the face before its cell's own.
  LW_INLINE static constexpr bool Reaches(int x, int row) {
    return (kAxis == 0 ? x : kAxis == 1 ? row % 3 : kAxis == 2 ? row / 3 : 1) != 0;
  }

  // Calls `visit(row, at)` for the rows that a cell reaches, with their places in the middle plane.
  template <class Visit>
  LW_INLINE void ForEachRow(int64_t index, const Visit& visit) const {
    Unrolled<9>([&](int row) {
      if (Reaches(1, row))
        visit(row, index + (row % 3 - 1) * shape.row + (row / 3 - 1) * shape.plane + shape.floats);
    });
  }

  // It also asks for as many of the following row's particles, from `coming` on.
  template <class L, class T>
  LW_INLINE void Fetch(int plane, const typename L::Index& from, int64_t coming,
                       T (&values)[4]) const {
    constexpr int kLine = 16;
    GatherFours<L>(particles.values, plane * particles.capacity, from, values);
    if (coming + 4 * L::kWidth > particles.capacity) return;
    LW_UNROLL
    for (int i = 0; i < 4 * L::kWidth; i += kLine)
      L::Prefetch(particles.values.At(plane * particles.capacity + coming + i, 1));
  }

  template <class T>
  LW_INLINE void Take(const Particle<T>& particle, const T& mass, const Vec3<T>& own,
                      Shares<T>& shares) const {
    const Vec3<T> at = grid::Lattice::Of(shape, kAxis).Nearest(particle.position) - own;
    const Vec3<T> hats[3] = {{Max(-at.x, T(0.0f)), Max(-at.y, T(0.0f)), mass * Max(-at.z, T(0.0f))},
                             {1.0f - Abs(at.x), 1.0f - Abs(at.y), mass * (1.0f - Abs(at.z))},
                             {Max(at.x, T(0.0f)), Max(at.y, T(0.0f)), mass * Max(at.z, T(0.0f))}};
    const Vec3<T>& slope = particle.slope;
    const T speed = kAffinely ? particle.speed - Dot(slope, at) : particle.speed;
    Unrolled<27>([&](int i) {
      const int x = i % 3, row = i / 3, y = row % 3, z = row / 3;
      if (!Reaches(x, row)) return;
      const T share = hats[y].y * hats[z].z;
      shares.weights[row][x] = shares.weights[row][x] + share * hats[x].x;
      if (!kMoving) return;
      const T there =
          kAffinely ? speed + (y - 1.0f) * slope.y + (z - 1.0f) * slope.z + (x - 1.0f) * slope.x
                    : speed;
      shares.momenta[row][x] = shares.momenta[row][x] + share * (hats[x].x * there);
    });
  }

  // Lanes join the three steps of a row before they add them.
  template <class L, class T>
  LW_INLINE void Add(int64_t at, int lanes, const T (&steps)[3]) const {
    if constexpr (L::kWidth == 1) {
      if (kAxis != 0) sums[at - shape.floats] += steps[0];
      sums[at] += steps[1];
      sums[at + shape.floats] += steps[2];
    } else {
      const T zero(0.0f);
      T sum = steps[1] + L::template Shift<-1, L::kWidth>(steps[2], zero);
      if (kAxis != 0) {
        sum = sum + L::template Shift<1, L::kWidth>(steps[0], zero);
        sums[at - 1] += L::Lane(steps[0], 0);
      }
      if (lanes >= L::kWidth) {
        Store<L>(sums, at, Load<L>(sums, at) + sum);
        sums[at + L::kWidth] += L::Lane(steps[2], L::kWidth - 1);
      } else {
        // Lanes past the row's ghost would be in another thread's row.
        for (int lane = 0; lane <= lanes; ++lane) sums[at + lane] += L::Lane(sum, lane);
      }
    }
  }
};

template <int kAxis>
using PlainScatter = Scatter<kAxis, false>;
template <int kAxis>
using AffineScatter = Scatter<kAxis, true>;

// Turns the sums into an axis's velocity, or into the centres' share of a full cell, and clears
// them.
struct Collect {
  grid::GridLayout shape;
  int axis = grid::kCentres;
  grid::Out sums, values;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    constexpr int kFirst = L::kWidth == 1 ? 0 : 1, kLast = 2 - kFirst;
    const auto at = [&](int plane, int x) { return (plane + x) * shape.floats + item + 1 - x; };
    const auto sum = [&](int plane) {
      T total = Load<L>(sums, at(plane, kFirst));
      for (int x = kFirst + 1; x <= kLast; ++x) total = total + Load<L>(sums, at(plane, x));
      return total;
    };
    const T weight = sum(kWeights);
    T value = weight * (1.0f / kParticlesPerCell);
    if (L::Any(weight > T(0.0f))) {
      if (axis != grid::kCentres) value = sum(kMomenta) / Max(weight, T(1e-20f));
      for (int x = kFirst; x <= kLast; ++x) {
        Store<L>(sums, at(kWeights, x), T(0.0f));
        if (axis != grid::kCentres) Store<L>(sums, at(kMomenta, x), T(0.0f));
      }
    }
    Store<L>(values, item + axis % grid::kCentres * shape.floats, value);
  }
};

// The share that a cell would collect if liquid filled all the room around it.
struct MeasureRoom {
  grid::GridLayout shape;
  grid::In distances;
  grid::Out room;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const Vec3<T> place = shape.PlaceOf<L>(item);
    const T held = shape.Holds(place);
    const T distance =
        0.5f * (Load<L>(distances, item) + Load<L>(distances, item + 1 + shape.row + shape.plane));
    const auto near = Abs(distance) + 9.0f * (1.0f - held) < T(2.0f);
    T sum(0.0f);
    // At the points, half a cell apart, where particles are seeded.
    for (int point = 0; point < 64 && L::Any(near); ++point) {
      const Vec3i step{point % 4, point / 4 % 4, point / 16}, half = step + Vec3i{1, 1, 1};
      const int64_t node = item + shape.IndexOf(half / 2 - Vec3i{1, 1, 1}) - shape.begin;
      grid::Corners<T> corners;
      corners.share = Broadcast<T>(
          {0.25f + half.x % 2 * 0.5f, 0.25f + half.y % 2 * 0.5f, 0.25f + half.z % 2 * 0.5f});
      LW_UNROLL
      for (int i = 0; i < 8; ++i)
        corners.at[i] =
            Load<L>(distances, node + i % 2 + i / 2 % 2 * shape.row + i / 4 * shape.plane);
      sum = sum + Weight(step.x, place.x, shape.cells.x) * Weight(step.y, place.y, shape.cells.y) *
                      Weight(step.z, place.z, shape.cells.z) *
                      Clamp(0.5f + 2.0f * corners.Value(), T(0.0f), T(1.0f));
    }
    Store<L>(room, item, Select(near, sum, Select(distance > T(0.0f), held, T(0.0f))));
  }

  // What would fall outside the grid stays in its last cell.
  template <class T>
  LW_INLINE static T Weight(int step, const T& at, int cells) {
    const auto edge = step < 2 ? at < T(1.5f) : at > T(cells - 0.5f);
    return step % 3 == 0 ? Select(edge, T(0.0f), T(0.125f)) : Select(edge, T(0.5f), T(0.375f));
  }
};

// The fill is what a cell has collected, over its room. One with little room leans on the cells
// that it opens onto, so that liquid meets a solid with no gap.
struct FindFill {
  grid::GridLayout shape;
  grid::In collected, room, open;
  grid::Out fill;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const T held = shape.Holds(shape.PlaceOf<L>(item));
    T have = Load<L>(collected, item), space = Load<L>(room, item);
    const T lean = held * Max(0.6f - space, T(0.0f));
    if (L::Any(lean > T(0.0f))) {
      LW_UNROLL
      for (int side = 0; side < 6; ++side) {
        const int step = shape.Stride(side / 2);
        const T weight =
            lean * (0.01f + Load<L>(open, item + side / 2 * shape.floats + side % 2 * step));
        have = have + weight * Load<L>(collected, item + (side % 2 == 0 ? -step : step));
        space = space + weight * Load<L>(room, item + (side % 2 == 0 ? -step : step));
      }
    }
    // A surface never lies so near a wet cell's centre that its gap would be clamped.
    T share = have / Max(space, T(1e-3f));
    share = Select(Abs(share - 0.5f) < T(2e-3f), T(0.5f), share);
    Store<L>(fill, item, Select(held > T(0.0f), share, T(grid::kGhostFill)));
  }
};

}  // namespace leeward::liquid
