// What moves particles before and after the constraints: the air, gravity, hands and contacts.
#pragma once

#include "kernels/deform/access.h"

namespace leeward::deform {

// The planes that each particle may have to stay in front of, as a normal and a distance.
inline constexpr int kMostWalls = 4;

// The wind at each particle, between the corners of its body's box.
struct SampleWind {
  Particles particles;
  View<Quad> winds;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const BodyRow& row = particles.RowOf(item);
    const Vec3<T> from = LoadQuads<L>(particles.bases, item).v - Broadcast<T>(row.low_m);
    const auto blend = [&](int axis, const Vec3<T>& low, const Vec3<T>& high) {
      return low + (high - low) * Clamp(from[axis] * row.per_size[axis], T(0.0f), T(1.0f));
    };
    const auto line = [&](int first) {
      return blend(0, Broadcast<T>(row.winds_mps[first]), Broadcast<T>(row.winds_mps[first + 1]));
    };
    StoreQuads<L>(winds, item,
                  {blend(2, blend(1, line(0), line(2)), blend(1, line(4), line(6))), T(0.0f)});
  }
};

// The air's force on a triangle is ½ ρ C A |u| (u·n) n, with u the wind that it feels, and on a
// link ½ ρ C d L |u| times the part of u that is across it. Friction adds a share along u, which is
// what makes a flag stream, and cloth has the pressure of its lift too. Each corner gets an equal
// part, which this writes.
struct Blow {
  Particles particles;
  View<const Quad> winds;
  Faces faces;
  View<Quad> forces;
  float dt_s = 0;

  static constexpr float kFriction = 0.04f;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const int32_t *a = faces.From<L>(item, 0), *b = faces.From<L>(item, 1),
                  *c = faces.From<L>(item, 2);
    const Quads<T> base = GatherQuads<L>(particles.bases, a);
    const Vec3<T> corner = base.v + GatherQuads<L>(particles.points, a).v;
    const Vec3<T> side = particles.PlaceAt<L>(b) - corner;
    const T width = faces.Get<L>(item, kWidth);
    const auto is_link = width > T(0.0f);
    const Vec3<T> axis =
        Select(is_link, side * width, Cross(side, particles.PlaceAt<L>(c) - corner) * T(0.5f));
    const Vec3<T> first = GatherQuads<L>(particles.velocities, a).v;
    const Vec3<T> others =
        GatherQuads<L>(particles.velocities, b).v + GatherQuads<L>(particles.velocities, c).v;
    const Vec3<T> felt =
        GatherQuads<L>(winds, a).v -
        Select(is_link, first * T(0.5f) + others * T(0.25f), (first + others) * T(1.0f / 3));
    const T square = Max(Dot(axis, axis), T(1e-24f));
    const Vec3<T> along = axis * (Dot(felt, axis) / square);
    // No substep may take it past the wind's own speed.
    const T rate = Min(faces.Get<L>(item, kDrag) * Sqrt(square * Dot(felt, felt)),
                       faces.Get<L>(item, kMostDrag) * (1 / dt_s));
    const Vec3<T> drag = (Select(is_link, felt - along, along) + felt * T(kFriction)) * rate;
    StoreQuads<L>(forces, item, {drag + axis * (base.w * (1.0f / 3)), T(0.0f)});
  }
};

// What particles have pushed on colliders with in a step. A particle has a slot in each plane for
// each of the first colliders that it meets, and any more count as the last of those.
struct Touches {
  static constexpr int kPlanes = 3;

  View<int32_t> shapes;  // The place of each in the batch's list, plus 1. It is 0 in a free slot.
  View<Quad> impulses;

  template <class L>
  LW_INLINE void Add(int64_t item, int shape, const Vec3<typename L::Float>& impulse) const {
    using T = typename L::Float;
    const typename L::Int none = AllInts<L>(0), own = AllInts<L>(shape + 1);
    auto left = Dot(impulse, impulse) > T(0.0f);
    for (int plane = 0; plane < kPlanes && L::Any(left); ++plane) {
      const int64_t slot = plane * (shapes.size() / kPlanes) + item;
      const typename L::Int held = Load<L>(shapes, slot);
      const auto takes =
          plane + 1 == kPlanes ? left : decltype(left)(left & ((held == none) | (held == own)));
      Store<L>(shapes, slot, (takes & (held == none)) ? own : held);
      StoreQuads<L>(
          impulses, slot,
          {LoadQuads<L>(impulses, slot).v + Select(takes, impulse, Broadcast<T>({})), T(0.0f)});
      left = left & !takes;
    }
  }
};

struct Predict {
  Particles particles;
  Lists faces;  // Padded with a force of zero.
  View<const Quad> forces;
  View<const Quad> liquid_loads;  // More force on each particle, unless it is empty.
  View<const Grab> grabs;
  View<Quad> predicted;
  float elapsed_s = 0;  // In the step, at the substep's end.
  float dt_s = 0;
  // The times for which it moves at its old velocity, and at its new one.
  float old_s = 0, new_s = 0;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const BodyRow& row = particles.RowOf(item);
    const Quads<T> point = LoadQuads<L>(particles.points, item),
                   old = LoadQuads<L>(particles.velocities, item);
    const T per_kg = 1.0f / Max(old.w, T(1e-20f));
    const auto limited = [](const Vec3<T>& v, const T& most) {
      return v * Min(most / Max(Length(v), T(1e-20f)), T(1.0f));
    };
    Vec3<T> force = faces.Sum<L>(item, forces) + Broadcast<T>(row.gravity_mps2) * old.w;
    if (!liquid_loads.empty()) force += LoadQuads<L>(liquid_loads, item).v;
    const Vec3<T> frame = Broadcast<T>(row.frame_mps);
    Vec3<T> velocity =
        old.v + force * (per_kg * dt_s) - (old.v - frame) * T(Min(row.damping_per_s * dt_s, 1.0f));
    for (int index = row.first_grab; index < row.first_grab + row.grabs; ++index) {
      const Grab& grab = grabs[index];
      const Vec3<T> wanted =
          (Broadcast<T>(grab.from_m + grab.velocity_mps * elapsed_s) - particles.PlaceOf<L>(item)) /
          T(dt_s);
      const T most =
          Select(ItemsFrom<L>(item) == grab.particle, per_kg * (grab.force_n * dt_s), T(0.0f));
      velocity += limited(wanted - velocity, most);
    }
    const Vec3<T> own = velocity - frame;
    const auto too_fast = Dot(own, own) > T(row.fastest_mps * row.fastest_mps);
    if (L::Any(too_fast))
      velocity = Select(too_fast, frame + limited(own, T(row.fastest_mps)), velocity);
    velocity = Select(point.w > T(0.0f), velocity, old.v);
    const Vec3<T> next = point.v + old.v * T(old_s) + velocity * T(new_s);
    StoreQuads<L>(particles.points, item, {next, point.w});
    StoreQuads<L>(predicted, item, {next, T(0.0f)});
    StoreQuads<L>(particles.velocities, item, {velocity, old.w});
    particles.AddLoad<L>(item, point.w, force * T(dt_s * dt_s));
  }
};

// Turns the constraints' moves into velocity, and meets colliders. It tallies the
// fastest self-colliding particle, in thicknesses a second, and as what is gained the sum of v².
struct Finish {
  Particles particles;
  View<const Quad> predicted, nudges, walls;
  View<const CellEmitter> shapes;
  Touches touches;
  int64_t count = 0;    // Of particles.
  float elapsed_s = 0;  // In the step, at the substep's end.
  float dt_s = 0, drift_s = 0;

  // It stops what moves in, and Coulomb's friction takes its share of that from the sliding.
  template <class L>
  LW_INLINE void Touch(const BodyRow& row, const typename L::Float& depth,
                       const Vec3<typename L::Float>& normal,
                       const Vec3<typename L::Float>& surface_mps, Vec3<typename L::Float>& move,
                       Vec3<typename L::Float>& velocity) const {
    using T = typename L::Float;
    const Vec3<T> apart = velocity - surface_mps, sliding = apart - normal * Dot(apart, normal);
    const T zero(0.0f), stopped = Select(depth > zero, Max(-Dot(apart, normal), zero), zero);
    const Vec3<T> held =
        sliding * Min(row.friction * stopped / Max(Length(sliding), T(1e-20f)), T(1.0f));
    move += normal * Max(depth, zero) - held * T(dt_s);
    velocity += normal * stopped - held;
  }

  // `free_kg` is 0 for what is pinned.
  template <class L>
  LW_INLINE void MeetShape(int64_t item, const BodyRow& row, int index,
                           const typename L::Float& free_kg, const Vec3<typename L::Float>& base,
                           Vec3<typename L::Float>& move, Vec3<typename L::Float>& velocity) const {
    using T = typename L::Float;
    const CellEmitter& shape = shapes[index];
    const Vec3<T> offset = base + move - Broadcast<T>(shape.centre + shape.velocity * elapsed_s);
    const T zero(0.0f), depth = row.margin_m - shape.Distance(offset);
    if (!L::Any(depth > zero)) return;
    const Vec3<T> before = velocity;
    Touch<L>(row, depth, shape.NormalAt(offset), shape.VelocityAt(offset), move, velocity);
    if (index < row.first_shape + row.colliders)
      touches.Add<L>(item, index, (before - velocity) * free_kg);
  }

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const BodyRow& row = particles.RowOf(item);
    const Quads<T> point = LoadQuads<L>(particles.points, item),
                   old = LoadQuads<L>(particles.velocities, item);
    const Vec3<T> base = LoadQuads<L>(particles.bases, item).v;
    Vec3<T> move = point.v;
    if (row.thickness_m > 0) move += LoadQuads<L>(nudges, item).v;
    Vec3<T> velocity = old.v + (move - LoadQuads<L>(predicted, item).v) * T(1 / dt_s);
    move += old.v * T(drift_s);
    const auto is_free = point.w > T(0.0f);
    for (int index = row.first_shape; index < row.first_shape + row.shapes; ++index)
      MeetShape<L>(item, row, index, Select(is_free, old.w, T(0.0f)), base, move, velocity);
    for (int index = row.walls - 1; index >= 0; --index) {
      const Quads<T> wall = LoadQuads<L>(walls, index * count + item);
      Touch<L>(row, wall.w + row.margin_m - Dot(wall.v, base) - Dot(wall.v, move), wall.v,
               Broadcast<T>({}), move, velocity);
    }
    velocity = Select(is_free, velocity, old.v);
    StoreQuads<L>(particles.points, item,
                  {Select(is_free, move, point.v + old.v * T(drift_s)), point.w});
    StoreQuads<L>(particles.velocities, item, {velocity, old.w});
    T pace(0.0f);
    if (row.thickness_m > 0)
      pace = Select(old.w > T(0.0f),
                    Length(velocity - Broadcast<T>(row.frame_mps)) / row.thickness_m, pace);
    return {pace, Dot(velocity, velocity), T(0.0f)};
  }
};

}  // namespace leeward::deform
