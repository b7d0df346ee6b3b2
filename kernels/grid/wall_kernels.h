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

// A node's owner is the solid that is nearest to it: a collider's index, or one of these.
inline constexpr int32_t kNoOwner = -1;
constexpr int32_t OwnerOfStatic(int32_t number) { return kNoOwner - 1 - number; }

struct PlaceColliders {
  GridLayout shape;
  View<const CellEmitter> colliders;
  In fixed;
  View<const int32_t> fixed_owners;
  Out distances;
  View<int32_t> owners;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const Vec3<T> node = shape.PlaceOf<L>(item);
    T distance = Load<L>(fixed, item);
    typename L::Int owner = Load<L>(fixed_owners, item);
    for (int i = 0; i < colliders.size(); ++i) {
      const T own = colliders[i].Distance(node - Broadcast<T>(colliders[i].centre));
      owner = own < distance ? AllInts<L>(i) : owner;
      distance = Min(distance, own);
    }
    Store<L>(distances, item, distance);
    Store<L>(owners, item, owner);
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

}  // namespace leeward::grid
