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
template <class L, class T = typename L::Float>
LW_INLINE typename L::Int BucketOf(const BodyRow& row, const Vec3<T>& place, const Vec3f& shift) {
  const auto wrap = [&](const T& at, float by) {
    const T cell = Truncate(Clamp(
        at * (0.5f / (kSearchThicknesses * row.thickness_m)) + (32768 + by), T(0.0f), T(65536.0f)));
    return cell - Truncate(cell * (1 / row.hash_side)) * row.hash_side;
  };
  return row.first_bucket + L::ToInt(wrap(place.x, shift.x) +
                                     row.hash_side * (wrap(place.y, shift.y) +
                                                      row.hash_side * wrap(place.z, shift.z)));
}

// Padding goes to bucket 0, which is no body's.
struct HashParticles {
  Particles particles;
  View<int32_t> keys;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const typename L::Int bucket =
        BucketOf<L>(particles.RowOf(item), particles.PlaceOf<L>(item), {});
    Store<L>(keys, item,
             LoadQuads<L>(particles.velocities, item).w > T(0.0f) ? bucket : AllInts<L>(0));
  }
};

// `contacts` has a plane of counts, and then one for each place in the lists.
struct FindContacts {
  Particles particles;
  View<const Quad> rests;
  View<const int32_t> order, starts;
  View<int32_t> contacts;
  int64_t count = 0;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    using I = typename L::Int;
    const BodyRow& row = particles.RowOf(item);
    const Quads<T> point{particles.PlaceOf<L>(item), LoadQuads<L>(particles.points, item).w};
    const Vec3<T> rest = LoadQuads<L>(rests, item).v;
    const T zero(0.0f),
        reach(kSearchThicknesses * kSearchThicknesses * row.thickness_m * row.thickness_m);
    const I none = AllInts<L>(0);
    I found = none;
    for (int corner = 0; corner < 8; ++corner) {
      const auto side = [corner](int axis) { return (corner >> axis & 1) != 0 ? 0.5f : -0.5f; };
      const typename L::Index bucket =
          L::IndexOf(BucketOf<L>(row, point.v, {side(0), side(1), side(2)}));
      const I end = point.w > zero ? Gather<L>(starts, 1, bucket) : none;
      for (I next = Gather<L>(starts, 0, bucket); L::Any(next < end); next += 1) {
        const typename L::Index at =
            L::IndexOf(Gather<L>(order, 0, L::IndexOf(next < end ? next : none)));
        const Vec3<T> apart = particles.PlaceAt<L>(at.of) - point.v,
                      at_rest = GatherQuads<L>(rests, at.of).v - rest;
        const auto near = (Dot(apart, apart) < reach) & (Dot(at_rest, at_rest) > reach) &
                          (next < end) & (found < kMostContacts);
        if (!L::Any(near)) continue;
        found = near ? found + 1 : found;
        const typename L::Index place = L::IndexOf(near ? found : none);
        for (int lane = 0; lane < L::kWidth; ++lane) {
          if (place.of[lane] > 0) contacts[place.of[lane] * count + item + lane] = at.of[lane];
        }
      }
    }
    Store<L>(contacts, item, found);
  }
};

// One item. It adds up how far particles have come since the last search, and lets the next search
// run only once that is too far.
struct PaceSearch {
  // In thicknesses. Two particles that each come this far may be about to touch, and not be listed.
  static constexpr double kMostTravel = 0.6;

  bool first_of_step = false;
  float dt_s = 0;
  View<const Totals> finished;  // The last substep's.
  View<double> travel;
  View<int32_t> skip;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    if (item != 0) return;
    const double so_far = first_of_step ? HUGE_VAL : travel[0] + finished[0].peak * dt_s;
    skip[0] = so_far < kMostTravel ? 1 : 0;
    travel[0] = so_far < kMostTravel ? so_far : 0;
  }
};

// Each pair moves apart by half of its overlap, since a particle mostly has several.
struct Repel {
  Particles particles;
  View<const int32_t> contacts;
  View<Quad> nudges;
  int64_t count = 0;
  float dt_s = 0;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const BodyRow& row = particles.RowOf(item);
    const Vec3<T> own = particles.PlaceOf<L>(item);
    const Quads<T> velocity = LoadQuads<L>(particles.velocities, item);
    const T zero(0.0f);
    const typename L::Int found = Load<L>(contacts, item);
    Vec3<T> nudge = Broadcast<T>({});
    for (int place = 1; L::Any(found >= place); ++place) {
      const auto is_listed = found >= place;
      const typename L::Index at =
          L::IndexOf(is_listed ? Load<L>(contacts, place * count + item) : AllInts<L>(0));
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
