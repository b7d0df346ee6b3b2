// Solids as the open share of each face (Batty, Bertails and Bridson, 2007), from a signed distance
// at the nodes. What crosses a face is `open u + (1 − open) wall`.
#pragma once

#include "kernels/grid/emitter.h"
#include "kernels/grid/layout.h"

namespace leeward::grid {

// In cells. A wall this thick holds a layer of nodes however it lies, so nothing passes through it.
inline constexpr float kLeastWall = 1.5f;
// Distances are true only up to here.
inline constexpr float kFarCells = 4;

// Of the face across `axis`, from `distance(offset to a node)`. Slivers are shut: they would carry
// nothing, and slow the pressure solver.
template <class T, class Distance>
LW_INLINE T OpenShare(int axis, const Distance& distance) {
  const Vec3i a{axis != 0 ? 1 : 0, axis == 0 ? 1 : 0, 0},
      b{0, axis == 2 ? 1 : 0, axis != 2 ? 1 : 0};
  const T corners[] = {distance(Vec3i{}), distance(a), distance(b), distance(a + b)};
  T outside(0.0f), all(1e-4f);
  LW_UNROLL
  for (int corner = 0; corner < 4; ++corner) {
    outside = outside + Max(corners[corner], T(0.0f));
    all = all + Abs(corners[corner]);
  }
  const T share = outside / all;
  return Select(share > T(0.05f), Select(share > T(0.995f), T(1.0f), share), T(0.0f));
}

template <class L>
LW_INLINE typename L::Float OpenShareIn(const GridLayout& shape, const In& distances, int axis,
                                        int64_t item) {
  return OpenShare<typename L::Float>(axis, [&](const Vec3i& step) {
    return Load<L>(distances, item + shape.IndexOf(step) - shape.begin);
  });
}

// Negative if a cell's centre is in a solid. Every wall has a layer of those.
template <class L>
LW_INLINE typename L::Float CentreDistance(const GridLayout& shape, const In& distances,
                                           int64_t item) {
  typename L::Float sum(0.0f);
  LW_UNROLL
  for (int i = 0; i < 8; ++i)
    sum = sum + Load<L>(distances, item + i % 2 + i / 2 % 2 * shape.row + i / 4 * shape.plane);
  return 0.125f * sum;
}

struct PlaceColliders {
  GridLayout shape;
  View<const CellEmitter> colliders;
  In fixed;
  Out distances;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const Vec3<T> node = shape.PlaceOf<L>(item);
    T distance = Load<L>(fixed, item);
    for (int i = 0; i < colliders.size(); ++i)
      distance = Min(distance, colliders[i].Distance(node - Broadcast<T>(colliders[i].centre)));
    Store<L>(distances, item, distance);
  }
};

struct OpenFaces {
  GridLayout shape;
  Sides open_sides = 0;
  View<const CellEmitter> colliders;
  In fixed, distances;
  Out open, wall;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const Vec3<T> place = shape.PlaceOf<L>(item);
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      T held = shape.Holds(place, axis);
      if (!HasSide(open_sides, axis, 0)) held = Select(place[axis] < T(1.5f), T(0.0f), held);
      if (!HasSide(open_sides, axis, 1))
        held = Select(place[axis] > T(shape.cells[axis] + 0.5f), T(0.0f), held);
      const T share = held * OpenShareIn<L>(shape, distances, axis, item);
      T velocity(0.0f);
      if (!colliders.empty()) {
        const T moving = held * OpenShareIn<L>(shape, fixed, axis, item) - share;
        if (L::Any(moving > T(0.0f))) {
          velocity = NearestVelocity(place + Broadcast<T>(OffsetOf(axis)))[axis] * moving /
                     Max(1.0f - share, T(1e-6f));
        }
      }
      Store<L>(open, item + axis * shape.floats, share);
      Store<L>(wall, item + axis * shape.floats, velocity);
    }
  }

  template <class T>
  LW_INLINE Vec3<T> NearestVelocity(const Vec3<T>& point) const {
    T nearest(1e30f);
    Vec3<T> velocity;
    for (int i = 0; i < colliders.size(); ++i) {
      const Vec3<T> offset = point - Broadcast<T>(colliders[i].centre);
      const T distance = colliders[i].Distance(offset);
      velocity = Select(distance < nearest, colliders[i].VelocityAt(offset), velocity);
      nearest = Min(distance, nearest);
    }
    return velocity;
  }
};

// A face at the grid's edge, or a ghost's, at which the world outside sets the velocity.
struct RimFace {
  int32_t index = -1;  // With its plane's offset.
  bool ghost = false;
  float velocity = 0;
};

// An item is a RimFace.
struct SetRim {
  View<const RimFace> faces;
  Out open, wall;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    for (int lane = 0; lane < L::kWidth && item + lane < faces.size(); ++lane) {
      const RimFace& face = faces[item + lane];
      const float share = face.ghost ? 1 : open[face.index];
      wall[face.index] += (face.velocity - wall[face.index]) * share;
      open[face.index] = 0;
    }
  }
};

// An item is a RimFace, whose velocity is what the pressure outside adds for each unit of `fall`.
struct PressRim {
  float fall = 0;
  View<const RimFace> faces;
  Out velocity;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    for (int lane = 0; lane < L::kWidth && item + lane < faces.size(); ++lane)
      velocity[faces[item + lane].index] += fall * faces[item + lane].velocity;
  }
};

// It gains the force on one collider along an axis, and loses the torque about it.
//
// Each face that the collider blocks bears the difference in pressure across it. That pressure is
// the cells', which lie up to a cell from the true surface, so the weight of the fluid in between
// is taken back. Otherwise a box of 8 cells would be up to an eighth too buoyant.
struct SumLoad {
  GridLayout shape;
  // With `owners`, it gives only the centre, and the solid is the nodes that have `owner` there.
  CellEmitter collider;
  int axis = 0;
  float weight = 0;  // The pressure that the fluid gains in a cell of depth.
  In fixed, fill, pressure;
  In owners;
  float owner = 0;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const Vec3<T> place = shape.PlaceOf<L>(item), node = place - Broadcast<T>(collider.centre);
    const T away =
        owners.empty() ? collider.Distance(node) : 9.0f * (Load<L>(owners, item) - owner);
    if (!L::Any(Abs(away) < T(3.0f))) return {};
    Vec3<T> force, torque;
    LW_UNROLL
    for (int across = 0; across < 3; ++across) {
      const int64_t before = item - shape.Stride(across);
      const Vec3<T> arm = node + Broadcast<T>(OffsetOf(across));
      T blocked, inside;
      Measure<L>(item, across, node, blocked, inside);
      Vec3<T> push;
      push[across] = blocked * (Load<L>(pressure, before) - Load<L>(pressure, item));
      if (across == 2) {
        const auto wet = Max(Load<L>(fill, before), Load<L>(fill, item)) > T(0.5f);
        push.z = push.z - Select(wet, weight * (blocked - inside), T(0.0f));
      }
      push = push * Select(Abs(away) < T(3.0f), shape.Holds(place, across), T(0.0f));
      force += push;
      torque += Cross(arm, push);
    }
    const Vec3<T> along =
        Broadcast<T>({axis == 0 ? 1.0f : 0.0f, axis == 1 ? 1.0f : 0.0f, axis == 2 ? 1.0f : 0.0f});
    return {.gained = Dot(force, along), .lost = Dot(torque, along)};
  }

  // The shares that the solid has of a face, and of the cell's worth of room around it.
  template <class L, class T>
  LW_INLINE void Measure(int64_t item, int across, const Vec3<T>& node, T& blocked,
                         T& inside) const {
    const auto scene = [&](const Vec3i& step) {
      return Load<L>(fixed, item + shape.IndexOf(step) - shape.begin);
    };
    const T free = OpenShare<T>(across, scene);
    if (!owners.empty()) {
      const T middle = 0.25f * (scene({}) + scene({1, 0, 0}) + scene({0, 1, 0}) + scene({1, 1, 0}));
      blocked = 1.0f - free;
      inside = Clamp(0.5f - middle, T(0.0f), T(1.0f));
      return;
    }
    blocked = free - OpenShare<T>(across, [&](const Vec3i& step) {
                return Min(scene(step), collider.Distance(node + Broadcast<T>(Cast<float>(step))));
              });
    inside =
        free * collider.substance *
        Clamp(0.5f - collider.Distance(node + Broadcast<T>(OffsetOf(across))), T(0.0f), T(1.0f));
  }
};

}  // namespace leeward::grid
