// From particles to the grid, with trilinear weights and no atomic sums, so that the result has the
// same bits at any number of threads.
//
// A cell's particles reach the values at most one place away. Each cell sums what its own give, and
// adds that to its neighbours'. Rows three apart never meet, so nine launches cover the grid. Cells
// of one row do meet, so each step along x has its own plane of sums.
#pragma once

#include "kernels/grid/flow_kernels.h"
#include "kernels/grid/interpolate.h"
#include "kernels/particles/access.h"

namespace leeward::liquid {

using enum particles::Plane;
using particles::kParticlesPerCell;

// Each has three planes, for the steps -1, 0 and 1 along x.
enum SumPlane { kWeights = 0, kMomenta = 3, kSumPlanes = 6 };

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

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const int row = static_cast<int>(item) / rows.length;
    const Vec3i cell = rows.first + Vec3i{static_cast<int>(item) - row * rows.length,
                                          3 * (row % rows.across), 3 * (row / rows.across)};
    const int lanes = shape.cells.x + 1 - cell.x, index = shape.IndexOf(cell);
    if (row >= rows.count || lanes <= 0) return;
    const typename L::Int first = Load<L>(starts, index);
    const typename L::Int end = IsBefore<L>(0, lanes) ? Load<L>(starts, index + 1) : first;
    if (!L::Any(first < end)) return;

    const Vec3<T> own{CountFrom<L>(cell.x), T(static_cast<float>(cell.y)),
                      T(static_cast<float>(cell.z))};
    T weights[27] = {}, momenta[27] = {};
    // Two at a time, since a pair costs no more to fetch than one.
    for (typename L::Int next = first; L::Any(next < end); next += 2) {
      const typename L::Index pair = L::IndexOf(next < end ? next : AllInts<L>(0));
      Particle<T> a, b;
      const auto fetch = [&](int plane, T& one, T& two) {
        GatherPairs<L>(particles.values, plane * particles.capacity, pair, one, two);
      };
      LW_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        fetch(kPosition + axis, a.position[axis], b.position[axis]);
        if (kAffinely) fetch(kAffine + 3 * kAxis + axis, a.slope[axis], b.slope[axis]);
      }
      if (kMoving) fetch(kVelocity + kAxis, a.speed, b.speed);
      Take(a, Select(next < end, T(1.0f), T(0.0f)), own, weights, momenta);
      Take(b, Select(next + 1 < end, T(1.0f), T(0.0f)), own, weights, momenta);
    }
    LW_UNROLL
    for (int z = 0; z < 3; ++z) {
      LW_UNROLL
      for (int i = 0; i < 9; ++i) {
        if (!Reaches(i % 3, i / 3, z)) continue;
        const int64_t at =
            index + (i / 3 - 1) * shape.row + (z - 1) * shape.plane + i % 3 * shape.floats;
        Add<L>(at + kWeights * shape.floats, lanes, weights[9 * z + i]);
        if (kMoving) Add<L>(at + kMomenta * shape.floats, lanes, momenta[9 * z + i]);
      }
    }
  }

  // No particle reaches the face before its cell's own.
  LW_INLINE static constexpr bool Reaches(int x, int y, int z) {
    return (kAxis == 0 ? x : kAxis == 1 ? y : kAxis == 2 ? z : 1) != 0;
  }

  template <class T>
  struct Particle {
    Vec3<T> position, slope;
    T speed{};
  };

  template <class T>
  LW_INLINE void Take(const Particle<T>& particle, const T& mass, const Vec3<T>& own,
                      T (&weights)[27], T (&momenta)[27]) const {
    const Vec3<T> at = grid::Lattice::Of(shape, kAxis).Nearest(particle.position) - own;
    const Vec3<T> hats[3] = {{Max(-at.x, T(0.0f)), Max(-at.y, T(0.0f)), mass * Max(-at.z, T(0.0f))},
                             {1.0f - Abs(at.x), 1.0f - Abs(at.y), mass * (1.0f - Abs(at.z))},
                             {Max(at.x, T(0.0f)), Max(at.y, T(0.0f)), mass * Max(at.z, T(0.0f))}};
    const Vec3<T>& slope = particle.slope;
    const T speed = kAffinely ? particle.speed - Dot(slope, at) : particle.speed;
    LW_UNROLL
    for (int row = 0; row < 9; ++row) {
      const int y = row % 3, z = row / 3;
      const T share = hats[y].y * hats[z].z;
      const T middle = kAffinely ? speed + (y - 1.0f) * slope.y + (z - 1.0f) * slope.z : speed;
      LW_UNROLL
      for (int x = 0; x < 3; ++x) {
        if (!Reaches(x, y, z)) continue;
        const T weight = share * hats[x].x;
        weights[3 * row + x] = weights[3 * row + x] + weight;
        if (kMoving)
          momenta[3 * row + x] =
              momenta[3 * row + x] + weight * (kAffinely ? middle + (x - 1.0f) * slope.x : middle);
      }
    }
  }

  // Lanes past the row's end would be another item's.
  template <class L>
  LW_INLINE void Add(int64_t at, int lanes, const typename L::Float& value) const {
    if (lanes >= L::kWidth) return Store<L>(sums, at, Load<L>(sums, at) + value);
    for (int lane = 0; lane < lanes; ++lane) sums[at + lane] += L::Lane(value, lane);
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
    const auto at = [&](int plane, int x) { return (plane + x) * shape.floats + item + 1 - x; };
    const auto sum = [&](int plane) {
      return Load<L>(sums, at(plane, 0)) + Load<L>(sums, at(plane, 1)) +
             Load<L>(sums, at(plane, 2));
    };
    const T weight = sum(kWeights);
    T value = weight * (1.0f / kParticlesPerCell);
    if (L::Any(weight > T(0.0f))) {
      if (axis != grid::kCentres) value = sum(kMomenta) / Max(weight, T(1e-20f));
      for (int plane = 0; plane < (axis != grid::kCentres ? kSumPlanes : kMomenta); ++plane)
        Store<L>(sums, at(plane - plane % 3, plane % 3), T(0.0f));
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
