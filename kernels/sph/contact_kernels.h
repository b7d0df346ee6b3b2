// How particles meet solids. For one step, each knows the box's walls and two planes: the nearest
// of the static scene, and the nearest of what moves, which is a collider or cloth.
#pragma once

#include "kernels/particles/obstacles.h"
#include "kernels/sph/upkeep_kernels.h"

namespace leeward::sph {

// No particle comes nearer to a solid. Pressure holds them at half a spacing.
inline constexpr float kRadius = 0.2f;

// Points on cloth, a little less than a spacing apart.
enum ClothPlane { kNormal = kPlainPlanes, kNumber = kNormal + 3, kClothPlanes };
inline constexpr float kClothSpacing = 0.4f;

// What the solids add to a particle's density, and to its gradient.
template <class T>
struct Immersion {
  T density;
  Vec3<T> gradient, of_mover;  // The second is part of the first.
};

struct Contacts {
  particles::Obstacles box;
  bool has_movers = false;
  // A plane is a normal and an offset, as it was at the step's start.
  View<Quad> fixed, moving;
  // The mover's velocity and number. Colliders count from 1, and points of cloth from -1.
  View<Quad> motions;
  View<Quad> pushes;  // The velocity that the mover has given it in this step.

  template <class T>
  LW_INLINE static T DistanceTo(const Quads<T>& plane, const Vec3<T>& at) {
    return Dot(plane.v, at) - plane.w;
  }

  template <class L, class T = typename L::Float>
  LW_INLINE void AddPush(int64_t item, const Vec3<T>& change) const {
    if (has_movers) StoreQuads<L>(pushes, item, {LoadQuads<L>(pushes, item).v + change, T(0.0f)});
  }

  // `visit(distance, normal, share)`, for each solid that stands still. Where the static scene lies
  // along a wall, it takes the wall's share.
  template <class L, class T, class Visit>
  LW_INLINE void ForEachFixed(int64_t item, const Vec3<T>& at, float reach,
                              const Visit& visit) const {
    const Quads<T> plane = LoadQuads<L>(fixed, item);
    const T distance = DistanceTo(plane, at);
    if (L::Any(distance < T(reach))) visit(distance, plane.v, T(1.0f));
    LW_UNROLL
    for (int side = 0; side < 6; ++side) {
      const T to_wall = box.ToWall(at, side / 2, side % 2);
      if (!box.HasWall(side / 2, side % 2) || !L::Any(to_wall < T(reach))) continue;
      Vec3<T> normal = Broadcast<T>({});
      normal[side / 2] = side % 2 == 0 ? 1.0f : -1.0f;
      const T alike = Max(Dot(normal, plane.v), T(0.0f));
      visit(to_wall, normal, 1.0f - alike * alike);
    }
  }

  template <class L, class Pair, class T>
  LW_INLINE Immersion<T> Immerse(int64_t item, const Vec3<T>& at, float elapsed_s,
                                 const Lattice& lattice) const {
    T open(1.0f);
    Vec3<T> gradient = Broadcast<T>({}), of_mover = gradient;
    const auto add = [&](const T& distance, const Vec3<T>& normal, const T& share) {
      const T to_image = 2.0f * Max(distance, T(kRadius));
      open = open * (1.0f - share * lattice.wall_weight * Pair::Weight(to_image));
      gradient += normal * (share * lattice.wall_slope * Pair::Slope(to_image));
    };
    if (has_movers) {
      const Quads<T> plane = LoadQuads<L>(moving, item);
      add(DistanceTo(plane, at - LoadQuads<L>(motions, item).v * T(elapsed_s)), plane.v, T(1.0f));
      of_mover = gradient;
    }
    ForEachFixed<L>(item, at, kSpacing, add);
    return {1.0f - open, gradient, of_mover};
  }
};

// Begins a step: puts the particles into the form that neighbours read, and finds their planes.
struct Begin {
  // Past this much to the side of its nearest point, a particle is off the cloth's edge.
  static constexpr float kClothReach = 0.35f;

  Contacts contacts;
  float dt_s = 0;
  Sorted sorted_cloth;
  particles::In cloth, particles;
  View<Quad> points, other_points, velocities, other_velocities;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const auto exists = particles.Exists<L>(item);
    Quads<T> point{Broadcast<T>({kNowhere, kNowhere, kNowhere}), T(0.0f)},
        velocity{Broadcast<T>({}), T(0.0f)};
    if (item < particles.count) {
      point.v = Select(exists, particles.LoadVector<L>(kPosition, item), point.v);
      velocity.v = Select(exists, particles.LoadVector<L>(kVelocity, item), velocity.v);
    }
    StoreQuads<L>(points, item, point);
    StoreQuads<L>(other_points, item, point);
    StoreQuads<L>(velocities, item, velocity);
    StoreQuads<L>(other_velocities, item, velocity);
    FindFixed<L>(item, point.v);
    if (contacts.has_movers) FindMover<L>(item, point.v, exists);
  }

  template <class L, class T>
  LW_INLINE static void StorePlane(const View<Quad>& planes, int64_t item, const Vec3<T>& at,
                                   const particles::Nearness<T>& near) {
    const auto counts = near.distance < T(1.5f);
    StoreQuads<L>(planes, item,
                  {Select(counts, near.normal, Broadcast<T>({})),
                   Select(counts, Dot(near.normal, at) - near.distance, T(-grid::kFarCells))});
  }

  // Of the static scene, what lies behind a wall counts for nothing.
  template <class L, class T>
  LW_INLINE void FindFixed(int64_t item, const Vec3<T>& at) const {
    particles::Nearness<T> near = contacts.box.SceneAt<L>(at);
    LW_UNROLL
    for (int side = 0; side < 6; ++side) {
      if (!contacts.box.HasWall(side / 2, side % 2)) continue;
      const auto behind = (near.normal[side / 2] * (side % 2 == 0 ? 1.0f : -1.0f) > T(0.7f)) &
                          (near.distance > contacts.box.ToWall(at, side / 2, side % 2) - 0.01f);
      near.distance = Select(behind, T(grid::kFarCells), near.distance);
    }
    StorePlane<L>(contacts.fixed, item, at, near);
  }

  template <class L, class T, class Mask>
  LW_INLINE void FindMover(int64_t item, const Vec3<T>& at, const Mask& exists) const {
    particles::Nearness<T> near{T(grid::kFarCells), Broadcast<T>({})};
    Quads<T> motion{Broadcast<T>({}), T(0.0f)};
    const auto offer = [&](const T& distance, const Vec3<T>& normal, const Vec3<T>& velocity,
                           const T& number) {
      const auto nearer = distance < near.distance;
      near = {Min(distance, near.distance), Select(nearer, normal, near.normal)};
      motion = {Select(nearer, velocity, motion.v), Select(nearer, number, motion.w)};
    };
    for (int i = 0; i < contacts.box.colliders.size(); ++i) {
      const CellEmitter& collider = contacts.box.colliders[i];
      const Vec3<T> offset = at - Broadcast<T>(collider.centre - collider.velocity * dt_s);
      const T distance = collider.Distance(offset);
      if (L::Any(distance < T(1.5f)))
        offer(distance, collider.NormalAt(offset), collider.VelocityAt(offset),
              T(static_cast<float>(i + 1)));
    }
    if (cloth.count > 0) MeetCloth<L>(at, exists, offer);
    StorePlane<L>(contacts.moving, item, at, near);
    StoreQuads<L>(contacts.motions, item, motion);
    StoreQuads<L>(contacts.pushes, item, {Broadcast<T>({}), T(0.0f)});
  }

  // Cloth has no inside, so a particle stays on the side that it is on.
  template <class L, class T, class Mask, class Offer>
  LW_INLINE void MeetCloth(const Vec3<T>& at, const Mask& exists, const Offer& offer) const {
    T least(1.0f);
    typename L::Int nearest = AllInts<L>(0);
    sorted_cloth.ForEachNear<L>(at, exists, [&](const auto& other, const auto& is_one) {
      const Vec3<T> apart = at - cloth.GatherVector<L>(kPosition, L::IndexOf(other));
      const auto nearer = is_one & (Dot(apart, apart) < least);
      least = Select(nearer, Dot(apart, apart), least);
      nearest = nearer ? other : nearest;
    });
    if (!L::Any(least < T(1.0f))) return;
    const typename L::Index index = L::IndexOf(nearest);
    const Vec3<T> normal = cloth.GatherVector<L>(kNormal, index);
    const T along = Dot(at - cloth.GatherVector<L>(kPosition, index), normal);
    const auto over = (least < T(1.0f)) & (least - along * along < T(kClothReach * kClothReach));
    offer(Select(over, Abs(along), T(grid::kFarCells)), Select(along < T(0.0f), -normal, normal),
          cloth.GatherVector<L>(kVelocity, index),
          -1.0f - Gather<L>(cloth.values, kNumber * cloth.capacity, index));
  }
};

// Slows what would run into a solid, and finds where each particle will be. At the step's end it
// moves them there, and tallies the fastest and the sum of the speeds' squares.
struct Advance {
  Contacts contacts;
  float dt_s = 0, fastest = 0;
  float easing = 0;   // How far one that is too near a solid comes out. It gains no speed by that.
  float soaking = 0;  // In this step, of one that touches the static scene.
  bool ends = false;
  View<Quad> points, velocities;
  particles::Out particles;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const T zero(0.0f);
    const auto exists = particles.Exists<L>(item);
    const Vec3<T> at = particles.LoadVector<L>(kPosition, item);
    Vec3<T> velocity = LoadQuads<L>(velocities, item).v, eased = at;
    velocity = velocity * Min(fastest / Max(Length(velocity), T(1e-6f)), T(1.0f));
    T nearest(grid::kFarCells);
    const auto stop = [&](const T& distance, const Vec3<T>& normal, const T& closing) {
      eased += normal * Clamp(kRadius - distance, zero, T(easing));
      const Vec3<T> change =
          normal * Max(closing - Max(distance - kRadius, zero) * (1 / dt_s), zero);
      velocity += change;
      return change;
    };
    if (contacts.has_movers) {
      const Quads<T> plane = LoadQuads<L>(contacts.moving, item);
      contacts.AddPush<L>(item,
                          stop(Contacts::DistanceTo(plane, at), plane.v,
                               Dot(LoadQuads<L>(contacts.motions, item).v - velocity, plane.v)));
    }
    contacts.ForEachFixed<L>(item, at, 1.5f,
                             [&](const T& distance, const Vec3<T>& normal, const T&) {
                               stop(distance, normal, -Dot(velocity, normal));
                               nearest = Min(nearest, distance);
                             });
    if (!ends) {
      StoreQuads<L>(velocities, item, {velocity, zero});
      StoreQuads<L>(points, item, {at + velocity * T(dt_s), zero});
      return {};
    }
    const T soaked = Max(particles.LoadNumber<L>(kSoaked, item), zero);
    particles.StoreNumber<L>(kSoaked, item,
                             Select(nearest < T(kSpacing), soaked + soaking, soaked));
    particles.StoreVector<L>(kPosition, item,
                             contacts.box.Confined(eased + velocity * T(dt_s), kRadius / 2, 1));
    particles.StoreVector<L>(kVelocity, item, velocity);
    const T square = Select(exists, Dot(velocity, velocity), zero);
    return {grid::Size(Sqrt(square)), square, zero};
  }
};

}  // namespace leeward::sph
