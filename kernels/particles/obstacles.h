// What particles run into, as kernels see it: the box's walls, the static scene and the colliders.
#pragma once

#include "kernels/device/quads.h"
#include "kernels/grid/emitter.h"
#include "kernels/grid/interpolate.h"
#include "kernels/grid/wall_kernels.h"

namespace leeward::particles {

// The static scene's signed distance is kept in bricks of this many cells a side, each with all of
// its own nodes. Those with no surface near them share one of the first two.
inline constexpr int kBrickSide = 16, kBrickRow = kBrickSide + 1;
inline constexpr int kBrickFloats = kBrickRow * kBrickRow * kBrickRow;
enum SharedBrick { kOpenBrick, kSolidBrick, kSharedBricks };
// A page that is not a brick has not been measured, or is a slope, counting down from the second.
inline constexpr int32_t kUnmeasured = -1, kFirstSlope = -2;

template <class T>
struct Nearness {
  T distance;      // Negative inside.
  Vec3<T> normal;  // Outward.
};

// A collider's `outward` is the speed at which it grows, along its normal.
template <class T>
LW_INLINE Vec3<T> SurfaceVelocity(const CellEmitter& collider, const Vec3<T>& offset,
                                  const Vec3<T>& normal) {
  return Broadcast<T>(collider.velocity) + Cross(Broadcast<T>(collider.spin), offset) +
         normal * T(collider.outward);
}

// Matter that a collider has overtaken creeps at most this fast, in cells and seconds.
LW_INLINE float CreepingSpeed(float gravity) { return 0.5f * Sqrt(Max(gravity, 25.0f)); }

struct Obstacles {
  Vec3f low, high;
  grid::Sides open_sides = 0;
  Vec3f bricks;               // Along each axis.
  View<const int32_t> pages;  // Each place's brick, x fastest.
  grid::In distances;
  View<const Quad>
      slopes;  // Ground that is a plane: its normal, and its distance at the brick's corner.
  // For each distance, the number of the nearest solid, from 1, or 0. It is empty if none has one.
  View<const int32_t> solids;
  View<const CellEmitter> colliders;

  LW_INLINE bool HasWall(int axis, int side) const {
    return !grid::HasSide(open_sides, axis, side);
  }
  // A box one cell thick is a flow in two dimensions, which its sides do not drag.
  LW_INLINE bool IsFlat(int axis) const { return high[axis] - low[axis] < 1.5f; }
  template <class T>
  LW_INLINE T ToWall(const Vec3<T>& at, int axis, int side) const {
    return side == 0 ? at[axis] - low[axis] : high[axis] - at[axis];
  }
  template <class T>
  LW_INLINE T ToWalls(const Vec3<T>& at) const {
    T distance(grid::kFarCells);
    LW_UNROLL
    for (int side = 0; side < 6; ++side) {
      if (HasWall(side / 2, side % 2)) distance = Min(distance, ToWall(at, side / 2, side % 2));
    }
    return distance;
  }
  // Within the sides that are walls by `skin`, and at most `past` beyond the others.
  template <class T>
  LW_INLINE Vec3<T> Confined(Vec3<T> at, float skin, float past) const {
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      at[axis] = Clamp(at[axis], T(low[axis] + (HasWall(axis, 0) ? skin : -past)),
                       T(high[axis] - (HasWall(axis, 1) ? skin : -past)));
    return at;
  }

  // Past the box's sides, it is as at the nearest point within them.
  template <class L, class T>
  LW_INLINE Nearness<T> SceneAt(const Vec3<T>& at) const {
    Vec3<T> cell;
    grid::Corners<T> corners;
    const typename L::Int zero = AllInts<L>(0), page = PageAt<L>(at, cell, corners.share);
    Nearness<T> near{T(grid::kFarCells), Broadcast<T>({})};
    if (const auto sloping = page < kUnmeasured; L::Any(sloping)) {
      const Quads<T> slope =
          GatherQuads<L>(slopes, L::IndexOf(sloping ? kFirstSlope - page : zero).of);
      near = {Select(sloping, slope.w + Dot(slope.v, cell + corners.share), near.distance),
              Select(sloping, slope.v, near.normal)};
    }
    const auto measured = page > int32_t{kOpenBrick};
    if (!L::Any(measured)) return near;
    const typename L::Index node = NodeOf<L>(measured ? page : zero, cell);
    LW_UNROLL
    for (int pair = 0; pair < 4; ++pair)
      GatherPairs<L>(distances, kBrickRow * (pair % 2 + pair / 2 * kBrickRow), node,
                     corners.at[2 * pair], corners.at[2 * pair + 1]);
    return {Select(measured, corners.Value(), near.distance),
            Select(measured, Normalized(corners.Gradient()), near.normal)};
  }

  // Of the nearest node.
  template <class L, class T>
  LW_INLINE typename L::Int SolidAt(const Vec3<T>& at) const {
    Vec3<T> cell, share;
    const typename L::Int page = PageAt<L>(at, cell, share);
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) cell[axis] = cell[axis] + Truncate(share[axis] + 0.5f);
    return Gather<L>(solids, 0, NodeOf<L>(page > 0 ? page : AllInts<L>(kOpenBrick), cell));
  }

  // It also finds the point's cell in the brick, and its place in that.
  template <class L, class T>
  LW_INLINE typename L::Int PageAt(const Vec3<T>& at, Vec3<T>& cell, Vec3<T>& share) const {
    Vec3<T> brick;
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const T from = Clamp(at[axis] - low[axis], T(0.0f), T(high[axis] - low[axis] - 1e-3f));
      brick[axis] = Truncate(from * (1.0f / kBrickSide));
      cell[axis] = Truncate(from) - brick[axis] * float{kBrickSide};
      share[axis] = from - Truncate(from);
    }
    return Gather<L>(pages, 0,
                     L::IndexOf(L::ToInt(brick.x + bricks.x * (brick.y + bricks.y * brick.z))));
  }
  template <class L, class T>
  LW_INLINE static typename L::Index NodeOf(const typename L::Int& brick, const Vec3<T>& node) {
    return L::IndexOf(L::ToInt(node.x + float{kBrickRow} * (node.y + float{kBrickRow} * node.z)) +
                      brick * kBrickFloats);
  }
};

}  // namespace leeward::particles
