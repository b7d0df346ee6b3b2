// A marker-and-cell grid (Harlow and Welch, 1965): scalars at cells' centres, and each component of
// velocity on the faces across it.
//
// Kernels measure in cells and seconds. Cell (x, y, z) spans from there to (x + 1, y + 1, z + 1),
// and its index is also that of its lowest corner, its node, and of its three lowest faces. Cells
// count from 1, inside one layer of ghosts. A field is one or more planes of `floats` each.
#pragma once

#include "kernels/device/kernel.h"
#include "kernels/math/vector.h"

namespace leeward::grid {

using In = View<const float>;
using Out = View<float>;

// In place of an axis: the values lie at cells' centres.
inline constexpr int kCentres = 3;

// Bit 2a is the low side of axis a, and bit 2a + 1 its high side.
using Sides = uint32_t;
inline constexpr Sides kTop = 32, kAllButBottom = 47, kAllSides = 63;
LW_INLINE bool HasSide(Sides sides, int axis, int high) {
  return (sides >> (2 * axis + high) & 1) != 0;
}

struct GridLayout {
  Vec3i cells;
  int row = 0, plane = 0;
  // An item is an index. Margins before and after them let any item read two cells away.
  int begin = 0, end = 0;
  int64_t floats = 0;

  GridLayout() = default;
  explicit GridLayout(const Vec3i& size)
      : cells(size),
        row(size.x + 2),
        plane(row * (size.y + 2)),
        begin(static_cast<int>(WholeGroups(2 * (plane + row + 1)))),
        end(begin + static_cast<int>(WholeGroups(int64_t{plane} * (size.z + 2)))),
        floats(end + begin) {}

  LW_INLINE int Stride(int axis) const {
    return axis == 0 ? 1 : axis == 1 ? row : axis == 2 ? plane : 0;
  }
  LW_INLINE int IndexOf(const Vec3i& at) const { return begin + at.x + at.y * row + at.z * plane; }
  // Floats count exactly within one plane.
  template <class L>
  LW_INLINE typename L::Int IndexAt(const Vec3<typename L::Float>& place) const {
    return L::ToInt(place.x + place.y * static_cast<float>(row) + static_cast<float>(begin)) +
           L::ToInt(place.z) * plane;
  }

  template <class L>
  LW_INLINE Vec3<typename L::Float> PlaceOf(int64_t item) const {
    using T = typename L::Float;
    const auto index = static_cast<uint32_t>(item - begin);
    const uint32_t z = index / static_cast<uint32_t>(plane);
    T x = CountFrom<L>(index - z * plane);
    T y = Truncate((x + 0.5f) / static_cast<float>(row));
    const T planes = Truncate((y + 0.5f) / static_cast<float>(cells.y + 2));
    x = x - y * static_cast<float>(row);
    y = y - planes * static_cast<float>(cells.y + 2);
    return {x, y, planes + static_cast<float>(z)};
  }

  // 1 if the place is a cell, or for an axis, one of the cells' faces across it. Otherwise 0.
  template <class T>
  LW_INLINE T Holds(const Vec3<T>& place, int axis = kCentres) const {
    const auto room = [&](int a, const T& at, int count) {
      return Min(at, static_cast<float>(count + (a == axis ? 2 : 1)) - at);
    };
    return Clamp(
        Min(Min(room(0, place.x, cells.x), room(1, place.y, cells.y)), room(2, place.z, cells.z)),
        T(0.0f), T(1.0f));
  }
};

// From a place to where the values of an axis's faces, or of the centres, lie.
LW_INLINE Vec3f OffsetOf(int axis) {
  return {axis == 0 ? 0.0f : 0.5f, axis == 1 ? 0.0f : 0.5f, axis == 2 ? 0.0f : 0.5f};
}

// Component `of` of a field on faces, where the values of `axis` lie.
template <class L>
LW_INLINE typename L::Float ComponentAt(const GridLayout& shape, const In& faces, int of, int axis,
                                        int64_t item) {
  const int64_t at = item + of * shape.floats;
  if (of == axis) return Load<L>(faces, at);
  const int on = shape.Stride(of), back = shape.Stride(axis);
  return 0.25f * ((Load<L>(faces, at) + Load<L>(faces, at + on)) +
                  (Load<L>(faces, at - back) + Load<L>(faces, at + on - back)));
}

template <class L>
LW_INLINE Vec3<typename L::Float> VectorAt(const GridLayout& shape, const In& faces, int axis,
                                           int64_t item) {
  return {ComponentAt<L>(shape, faces, 0, axis, item), ComponentAt<L>(shape, faces, 1, axis, item),
          ComponentAt<L>(shape, faces, 2, axis, item)};
}

// |value|, or infinity if it is not a number. As a tally's peak, it tells whether a state is sound.
template <class T>
LW_INLINE T Size(const T& value) {
  const T infinity(__builtin_huge_valf());
  return Select(Abs(value) < infinity, Abs(value), infinity);
}

}  // namespace leeward::grid
