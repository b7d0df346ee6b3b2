// What liquid and gas do alike to a velocity on faces: pushes, diffusion and the projection.
//
// `fill` is the share of each cell that the fluid has, and kGhostFill outside the grid. A cell is
// wet over a half. Pressure is in cells² a second, so that a face's velocity falls by its
// difference.
#pragma once

#include "kernels/grid/wall_kernels.h"

namespace leeward::grid {

inline constexpr float kGhostFill = -1;
// The velocity of a face that the projection has not set.
inline constexpr float kUnknown = 1e30f;

// One over the distance between the two pressures that act on a face, or 0 if neither cell is wet.
// By the ghost-fluid method (Gibou and others, 2002), a dry cell's pressure of 0 lies where the
// fill passes a half. Outside the grid it lies on the face.
template <class T>
LW_INLINE T PerGap(const T& a, const T& b) {
  const T wet = Min(Max(a, b), T(1.0f)), dry = Min(a, b);
  const T to_surface = Max((wet - 0.5f) / Max(wet - dry, T(1e-6f)), T(1e-3f));
  const T gap =
      Select(dry > T(0.5f), T(1.0f), Select(dry < T(kGhostFill / 2), T(0.5f), to_surface));
  return Select(wet > T(0.5f), 1.0f / gap, T(0.0f));
}

// The matrix, and as the right-hand side, what flows into each cell.
struct PosePressure {
  GridLayout shape;
  float give = 0;  // A leak in every cell.
  In fill, open, wall, velocity;
  In expansion;  // May be empty.
  Out links, leak, inflow;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const T own = Load<L>(fill, item), zero(0.0f);
    const auto wet = own > T(0.5f);
    const bool any = L::Any(wet);
    T leaks(give), gain = expansion.empty() ? zero : Load<L>(expansion, item);
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      T link = zero;
      LW_UNROLL
      for (int high = 0; high < 2; ++high) {
        if (!any) continue;
        const int64_t face = item + axis * shape.floats + high * shape.Stride(axis);
        const T other = Load<L>(fill, item + (2 * high - 1) * shape.Stride(axis));
        const T share = Load<L>(open, face);
        const T crossing = share * Load<L>(velocity, face) + (1.0f - share) * Load<L>(wall, face);
        gain = high == 0 ? gain + crossing : gain - crossing;
        leaks = leaks + Select(other > T(0.5f), zero, share * PerGap(own, other));
        if (high == 0) link = Select(Min(own, other) > T(0.5f), share, zero);
      }
      Store<L>(links, item + axis * shape.floats, link);
    }
    Store<L>(leak, item, Select(wet, leaks, zero));
    Store<L>(inflow, item, Select(wet, gain, zero));
  }
};

// Other faces get the wall's velocity, or kUnknown. Its peak is the fastest face that it sets.
struct SubtractGradient {
  GridLayout shape;
  bool unknown_elsewhere = false;
  float fastest = 0;
  In fill, open, wall, pressure;
  Out velocity;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    T peak(0.0f);
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int64_t face = item + axis * shape.floats, before = item - shape.Stride(axis);
      const T own = Load<L>(fill, item), other = Load<L>(fill, before);
      T next = unknown_elsewhere ? T(kUnknown) : Load<L>(wall, face);
      if (L::Any(Max(own, other) > T(0.5f))) {
        const T per_gap = PerGap(own, other);
        const auto set = per_gap * Load<L>(open, face) > T(0.0f);
        const T value = Load<L>(velocity, face) -
                        per_gap * (Load<L>(pressure, item) - Load<L>(pressure, before));
        peak = Max(peak, Select(set, Size(value), T(0.0f)));
        next = Select(set, Clamp(value, T(-fastest), T(fastest)), next);
      }
      Store<L>(velocity, face, next);
    }
    return {peak};
  }
};

// Adds a change to every face, and impulses to those inside them. A source sets the velocity
// instead.
struct Push {
  GridLayout shape;
  Vec3f change;
  View<const CellEmitter> bodies;
  In velocity;
  Out pushed;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      T value = Load<L>(velocity, item + axis * shape.floats) + change[axis];
      for (int i = 0; i < bodies.size(); ++i) {
        const CellEmitter& body = bodies[i];
        const Vec3<T> offset = shape.PlaceOf<L>(item) + Broadcast<T>(OffsetOf(axis) - body.centre);
        const T inside = Clamp(0.5f - body.Distance(offset), T(0.0f), T(1.0f));
        const T replaced = body.kind == VolumeEmitterKind::kImpulse ? T(0.0f) : value;
        value = value + inside * (body.VelocityAt(offset)[axis] - replaced);
      }
      Store<L>(pushed, item + axis * shape.floats, value);
    }
  }
};

// For diffusion: 1 where a value is an unknown, -1 where a wall holds it, and 0 where it is free.
struct SortOutDiffusion {
  GridLayout shape;
  int axis = kCentres;
  Sides free_sides = 0;
  In fill, open, distances;
  Out kinds;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const Vec3<T> place = shape.PlaceOf<L>(item);
    T kind(0.0f);
    if (axis == kCentres) {
      kind = Select(CentreDistance<L>(shape, distances, item) > T(0.0f), shape.Holds(place), kind);
    } else {
      const auto wet = Max(Load<L>(fill, item), Load<L>(fill, item - shape.Stride(axis))) > T(0.5f);
      kind = Select(Load<L>(open, item + axis * shape.floats) > T(0.0f),
                    Select(wet, shape.Holds(place), kind), T(-1.0f));
    }
    LW_UNROLL
    for (int a = 0; a < 3; ++a) {
      if (HasSide(free_sides, a, 0)) kind = Select(place[a] < T(0.5f), T(0.0f), kind);
      if (HasSide(free_sides, a, 1))
        kind = Select(place[a] > T(shape.cells[a] + 0.5f), T(0.0f), kind);
    }
    Store<L>(kinds, item, kind);
  }
};

// Backward Euler for a plane's change d: (inertia − ∇²) d = ∇² values, where the inertia is a
// cell's area over ν dt. A wall beside a face is half a cell from it, and one ahead of it a whole
// cell.
struct PoseDiffusion {
  GridLayout shape;
  int axis = kCentres, plane = 0;
  float inertia = 0;
  In kinds, open, wall, values;
  Out links, leak, right_side;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const int64_t at = item + plane * shape.floats;
    const T unknown = Max(Load<L>(kinds, item), T(0.0f)), own = Load<L>(values, at);
    T leaks(inertia), gain(0.0f);
    LW_UNROLL
    for (int a = 0; a < 3; ++a) {
      LW_UNROLL
      for (int high = 0; high < 2; ++high) {
        const int step = (2 * high - 1) * shape.Stride(a);
        const T kind = Load<L>(kinds, item + step);
        T link = unknown * Max(kind, T(0.0f));
        if (axis == kCentres) link = link * Load<L>(open, item + a * shape.floats + high * step);
        const T held = Max(-kind, T(0.0f)) * (a == axis ? 1.0f : 2.0f);
        gain = gain + link * (Load<L>(values, at + step) - own) +
               held * (Load<L>(wall, at + step) - own);
        leaks = leaks + held;
        if (high == 0) Store<L>(links, item + a * shape.floats, link);
      }
    }
    Store<L>(leak, item, unknown * leaks);
    Store<L>(right_side, item, unknown * gain);
  }
};

struct AddToPlane {
  GridLayout shape;
  int plane = 0;
  In change;
  Out values;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    const int64_t at = item + plane * shape.floats;
    Store<L>(values, at, Load<L>(values, at) + Load<L>(change, item));
  }
};

}  // namespace leeward::grid
