// Trilinear interpolation, at a different point in each lane.
#pragma once

#include "kernels/grid/layout.h"

namespace leeward::grid {

// Where one kind of value lies, and the first and last places that have one.
struct Lattice {
  Vec3f offset, first, last;

  // Of the cells' own faces or centres, with the ghosts on some sides.
  LW_INLINE static Lattice Of(const GridLayout& shape, int axis, Sides ghosts = 0) {
    const auto first = [&](int a) { return a != axis && HasSide(ghosts, a, 0) ? 0.0f : 1.0f; };
    const auto last = [&](int a, int cells) {
      return static_cast<float>(cells + (a == axis || HasSide(ghosts, a, 1) ? 1 : 0));
    };
    return {OffsetOf(axis),
            {first(0), first(1), first(2)},
            {last(0, shape.cells.x), last(1, shape.cells.y), last(2, shape.cells.z)}};
  }
  LW_INLINE static Lattice OfNodes(const GridLayout& shape) {
    return {{}, {1, 1, 1}, Cast<float>(shape.cells) + Vec3f{1, 1, 1}};
  }

  // The nearest point within it, counted in its own places.
  template <class T>
  LW_INLINE Vec3<T> Nearest(const Vec3<T>& point) const {
    return {Clamp(point.x - offset.x, T(first.x), T(last.x)),
            Clamp(point.y - offset.y, T(first.y), T(last.y)),
            Clamp(point.z - offset.z, T(first.z), T(last.z))};
  }
};

template <class T>
LW_INLINE T Lerp(const T& a, const T& b, const T& share) {
  return a + (b - a) * share;
}

// The eight values around a point, x fastest.
template <class T>
struct Corners {
  T at[8];
  Vec3<T> share;

  LW_INLINE T Value() const {
    return Lerp(Lerp(Lerp(at[0], at[1], share.x), Lerp(at[2], at[3], share.x), share.y),
                Lerp(Lerp(at[4], at[5], share.x), Lerp(at[6], at[7], share.x), share.y), share.z);
  }
  LW_INLINE Vec3<T> Gradient() const {
    const auto along = [&](int step, int a, int b, const T& first, const T& second) {
      return Lerp(Lerp(at[step] - at[0], at[a + step] - at[a], first),
                  Lerp(at[b + step] - at[b], at[a + b + step] - at[a + b], first), second);
    };
    return {along(1, 2, 4, share.y, share.z), along(2, 1, 4, share.x, share.z),
            along(4, 1, 2, share.x, share.y)};
  }
  LW_INLINE T Least() const {
    return Min(Min(Min(at[0], at[1]), Min(at[2], at[3])),
               Min(Min(at[4], at[5]), Min(at[6], at[7])));
  }
  LW_INLINE T Most() const {
    return Max(Max(Max(at[0], at[1]), Max(at[2], at[3])),
               Max(Max(at[4], at[5]), Max(at[6], at[7])));
  }
};

// Corners past the lattice's last place have no weight, but must be finite.
template <class L, class T = typename L::Float>
LW_INLINE Corners<T> CornersAt(const GridLayout& shape, const Lattice& lattice, const In& field,
                               int plane, const Vec3<T>& point) {
  const Vec3<T> at = lattice.Nearest(point);
  const auto low = [](const T& value, float first, float last) {
    return Min(Truncate(value), T(Max(last - 1, first)));
  };
  const Vec3<T> place{low(at.x, lattice.first.x, lattice.last.x),
                      low(at.y, lattice.first.y, lattice.last.y),
                      low(at.z, lattice.first.z, lattice.last.z)};
  const typename L::Index index = L::IndexOf(shape.IndexAt<L>(place));
  Corners<T> corners;
  corners.share = at - place;
  LW_UNROLL
  for (int pair = 0; pair < 4; ++pair) {
    GatherPairs<L>(field, plane * shape.floats + pair % 2 * shape.row + pair / 2 * shape.plane,
                   index, corners.at[2 * pair], corners.at[2 * pair + 1]);
  }
  return corners;
}

template <class L, class T = typename L::Float>
LW_INLINE Vec3<T> InterpolateFaces(const GridLayout& shape, const In& faces, const Vec3<T>& point) {
  return {CornersAt<L>(shape, Lattice::Of(shape, 0), faces, 0, point).Value(),
          CornersAt<L>(shape, Lattice::Of(shape, 1), faces, 1, point).Value(),
          CornersAt<L>(shape, Lattice::Of(shape, 2), faces, 2, point).Value()};
}

}  // namespace leeward::grid
