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

struct Obstacles {
  Vec3f low, high;
  grid::Sides open_sides = 0;
  Vec3f bricks;               // Along each axis.
  View<const int32_t> pages;  // Each place's brick, x fastest.
  grid::In distances;
  View<const Quad>
      slopes;  // Ground that is a plane: its normal, and its distance at the brick's corner.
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
    Vec3<T> brick, cell;
    grid::Corners<T> corners;
    LW_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const T from = Clamp(at[axis] - low[axis], T(0.0f), T(high[axis] - low[axis] - 1e-3f));
      brick[axis] = Truncate(from * (1.0f / kBrickSide));
      cell[axis] = Truncate(from) - brick[axis] * float{kBrickSide};
      corners.share[axis] = from - Truncate(from);
    }
    const typename L::Int zero = AllInts<L>(0);
    const typename L::Int page = Gather<L>(
        pages, 0, L::IndexOf(L::ToInt(brick.x + bricks.x * (brick.y + bricks.y * brick.z))));
    Nearness<T> near{T(grid::kFarCells), Broadcast<T>({})};
    if (const auto sloping = page < kUnmeasured; L::Any(sloping)) {
      const Quads<T> slope =
          GatherQuads<L>(slopes, L::IndexOf(sloping ? kFirstSlope - page : zero).of);
      near = {Select(sloping, slope.w + Dot(slope.v, cell + corners.share), near.distance),
              Select(sloping, slope.v, near.normal)};
    }
    const auto measured = page > int32_t{kOpenBrick};
    if (!L::Any(measured)) return near;
    const typename L::Index node =
        L::IndexOf(L::ToInt(cell.x + float{kBrickRow} * (cell.y + float{kBrickRow} * cell.z)) +
                   (measured ? page : zero) * kBrickFloats);
    LW_UNROLL
    for (int pair = 0; pair < 4; ++pair)
      GatherPairs<L>(distances, kBrickRow * (pair % 2 + pair / 2 * kBrickRow), node,
                     corners.at[2 * pair], corners.at[2 * pair + 1]);
    return {Select(measured, corners.Value(), near.distance),
            Select(measured, Normalized(corners.Gradient()), near.normal)};
  }
};

}  // namespace leeward::particles
