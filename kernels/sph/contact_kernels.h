// How particles meet solids. For one step, each knows the box's walls and two planes: the nearest
// of the static scene, and the nearest of what moves, which is a collider or cloth.
#pragma once

#include "kernels/particles/obstacles.h"
#include "kernels/sph/upkeep_kernels.h"

namespace leeward::sph {

// No particle comes nearer to a solid. Pressure holds them at half a spacing.
inline constexpr float kRadius = 0.2f;
// One that is squeezed to this density lets an advancing collider pass, and one this deep in a
// collider does not feel it.
inline constexpr float kCrushed = 1.08f, kEngulfed = 0.5f;
// A solid that is farther off cannot be met within a step.
inline constexpr float kPlaneReach = 1.5f;

// Points on cloth, a little less than a spacing apart.
enum ClothPlane { kNormal = kPlainPlanes, kClothPlanes = kNormal + 3 };
inline constexpr float kClothSpacing = 0.4f;

// What the solids add to a particle's density, and to its gradient.
template <class T>
struct Immersion {
  T density;
  Vec3<T> gradient, of_mover, of_scene;  // The last two are parts of the first.
};

struct Contacts {
  particles::Obstacles box;
  bool has_movers = false;
  // A plane is a normal and an offset, as it was at the step's start.
  View<Quad> fixed, moving;
  View<Quad> motions;    // The mover's velocity, and the share of the plane that it fills.
  View<int32_t> movers;  // Its number. Colliders count from 1, and points of cloth from -1.
  // The velocity that the mover, and the static scene, have given it in this step. The second is
  // empty if the scene has no solids to bear it.
  View<Quad> pushes, scene_pushes;

  template <class T>
  LW_INLINE static T DistanceTo(const Quads<T>& plane, const Vec3<T>& at) {
    return Dot(plane.v, at) - plane.w;
  }

  template <class L, class T = typename L::Float>
  LW_INLINE void AddPush(int64_t item, const Vec3<T>& change) const {
    if (has_movers) StoreQuads<L>(pushes, item, {LoadQuads<L>(pushes, item).v + change, T(0.0f)});
  }

  template <class L, class T = typename L::Float>
  LW_INLINE void AddScenePush(int64_t item, const Vec3<T>& change) const {
    if (!scene_pushes.empty())
      StoreQuads<L>(scene_pushes, item, {LoadQuads<L>(scene_pushes, item).v + change, T(0.0f)});
  }

  // A crushed particle has nowhere to go, and would only be flung through its neighbours.
  template <class L, class T>
  LW_INLINE void GiveWay(int64_t item, const Vec3<T>& at, const T& density) const {
    if (!has_movers || !L::Any(density > T(kCrushed))) return;
    const Quads<T> plane = LoadQuads<L>(moving, item);
    const auto advances = (Dot(LoadQuads<L>(motions, item).v, plane.v) > T(0.0f)) |
                          (DistanceTo(plane, at) < T(kRadius / 2));
    const auto passes = (density > T(kCrushed)) & (Load<L>(movers, item) > 0) & advances;
    StoreQuads<L>(
        moving, item,
        {Select(passes, Broadcast<T>({}), plane.v), Select(passes, T(-grid::kFarCells), plane.w)});
  }

  // `visit(distance, normal, share)`, for each solid that stands still. Where the static scene lies
  // along a wall, it takes the wall's share. Returns the vector that the scene's visit did.
  template <class L, class T, class Visit>
  LW_INLINE Vec3<T> ForEachFixed(int64_t item, const Vec3<T>& at, float reach,
                                 const Visit& visit) const {
    const Quads<T> plane = LoadQuads<L>(fixed, item);
    const T distance = DistanceTo(plane, at);
    Vec3<T> of_scene = Broadcast<T>({});
    if (L::Any(distance < T(reach))) of_scene = visit(distance, plane.v, T(1.0f));
    LW_UNROLL
    for (int side = 0; side < 6; ++side) {
      const T to_wall = box.ToWall(at, side / 2, side % 2);
      if (!box.HasWall(side / 2, side % 2) || !L::Any(to_wall < T(reach))) continue;
      Vec3<T> normal = Broadcast<T>({});
      normal[side / 2] = side % 2 == 0 ? 1.0f : -1.0f;
      const T alike = Max(Dot(normal, plane.v), T(0.0f));
      visit(to_wall, normal, 1.0f - alike * alike);
    }
    return of_scene;
  }

  template <class L, class Pair, class T>
  LW_INLINE Immersion<T> Immerse(int64_t item, const Vec3<T>& at, float elapsed_s,
                                 const Lattice& lattice) const {
    T open(1.0f);
    Vec3<T> gradient = Broadcast<T>({}), of_mover = gradient;
    const auto add = [&](const T& distance, const Vec3<T>& normal, const T& share) {
      const T to_image = 2.0f * Max(distance, T(kRadius));
      open = open * (1.0f - share * lattice.wall_weight * Pair::Weight(to_image));
      const Vec3<T> own = normal * (share * lattice.wall_slope * Pair::Slope(to_image));
      gradient += own;
      return own;
    };
    if (has_movers) {
      const Quads<T> plane = LoadQuads<L>(moving, item);
      const Quads<T> motion = LoadQuads<L>(motions, item);
      add(DistanceTo(plane, at - motion.v * T(elapsed_s)), plane.v, motion.w);
      of_mover = gradient;
    }
    const Vec3<T> of_scene = ForEachFixed<L>(item, at, kSpacing, add);
    return {1.0f - open, gradient, of_mover, of_scene};
  }
};

// Begins a step: puts the particles into the form that neighbours read, and finds their planes.
struct Begin {
  // Past this much to the side of its nearest point, a particle is off the cloth's edge.
  static constexpr float kClothReach = 0.35f;
  // Of the push of a layer of images, what one of its outer rows gives.
  static constexpr float kRowsShare = 0.2f;
  // Faces whose normals have a lesser cosine than this make a slot, and not a corner.
  static constexpr float kSharpestCorner = -0.75f;

  Contacts contacts;
  float dt_s = 0;
  Sorted sorted_cloth;
  particles::Indices cloth_order;  // Each sorted point's place among those that were sampled.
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
    if (!contacts.scene_pushes.empty())
      StoreQuads<L>(contacts.scene_pushes, item, {Broadcast<T>({}), T(0.0f)});
    if (contacts.has_movers) FindMover<L>(item, point.v, exists);
  }

  template <class L, class T>
  LW_INLINE static void StorePlane(const View<Quad>& planes, int64_t item, const Vec3<T>& at,
                                   const particles::Nearness<T>& near) {
    const auto counts = near.distance < T(kPlaneReach);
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

  // One plane for two solids, with the inner corner between them rounded to the radius R of a
  // spacing. With only the nearer one, a particle there would be thrown from face to face for ever.
  // The shortest way v to a point that is R from both has v·n = R − d for each.
  template <class T>
  LW_INLINE static particles::Nearness<T> Joined(const particles::Nearness<T>& one,
                                                 const particles::Nearness<T>& other) {
    const T a = kSpacing - one.distance, b = kSpacing - other.distance,
            c = Dot(one.normal, other.normal);
    const T first = a - c * b, second = b - c * a;
    const auto cornered =
        (Min(first, second) > T(0.0f)) & (c > T(kSharpestCorner)) & (c < T(0.99f));
    const Vec3<T> way =
        (one.normal * first + other.normal * second) * (1.0f / Max(1.0f - c * c, T(0.01f)));
    return {Select(cornered, kSpacing - Length(way), Min(one.distance, other.distance)),
            Select(cornered, Normalized(way), Select(b > a, other.normal, one.normal))};
  }

  template <class L, class T, class Mask>
  LW_INLINE void FindMover(int64_t item, const Vec3<T>& at, const Mask& exists) const {
    particles::Nearness<T> near{T(grid::kFarCells), Broadcast<T>({})};
    Vec3<T> motion = Broadcast<T>({});
    typename L::Int mover = AllInts<L>(0);
    const auto offer = [&](const T& distance, const Vec3<T>& normal, const Vec3<T>& velocity,
                           const typename L::Int& number) {
      const auto nearer = distance < near.distance;
      near = {Min(distance, near.distance), Select(nearer, normal, near.normal)};
      motion = Select(nearer, velocity, motion);
      mover = nearer ? number : mover;
    };
    particles::Nearness<T> joined = near;
    for (int i = 0; i < contacts.box.colliders.size(); ++i) {
      const CellEmitter& collider = contacts.box.colliders[i];
      const Vec3<T> offset = at - Broadcast<T>(collider.centre - collider.velocity * dt_s);
      const T distance = collider.Distance(offset);
      if (!L::Any(distance < T(kPlaneReach))) continue;
      const Vec3<T> normal = collider.NormalAt(offset);
      offer(distance, normal, particles::SurfaceVelocity(collider, offset, normal),
            AllInts<L>(i + 1));
      joined = Joined(joined, {distance, normal});
    }
    near = joined;
    mover = near.distance < T(kPlaneReach) ? mover : AllInts<L>(0);
    near.distance = Select(near.distance < T(-kEngulfed), T(grid::kFarCells), near.distance);
    const T filled = L::Any(near.distance < T(kSpacing)) ? FilledShare<L>(item, at, near) : T(1.0f);
    if (cloth.count > 0) MeetCloth<L>(at, exists, offer);
    StorePlane<L>(contacts.moving, item, at, near);
    StoreQuads<L>(contacts.motions, item, {motion, Select(mover > 0, filled, T(1.0f))});
    Store<L>(contacts.movers, item, mover);
    StoreQuads<L>(contacts.pushes, item, {Broadcast<T>({}), T(0.0f)});
  }

  // At a collider's edge, some of the layer of images that a plane stands for is really liquid, and
  // is among the neighbours. It would otherwise press on a rim around each face too.
  template <class L, class T>
  LW_INLINE T FilledShare(int64_t item, const Vec3<T>& at,
                          const particles::Nearness<T>& near) const {
    const Vec3<T>& normal = near.normal;
    const T zero(0.0f);
    const Vec3<T> image = at - normal * (near.distance + kSpacing / 2);
    const Vec3<T> first =
        Normalized(Select(Abs(normal.z) < T(0.9f), Vec3<T>{normal.y, -normal.x, zero},
                          Vec3<T>{normal.z, zero, -normal.x})) *
        T(kSpacing);
    const Quads<T> fixed = LoadQuads<L>(contacts.fixed, item);
    T filled(1.0f);
    for (int side = 0; side < 4; ++side) {
      const Vec3<T> beside =
          image + (side < 2 ? first : Cross(normal, first)) * T(side % 2 == 0 ? 1.0f : -1.0f);
      T distance = Min(Contacts::DistanceTo(fixed, beside), contacts.box.ToWalls(beside));
      for (int i = 0; i < contacts.box.colliders.size(); ++i) {
        const CellEmitter& collider = contacts.box.colliders[i];
        distance = Min(
            distance,
            collider.Distance(beside - Broadcast<T>(collider.centre - collider.velocity * dt_s)));
      }
      filled = filled - kRowsShare * Clamp(0.5f + distance / kSpacing, zero, T(1.0f));
    }
    return filled;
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
          cloth.GatherVector<L>(kVelocity, index), -1 - Gather<L>(cloth_order, 0, index));
  }
};

// Slows what would run into a solid, and finds where each particle will be. At the step's end it
// moves them there, and tallies their speeds.
struct Advance {
  Contacts contacts;
  float dt_s = 0, fastest = 0;
  float creeping = 0;  // The fastest that one goes which a collider has overtaken.
  float easing = 0;    // How far one that is too near a solid comes out. It gains no speed by that.
  float soaking = 0;   // In this step, of one that touches the static scene.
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
      const auto overtaken =
          (Load<L>(contacts.movers, item) > 0) & (Dot(plane.v, plane.v) < T(0.5f));
      if (L::Any(overtaken))
        velocity =
            velocity *
            Select(overtaken, Min(creeping / Max(Length(velocity), T(1e-6f)), T(1.0f)), T(1.0f));
      contacts.AddPush<L>(item,
                          stop(Contacts::DistanceTo(plane, at), plane.v,
                               Dot(LoadQuads<L>(contacts.motions, item).v - velocity, plane.v)));
    }
    const auto meet = [&](const T& distance, const Vec3<T>& normal, const T& /*share*/) {
      nearest = Min(nearest, distance);
      return stop(distance, normal, -Dot(velocity, normal));
    };
    contacts.AddScenePush<L>(item, contacts.ForEachFixed<L>(item, at, kPlaneReach, meet));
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
    return particles::Speeds<T>{grid::Size(Sqrt(square)), square};
  }
};

}  // namespace leeward::sph
