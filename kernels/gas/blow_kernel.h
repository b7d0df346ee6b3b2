// The wind's emitters, at the gas's own cells and by the wind's own laws.
#pragma once

#include "kernels/grid/interpolate.h"
#include "kernels/grid/wall_kernels.h"
#include "kernels/wind/emitter_kernel.h"

namespace leeward::gas {

struct Blower {
  PlacedEmitter emitter;
  Vec3f position;
};

// The wind makes and destroys air by changing its density. A gas has none to change, so it gets the
// `expansion` that its projection is to leave in each cell, in cells³ a second.
struct Blow {
  static constexpr int kMostLooks = 24;

  grid::GridLayout shape;
  float cell_m = 1;
  ApplyEmitters laws;  // With none of its views.
  View<const Blower> blowers;
  grid::In shelters;  // The static scene's distances, or empty if it has no solids here.
  grid::In distances, velocity;
  grid::Out blown, expansion;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const Vec3<T> place = shape.PlaceOf<L>(item),
                  centre = place + Broadcast<T>(grid::OffsetOf(grid::kCentres));
    Vec3<T> change;
    T made(0.0f), destroyed(0.0f);
    for (int i = 0; i < blowers.size(); ++i) {
      const PlacedEmitter& emitter = blowers[i].emitter;
      const Vec3<T> from = place - Broadcast<T>(blowers[i].position);
      const Vec3<T> inside{emitter.Inside(from + Broadcast<T>(grid::OffsetOf(0))),
                           emitter.Inside(from + Broadcast<T>(grid::OffsetOf(1))),
                           emitter.Inside(from + Broadcast<T>(grid::OffsetOf(2)))};
      if (!L::Any(inside.x + inside.y + inside.z > T(0.0f))) continue;
      const T strength = emitter.strength * Seen<L>(centre, blowers[i].position);
      const Vec3<T> earlier = change;
      LW_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        Flow<T> flow{};
        flow.density = T(1.0f);
        const Vec3<T> before =
            (grid::VectorAt<L>(shape, velocity, axis, item) + earlier) * T(cell_m);
        flow.velocity = before;
        laws.Apply(emitter, from + Broadcast<T>(grid::OffsetOf(axis)), inside[axis] * strength,
                   T(1.0f), flow);
        change[axis] = change[axis] + (flow.velocity[axis] - before[axis]) * (1 / cell_m);
      }
      // Those in one place do not add up, so a crowd of them costs no shorter a step than one.
      const T rate = strength * emitter.Inside(centre - Broadcast<T>(blowers[i].position)) *
                     (Discharge(emitter) / cell_m);
      made = Max(made, rate);
      destroyed = Max(destroyed, -rate);
    }
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int64_t face = item + axis * shape.floats;
      Store<L>(blown, face, Load<L>(velocity, face) + change[axis]);
    }
    const auto in_air = grid::CentreDistance<L>(shape, distances, item) > T(0.0f);
    Store<L>(expansion, item, Select(in_air, made - destroyed, T(0.0f)));
  }

  // The air that it makes in a cell that it covers, as a speed through one of the cell's faces.
  LW_INLINE static float Discharge(const PlacedEmitter& emitter) {
    const float outward = emitter.kind == EmitterKind::kRadial  ? 1
                          : emitter.kind == EmitterKind::kDrain ? -1
                                                                : 0;
    return outward * emitter.speed_mps * emitter.surface_per_volume;
  }

  // 0 where a static solid stands in the way, and otherwise 1. The last cell of the way does not
  // count, since an emitter may be mounted on a wall.
  template <class L, class T>
  LW_INLINE T Seen(const Vec3<T>& point, const Vec3f& source) const {
    T seen(1.0f);
    if (shelters.empty()) return seen;
    const grid::Lattice nodes = grid::Lattice::OfNodes(shape);
    const Vec3<T> way = Broadcast<T>(source) - point, toward = Normalized(way);
    const T length = Length(way) - 1.0f;
    T gone(0.0f);
    for (int look = 0; look < kMostLooks; ++look) {
      const Vec3<T> at = point + toward * gone, past = at - nodes.Nearest(at);
      const auto looking = (gone * seen < length * seen) & (Dot(past, past) < T(1.0f));
      if (!L::Any(looking)) break;
      const T distance = grid::CornersAt<L>(shape, nodes, shelters, 0, at).Value();
      seen = Select(looking & (distance < T(-0.05f)), T(0.0f), seen);
      gone = gone + Max(distance, T(0.0f)) + grid::kLeastWall / 3;
    }
    return seen;
  }
};

}  // namespace leeward::gas
