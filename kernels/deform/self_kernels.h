// Self-collision: a body's particles stay its thickness apart, unless they are near at rest.
//
// A search through a spatial hash lists those within two thicknesses. The lists hold until
// particles may have closed the gap, and no substep moves one by more than a small part of it.
#pragma once

#include "kernels/deform/access.h"

namespace leeward::deform {

inline constexpr int kMostContacts = 24;
inline constexpr float kSearchThicknesses = 2;

// A hash cell is twice as wide as a search reaches, so a search looks in eight.
template <class T>
LW_INLINE T BucketOf(const BodyRow& row, const Vec3<T>& place, const Vec3f& shift) {
  const auto wrap = [&](const T& at, float by) {
    const T cell = Truncate(Clamp(
        at * (0.5f / (kSearchThicknesses * row.thickness_m)) + (32768 + by), T(0.0f), T(65536.0f)));
    return cell - Truncate(cell * (1 / row.hash_side)) * row.hash_side;
  };
  return row.first_bucket + wrap(place.x, shift.x) +
         row.hash_side * (wrap(place.y, shift.y) + row.hash_side * wrap(place.z, shift.z));
}

// Padding goes to bucket 0, which is no body's.
struct HashParticles {
  Particles particles;
  View<float> keys;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const T bucket = BucketOf(particles.RowOf(item), particles.PlaceOf<L>(item), {});
    Store<L>(keys, item,
             Select(LoadQuads<L>(particles.velocities, item).w > T(0.0f), bucket, T(0.0f)));
  }
};

// `contacts` has a plane of counts, and then one for each place in the lists.
struct FindContacts {
  Particles particles;
  View<const Quad> rests;
  View<const float> order, starts;
  View<float> contacts;
  int64_t count = 0;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const BodyRow& row = particles.RowOf(item);
    const Quads<T> point{particles.PlaceOf<L>(item), LoadQuads<L>(particles.points, item).w};
    const Vec3<T> rest = LoadQuads<L>(rests, item).v;
    const T zero(0.0f),
        reach(kSearchThicknesses * kSearchThicknesses * row.thickness_m * row.thickness_m);
    T found = zero;
    for (int corner = 0; corner < 8; ++corner) {
      const auto side = [corner](int axis) { return (corner >> axis & 1) != 0 ? 0.5f : -0.5f; };
      T next, end;
      GatherPairs<L>(starts, 0, L::IndexOf(BucketOf(row, point.v, {side(0), side(1), side(2)})),
                     next, end);
      for (end = Select(point.w > zero, end, zero); L::Any(next < end); next = next + 1.0f) {
        const T other = Gather<L>(order, 0, L::IndexOf(Select(next < end, next, zero)));
        const typename L::Index at = L::IndexOf(other);
        const Vec3<T> apart = particles.PlaceAt<L>(at.of) - point.v,
                      at_rest = GatherQuads<L>(rests, at.of).v - rest;
        // Each term is positive only if its test passes.
        const T near = Min(Min(reach - Dot(apart, apart), Dot(at_rest, at_rest) - reach),
                           Min(end - next, kMostContacts - found));
        if (!L::Any(near > zero)) continue;
        found = found + Select(near > zero, T(1.0f), zero);
        for (int lane = 0; lane < L::kWidth; ++lane) {
          if (L::Lane(near, lane) > 0)
            contacts[static_cast<int64_t>(L::Lane(found, lane)) * count + item + lane] =
                L::Lane(other, lane);
        }
      }
    }
    Store<L>(contacts, item, found);
  }
};

// Each pair moves apart by half of its overlap, since a particle mostly has several.
struct Repel {
  Particles particles;
  View<const float> contacts;
  View<Quad> nudges;
  int64_t count = 0;
  float dt_s = 0;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const BodyRow& row = particles.RowOf(item);
    const Vec3<T> own = particles.PlaceOf<L>(item);
    const Quads<T> velocity = LoadQuads<L>(particles.velocities, item);
    const T zero(0.0f), found = Load<L>(contacts, item);
    Vec3<T> nudge = Broadcast<T>({});
    for (int place = 1; L::Any(found > T(static_cast<float>(place - 1))); ++place) {
      const auto is_listed = found > T(static_cast<float>(place - 1));
      const typename L::Index at =
          L::IndexOf(Select(is_listed, Load<L>(contacts, place * count + item), zero));
      const Quads<T> other = GatherQuads<L>(particles.points, at.of);
      const Vec3<T> apart = own - (GatherQuads<L>(particles.bases, at.of).v + other.v);
      const T overlap = Select(is_listed, Max(row.thickness_m - Length(apart), zero), zero);
      if (!L::Any(overlap > zero)) continue;
      const Quads<T> other_velocity = GatherQuads<L>(particles.velocities, at.of);
      const Vec3<T> normal = Normalized(apart), moved = (velocity.v - other_velocity.v) * T(dt_s);
      const Vec3<T> slid = moved - normal * Dot(moved, normal);
      const T share =
          Select(other.w > zero, other_velocity.w / Max(velocity.w + other_velocity.w, T(1e-20f)),
                 T(1.0f));
      nudge += (normal * overlap -
                slid * Min(row.friction * overlap / Max(Length(slid), T(1e-20f)), T(0.5f))) *
               (0.5f * share);
    }
    StoreQuads<L>(nudges, item, {nudge, zero});
  }
};

}  // namespace leeward::deform
