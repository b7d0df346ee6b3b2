// A substep of the moving-least-squares material point method (Hu and others, 2018). Every particle
// has unit mass. There are no atomic sums: each cell adds up what its own particles give to its 27
// nodes, and each node collects from its 27 cells, so any number of threads gives the same bits.
#pragma once

#include "kernels/mpm/blocks.h"
#include "kernels/mpm/material.h"
#include "kernels/mpm/pace_kernel.h"
#include "kernels/particles/upkeep_kernels.h"

namespace leeward::mpm {

// The inverse of the spline's second moment.
inline constexpr float kPerMoment = 4;

// Each particle's key is the index of its cell. By slots, it is its block's slot, or `last_key` if
// that sleeps.
struct FindCells {
  grid::GridLayout pages;
  View<const int32_t> slots;
  bool by_slots = false;
  int64_t last_key = 0;
  particles::In particles;
  View<int32_t> keys;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const Vec3<T> cell = CellOf(particles.LoadVector<L>(kPosition, item)), block = BlockOf(cell);
    const Vec3<T> place = cell - block * T(float{kBlockSide});
    const typename L::Int slot = Gather<L>(slots, 0, L::IndexOf(PageOf<L>(pages, block)));
    if (by_slots)
      return Store<L>(keys, item, slot < int32_t{kSharedSlots} ? AllInts<L>(last_key) : slot);
    Store<L>(keys, item, slot * kBlockNodes + L::ToInt(place.x + 4.0f * place.y + 16.0f * place.z));
  }
};

// Whether a block's own cells have particles. If not, its shares are neither written nor read.
LW_INLINE bool IsOccupied(const View<const int32_t>& starts, int64_t slot) {
  return slot >= kSharedSlots && starts[slot * kBlockNodes] < starts[(slot + 1) * kBlockNodes];
}

// A particle gives a node at d from it the momentum w (v + (C − 4 dt τ) d), and the mass w.
struct ToCells {
  View<const Pace> pace;
  View<const int32_t> starts, order;
  particles::In particles;
  View<Quad> shares;  // A plane of cells for each node that they reach.
  int64_t plane = 0;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    if (item >= kBlockNodes && !IsOccupied(starts, item / kBlockNodes)) return;
    Quads<T> sums[kReachedNodes];
    LW_UNROLL
    for (int z = 0; z < 3; ++z) {
      LW_UNROLL
      for (int i = 0; i < 9; ++i) sums[9 * z + i] = {Broadcast<T>({}), T(0.0f)};
    }
    const typename L::Int zero = AllInts<L>(0);
    const typename L::Int end = item < kBlockNodes ? zero : Load<L>(starts, item + 1);
    const float dt_s = pace[0].dt_s;
    for (typename L::Int next = Load<L>(starts, item); L::Any(next < end); next += 1) {
      Take<L>(L::IndexOf(Gather<L>(order, 0, L::IndexOf(next < end ? next : zero))),
              Select(next < end, T(1.0f), T(0.0f)), dt_s, sums);
    }
    if constexpr (L::kWidth == 1) {
      LW_UNROLL
      for (int node = 0; node < kReachedNodes; ++node)
        StoreQuads<L>(shares, item + node * plane, sums[node]);
    } else {
      for (int node = 0; node < kReachedNodes; ++node)
        StoreQuads<L>(shares, item + node * plane, sums[node]);
    }
  }

  template <class L, class T>
  LW_INLINE void Take(const typename L::Index& index, const T& mass, float dt_s,
                      Quads<T> (&sums)[kReachedNodes]) const {
    const Vec3<T> at = particles.GatherVector<L>(kPosition, index), first = CellOf(at) - at;
    const Tensor<T> stress{particles.GatherVector<L>(kStress, index),
                           particles.GatherVector<L>(kStress + 3, index)};
    Vec3<T> velocity = particles.GatherVector<L>(kVelocity, index), columns[3], weights[3];
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Vec3<T> row = particles.GatherVector<L>(kAffine + 3 * axis, index) -
                          stress.Row(axis) * T(kPerMoment * dt_s);
      velocity[axis] = velocity[axis] + Dot(row, first);
      LW_UNROLL
      for (int i = 0; i < 3; ++i) {
        columns[i][axis] = row[i];
        weights[i][axis] = WeightAt(first[axis] + static_cast<float>(i));
      }
    }
    LW_UNROLL
    for (int row = 0; row < 9; ++row) {
      const int y = row % 3, z = row / 3;
      const T share = mass * weights[y].y * weights[z].z;
      Vec3<T> given =
          velocity + columns[1] * T(static_cast<float>(y)) + columns[2] * T(static_cast<float>(z));
      LW_UNROLL
      for (int x = 0; x < 3; ++x, given += columns[0]) {
        Quads<T>& sum = sums[3 * row + x];
        sum = {sum.v + given * (share * weights[x].x), sum.w + share * weights[x].x};
      }
    }
  }
};

// Finds each node's velocity, and meets the solids there.
struct MoveNodes {
  static constexpr float kSlow = 0.25f;
  // A node this near to a surface stands for it.
  static constexpr float kSceneSkin = 0.45f, kColliderSkin = 0.25f;
  // One this deep in a collider is of matter that has let it pass.
  static constexpr float kEngulfed = 1.5f;

  particles::Obstacles obstacles;
  Material material;
  View<const Pace> pace;
  float gravity = 0, friction = 0;
  // A node slows at this rate when it is still, and not at all from kSlow times that in cells.
  float settling = 0;
  View<const Block> blocks;
  View<const int32_t> starts;
  View<const Quad> shares;
  int64_t plane = 0;
  View<Quad> nodes;
  // The momentum that colliders have given it, and the static scene if that has solids; its place;
  // and the last collider's number, from 1.
  View<Quad> pushes, scene_pushes, places;
  View<int32_t> pushers;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const T zero(0.0f);
    const float dt_s = pace[0].dt_s, fastest = pace[0].fastest;
    const Block& block = blocks[item / kBlockNodes];
    const Vec3<T> place = PlaceInBlock<L>(item), at = place + Broadcast<T>(block.corner);
    const Quads<T> sum = Collect<L>(block, place);
    const T awake = Select(sum.w > zero, Awake(block, place), zero);
    Vec3<T> velocity = Broadcast<T>({});
    if (L::Any(awake > zero)) {
      velocity = sum.v * (1.0f / Max(sum.w, T(1e-20f))) + Broadcast<T>({0, 0, -gravity * dt_s});
      velocity = velocity * (1.0f - dt_s * Max(settling - Length(velocity) * (1 / kSlow), zero));
      if (!obstacles.colliders.empty()) MeetColliders<L>(item, at, sum.w * awake, velocity);
      MeetFixed<L>(item, at, sum.w * awake, velocity);
    }
    // The tally comes first, since a clamp would hide what is not a number.
    const T peak =
        Max(grid::Size(velocity.x), Max(grid::Size(velocity.y), grid::Size(velocity.z))) * awake;
    velocity = Material::Bounded(velocity * awake, -fastest, fastest);
    StoreQuads<L>(nodes, item, {velocity, sum.w});
    return NodeSums<T>{Select(awake > zero, peak, zero), sum.w};
  }

  template <class L, class T>
  LW_INLINE Quads<T> Collect(const Block& block, const Vec3<T>& place) const {
    Quads<T> sum{Broadcast<T>({}), T(0.0f)};
    typename L::Int firsts[8];
    bool any = false;
    LW_UNROLL
    for (int i = 0; i < 8; ++i) {
      const bool occupied = IsOccupied(starts, block.behind[i]);
      firsts[i] = AllInts<L>(occupied ? block.behind[i] * kBlockNodes : 0);
      any |= occupied;
    }
    if (!any) return sum;
    ForEachReached<L>(firsts, place, -1, [&](int node, const Vec3f&, const typename L::Int& cell) {
      const typename L::Index index = L::IndexOf(cell);
      const Quads<T> share =
          ReadQuads<L>([&](int lane) { return shares.At(node * plane + index.of[lane], 1); });
      sum = {sum.v + share.v, sum.w + share.w};
    });
    return sum;
  }

  // 0 if sleeping particles reach it. It would lack their mass and their stress, so it is held
  // still.
  template <class T>
  LW_INLINE static T Awake(const Block& block, const Vec3<T>& place) {
    T awake(1.0f);
    for (int neighbour = 1; neighbour < 8; ++neighbour) {
      if (block.behind[neighbour] != kSleepingSlot) continue;
      const auto into = [&](int axis, const T& at) {
        return (neighbour >> axis & 1) != 0 ? at : T(0.0f);
      };
      awake = Select(Max(into(0, place.x), Max(into(1, place.y), into(2, place.z))) < T(1.5f),
                     T(0.0f), awake);
    }
    return awake;
  }

  // The change that stops it going in, with Coulomb's friction.
  template <class Mask, class T>
  LW_INLINE Vec3<T> Touch(const Mask& touches, const Vec3<T>& normal, const Vec3<T>& apart) const {
    const T stopped = Select(touches, Max(-Dot(apart, normal), T(0.0f)), T(0.0f));
    const Vec3<T> sliding = apart - normal * Dot(apart, normal);
    return normal * stopped -
           sliding * Min(friction * stopped / Max(Length(sliding), T(1e-12f)), T(1.0f));
  }

  template <class L, class T>
  LW_INLINE void AddPush(const View<Quad>& sums, int64_t item, const Vec3<T>& at,
                         const Vec3<T>& momentum) const {
    StoreQuads<L>(sums, item, {LoadQuads<L>(sums, item).v + momentum, T(0.0f)});
    StoreQuads<L>(places, item, {at, T(0.0f)});
  }

  template <class L, class T>
  LW_INLINE void MeetColliders(int64_t item, const Vec3<T>& at, const T& mass,
                               Vec3<T>& velocity) const {
    const T zero(0.0f);
    const T per_pressure = particles::kParticlesPerCell * pace[0].dt_s / Max(mass, T(1e-6f));
    // A collider that ends at a wall has no edge there.
    const Vec3<T> off_walls = OffFixed<L>(at);
    T deepest = zero;
    for (int i = 0; i < obstacles.colliders.size(); ++i) {
      const CellEmitter& collider = obstacles.colliders[i];
      const Vec3<T> offset =
          at - Broadcast<T>(collider.centre - collider.velocity * pace[0].early_s);
      const T distance = collider.Distance(offset);
      const auto touches =
          (distance < T(kColliderSkin)) & (distance > T(-kEngulfed)) & (mass > zero);
      deepest = Min(deepest, distance);
      if (!L::Any(touches)) continue;
      const Vec3<T> normal = collider.NormalAt(offset + off_walls),
                    surface = particles::SurfaceVelocity(collider, offset, normal);
      // It always stops the node from coming in, but drives it on only so hard.
      const T advance = Max(Dot(surface, normal), zero);
      const T driven =
          Clamp(Dot(velocity, normal) +
                    material.MostPressure(advance, collider.outward > 0) * per_pressure,
                zero, advance);
      const Vec3<T> change =
          Touch(touches, normal, velocity - surface + normal * (advance - driven));
      AddPush<L>(pushes, item, at, change * mass);
      Store<L>(pushers, item, touches ? AllInts<L>(i + 1) : Load<L>(pushers, item));
      velocity += change;
    }
    const T creep = particles::CreepingSpeed(gravity) / Max(Length(velocity), T(1e-6f));
    velocity = velocity * Select(deepest > T(-kEngulfed), T(1.0f), Min(creep, T(1.0f)));
  }

  // The way to a place that is half a cell from all that stands still.
  template <class L, class T>
  LW_INLINE Vec3<T> OffFixed(const Vec3<T>& at) const {
    const particles::Nearness<T> near = obstacles.SceneAt<L>(at);
    return obstacles.Confined(at + near.normal * Clamp(0.5f - near.distance, T(0.0f), T(1.0f)),
                              0.5f, 2) -
           at;
  }

  // A node that lies just where a solid meets a wall or the ground has no normal. One at a wall
  // takes that of the face beside it, and one in a corner is held fast.
  template <class L, class T>
  LW_INLINE Vec3<T> TouchScene(const Vec3<T>& at, particles::Nearness<T> near,
                               const Vec3<T>& velocity) const {
    const auto touches = near.distance < T(kSceneSkin);
    const auto lacks_normal = [&] { return touches & (Dot(near.normal, near.normal) < T(0.5f)); };
    if (!L::Any(lacks_normal())) return Touch(touches, near.normal, velocity);
    near.normal = Select(lacks_normal(),
                         obstacles.SceneAt<L>(obstacles.Confined(at, 0.5f, 2)).normal, near.normal);
    return Select(lacks_normal(), -velocity, Touch(touches, near.normal, velocity));
  }

  template <class L, class T>
  LW_INLINE void MeetFixed(int64_t item, const Vec3<T>& at, const T& mass,
                           Vec3<T>& velocity) const {
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (obstacles.IsFlat(axis)) velocity[axis] = 0.0f;
    }
    const particles::Nearness<T> near = obstacles.SceneAt<L>(at);
    if (L::Any(near.distance < T(kSceneSkin))) {
      const Vec3<T> change = TouchScene<L>(at, near, velocity);
      if (!scene_pushes.empty()) AddPush<L>(scene_pushes, item, at, change * mass);
      velocity += change;
    }
    LW_UNROLL
    for (int side = 0; side < 6; ++side) {
      const auto touches = obstacles.ToWall(at, side / 2, side % 2) < T(0.5f);
      if (!obstacles.HasWall(side / 2, side % 2) || !L::Any(touches)) continue;
      Vec3<T> normal = Broadcast<T>({});
      normal[side / 2] = side % 2 == 0 ? 1.0f : -1.0f;
      velocity += Touch(touches, normal, velocity);
    }
  }
};

// Each particle takes its velocity and the gradient C from the nodes, moves, strains and finds its
// stress. Its peak is the greatest hardness.
struct ToParticles {
  static constexpr float kMostDrift = 0.04f;
  // In cells: where a solid starts to hold a particle back, where it stops it, and how far one that
  // is nearer comes out in a substep.
  static constexpr float kHeldFrom = 0.3f, kStoppedAt = 0.05f, kEasing = 0.02f;
  // One this deep in a collider has let it pass.
  static constexpr float kEngulfed = 0.5f;

  particles::Obstacles obstacles;
  Material material;
  View<const Pace> pace;
  int64_t awake = 0;  // The number of particles that are.
  View<const Block> blocks;
  View<const Quad> nodes;
  View<const int32_t> keys;
  particles::Out particles;
  View<const CellEmitter> sources;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const Vec3<T> at = particles.LoadVector<L>(kPosition, item);
    const float dt_s = pace[0].dt_s;
    Vec3<T> velocity = Broadcast<T>({}), rows[3] = {velocity, velocity, velocity};
    const T density =
        Interpolate<L>(item, at, velocity, rows) * (1.0f / particles::kParticlesPerCell);
    Vec3<T> move = particles::MoveInSources(sources, at, velocity * T(dt_s), dt_s);
    // Jelly holds together, and would keep any move that its strain did not know of.
    if (material.model != Model::kJelly) move = KeepOut<L>(item, at, move);
    particles.StoreVector<L>(kPosition, item, obstacles.Confined(at + move, 1e-3f, 0.4f));
    particles.StoreVector<L>(kVelocity, item, velocity);
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      particles.StoreVector<L>(kAffine + 3 * axis, item, rows[axis]);
    const Vec3<T> drift = particles.LoadVector<L>(kDrift, item) * T(1 - dt_s / kCalmS) + move;
    const auto calm = Dot(drift, drift) < T(kMostDrift * kMostDrift);
    particles.StoreVector<L>(kDrift, item, Select(calm, drift, Broadcast<T>({})));
    particles.StoreNumber<L>(kCalm, item,
                             Select(calm, particles.LoadNumber<L>(kCalm, item) + dt_s, T(0.0f)));
    const T hardness = Strain<L>(item, rows, density, dt_s);
    return {Select(IsBefore<L>(item, awake), hardness, T(0.0f)), T(0.0f), T(0.0f)};
  }

  // The nodes' velocity blends to nothing only some way inside a solid, so it would carry particles
  // into it, and through a thin one.
  template <class L, class T>
  LW_INLINE Vec3<T> KeepOut(int64_t item, const Vec3<T>& at, Vec3<T> move) const {
    const float dt_s = pace[0].dt_s, early_s = pace[0].early_s;
    const auto hold = [&](const T& distance, const Vec3<T>& normal, const T& carried) {
      const T held =
          Clamp((kHeldFrom - distance) * (1 / (kHeldFrom - kStoppedAt)), T(0.0f), T(1.0f));
      move += normal * (held * Max(carried - Dot(move, normal), T(0.0f)) +
                        Clamp(-distance, T(0.0f), T(kEasing)));
    };
    for (int i = 0; i < obstacles.colliders.size(); ++i) {
      const CellEmitter& collider = obstacles.colliders[i];
      const Vec3<T> offset =
          at - Broadcast<T>(collider.centre - collider.velocity * (early_s + dt_s));
      const T distance = collider.Distance(offset);
      const auto beside = (distance < T(kHeldFrom)) & (distance > T(-kEngulfed));
      if (!L::Any(beside)) continue;
      const Vec3<T> normal = collider.NormalAt(offset);
      const T speed = Dot(particles::SurfaceVelocity(collider, offset, normal), normal);
      const auto crushed = PressureOn<L>(item, normal) >
                           material.MostPressure(Max(speed, T(0.0f)), collider.outward > 0);
      hold(Select(beside, Select(crushed, Max(distance, T(0.0f)), distance), T(kHeldFrom)), normal,
           Select(crushed, Min(speed, T(0.0f)), speed) * dt_s);
    }
    const particles::Nearness<T> near = obstacles.SceneAt<L>(at);
    hold(near.distance, near.normal, T(0.0f));
    LW_UNROLL
    for (int side = 0; side < 6; ++side) {
      Vec3<T> normal = Broadcast<T>({});
      normal[side / 2] = side % 2 == 0 ? 1.0f : -1.0f;
      const T distance = obstacles.ToWall(at, side / 2, side % 2);
      if (obstacles.HasWall(side / 2, side % 2) && L::Any(distance < T(kHeldFrom)))
        hold(distance, normal, T(0.0f));
    }
    return Material::Bounded(move, -kLongestMove, kLongestMove);
  }

  template <class L, class T>
  LW_INLINE T PressureOn(int64_t item, const Vec3<T>& normal) const {
    const Tensor<T> stress{particles.LoadVector<L>(kStress, item),
                           particles.LoadVector<L>(kStress + 3, item)};
    return -Dot(normal, Vec3<T>{Dot(stress.Row(0), normal), Dot(stress.Row(1), normal),
                                Dot(stress.Row(2), normal)});
  }

  // Returns the mass at the nodes.
  template <class L, class T>
  LW_INLINE T Interpolate(int64_t item, const Vec3<T>& at, Vec3<T>& velocity,
                          Vec3<T> (&rows)[3]) const {
    const Vec3<T> cell = CellOf(at), place = cell - BlockOf(cell) * T(float{kBlockSide});
    const typename L::Index slot = L::IndexOf(Load<L>(keys, item) / kBlockNodes);
    typename L::Int firsts[8];
    LW_UNROLL
    for (int i = 0; i < 8; ++i)
      firsts[i] = L::GenerateInts([&](int lane) { return blocks[slot.of[lane]].ahead[i]; });
    T mass(0.0f);
    ForEachReached<L>(firsts, place, 1, [&](int, const Vec3f& step, const typename L::Int& node) {
      const Vec3<T> offset = (cell - at) + Broadcast<T>(step);
      const Quads<T> there = GatherQuads<L>(nodes, L::IndexOf(node).of);
      const T weight = WeightAt(offset.x) * WeightAt(offset.y) * WeightAt(offset.z);
      const Vec3<T> share = there.v * weight;
      mass = mass + there.w * weight;
      velocity += share;
      LW_UNROLL
      for (int axis = 0; axis < 3; ++axis) rows[axis] += offset * (kPerMoment * share[axis]);
    });
    return mass;
  }

  // With D = dt C, the tensor b becomes (1 + D) b (1 + D)ᵀ, and then loses what the material cannot
  // bear.
  template <class L, class T>
  LW_INLINE T Strain(int64_t item, const Vec3<T> (&rows)[3], const T& density, float dt_s) const {
    Tensor<T> stretch{particles.LoadVector<L>(kStretch, item),
                      particles.LoadVector<L>(kStretch + 3, item)};
    Vec3<T> d[3], db[3];
    LW_UNROLL
    for (int i = 0; i < 3; ++i) {
      d[i] = rows[i] * T(dt_s);
      db[i] = d[i] + Vec3<T>{Dot(d[i], stretch.Row(0)), Dot(d[i], stretch.Row(1)),
                             Dot(d[i], stretch.Row(2))};
    }
    LW_UNROLL
    for (int i = 0; i < 3; ++i) {
      const int p = (i + 1) % 3, q = (i + 2) % 3;
      stretch.on[i] = stretch.on[i] + (2.0f * db[i][i] + Dot(db[i], d[i]));
      stretch.off[i] = stretch.off[i] + (db[p][q] + db[q][p] + Dot(db[p], d[q]));
    }
    const Principal<T> principal = Principal<T>::Of(stretch);
    Vec3<T> trial, lost;
    LW_UNROLL
    for (int i = 0; i < 3; ++i)
      trial[i] = 0.5f * Log1p(Clamp(principal.values[i], T(-0.95f), T(19.0f)));
    const Response<T> response =
        material.Respond(trial, particles.LoadNumber<L>(kPlastic, item), density, dt_s);
    LW_UNROLL
    for (int i = 0; i < 3; ++i) {
      const auto flows = Abs(response.strain[i] - trial[i]) > T(0.0f);
      lost[i] = Select(flows, Expm1(2.0f * response.strain[i]) - principal.values[i], T(0.0f));
    }
    Tensor<T> stress{Broadcast<T>({}), Broadcast<T>({})};
    principal.AddTo(stretch, lost);
    principal.AddTo(stress, response.stress);
    particles.StoreVector<L>(kStretch, item, stretch.on);
    particles.StoreVector<L>(kStretch + 3, item, stretch.off);
    particles.StoreVector<L>(kStress, item, stress.on);
    particles.StoreVector<L>(kStress + 3, item, stress.off);
    particles.StoreNumber<L>(kPlastic, item, response.plastic);
    return response.hardness;
  }
};

// Particles near these bodies are no longer calm.
struct Stir {
  static constexpr float kReach = 2;

  View<const CellEmitter> bodies;
  particles::Out particles;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const Vec3<T> at = particles.LoadVector<L>(kPosition, item);
    T calm = particles.LoadNumber<L>(kCalm, item);
    for (int i = 0; i < bodies.size(); ++i)
      calm = Select(bodies[i].Distance(at - Broadcast<T>(bodies[i].centre)) < T(kReach), T(0.0f),
                    calm);
    particles.StoreNumber<L>(kCalm, item, calm);
  }
};

}  // namespace leeward::mpm
