// What sources, drains and impulses do to particles.
#pragma once

#include "kernels/particles/access.h"
#include "kernels/particles/obstacles.h"

namespace leeward::particles {

// A drain makes `stays` 0, and any other body makes `replaced` 1.
template <class T>
LW_INLINE void MeetSources(const View<const CellEmitter>& bodies, const Vec3<T>& at, T& stays,
                           T& replaced) {
  for (int i = 0; i < bodies.size(); ++i) {
    const auto inside = bodies[i].Distance(at - Broadcast<T>(bodies[i].centre)) < T(0.0f);
    if (bodies[i].kind == VolumeEmitterKind::kDrain) {
      stays = Select(inside, T(0.0f), stays);
    } else {
      replaced = Select(inside, T(1.0f), replaced);
    }
  }
}

// A particle in a source moves with it, since the stream that has left would draw out more than the
// area times the speed. One that makes under half of that speed is blocked, and keeps its own move.
template <class T>
LW_INLINE Vec3<T> MoveInSources(const View<const CellEmitter>& sources, const Vec3<T>& at,
                                Vec3<T> move, float dt_s) {
  for (int i = 0; i < sources.size(); ++i) {
    const Vec3<T> offset = at - Broadcast<T>(sources[i].centre),
                  travel = Broadcast<T>(sources[i].velocity * dt_s);
    const auto carried =
        (sources[i].Distance(offset) < T(0.0f)) & (2.0f * Dot(move, travel) > Dot(travel, travel));
    move = Select(carried, sources[i].VelocityAt(offset) * T(dt_s), move);
  }
  return move;
}

// A particle's key is 0, unless it is to go: it has left the box, or is in a drain, or is buried in
// the static scene, or is new and has no room beside a solid, or is old and in a source, which
// replaces it. It gains the new ones that stay, and loses those replaced. Its peak is 1 if any
// goes.
struct Cull {
  // Only at the static scene's corners does a particle get in, and there it comes out again.
  static constexpr float kDeepestInScene = 1.25f;

  Obstacles obstacles;
  View<const CellEmitter> bodies;
  int64_t removed_key = 0, first_new = 0;
  float clearance = 0;  // That a new one needs.
  In particles;
  Keys keys;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const T zero(0.0f), one(1.0f), exists = Select(particles.Exists<L>(item), one, zero);
    const Vec3<T> at = Select(exists > zero, particles.LoadVector<L>(kPosition, item),
                              Broadcast<T>(obstacles.low));
    const T fresh = Select(IsBefore<L>(item, first_new), zero, one);
    const T to_scene = obstacles.SceneAt<L>(at).distance;
    T stays = Select(to_scene > T(-kDeepestInScene), exists, zero);
    if (L::Any(fresh > zero)) {
      T distance = to_scene;
      for (int i = 0; i < obstacles.colliders.size(); ++i) {
        const CellEmitter& collider = obstacles.colliders[i];
        distance = Min(distance, collider.Distance(at - Broadcast<T>(collider.centre)));
      }
      stays = Select(distance > T(clearance), stays, stays * (1.0f - fresh));
    }
    stays = stays * InBox(obstacles, at);
    T replaced = zero;
    MeetSources(bodies, at, stays, replaced);
    replaced = replaced * stays * (1.0f - fresh);
    leeward::Store<L>(keys, item, stays > replaced ? AllInts<L>(0) : AllInts<L>(removed_key));
    return {exists - stays + replaced, stays * fresh, replaced};
  }

  // 1 or 0.
  template <class T>
  LW_INLINE static T InBox(const Obstacles& box, const Vec3<T>& at) {
    T inside(1.0f);
    LW_UNROLL
    for (int side = 0; side < 6; ++side)
      inside = Select(box.ToWall(at, side / 2, side % 2) > T(-1e-6f), inside, T(0.0f));
    return inside;
  }
};

// The velocity that the impulses add at a point.
template <class T>
LW_INLINE Vec3<T> KickAt(const View<const CellEmitter>& impulses, const Vec3<T>& at) {
  Vec3<T> kick = Broadcast<T>({});
  for (int i = 0; i < impulses.size(); ++i) {
    const Vec3<T> offset = at - Broadcast<T>(impulses[i].centre);
    kick += impulses[i].VelocityAt(offset) *
            Clamp(0.5f - impulses[i].Distance(offset), T(0.0f), T(1.0f));
  }
  return kick;
}

struct Kick {
  View<const CellEmitter> impulses;
  Out particles;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    particles.StoreVector<L>(kVelocity, item,
                             particles.LoadVector<L>(kVelocity, item) +
                                 KickAt(impulses, particles.LoadVector<L>(kPosition, item)));
  }
};

}  // namespace leeward::particles
