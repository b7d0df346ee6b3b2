// Trilinear interpolation at particles that are sorted by cell.
//
// One set of lanes mostly has a few cells of one row. All their corners then lie in three by three
// short runs of a field, which are read whole and dealt out to the lanes. Any other set gathers its
// corners, and gets the same values.
#pragma once

#include "kernels/device/runs.h"
#include "kernels/grid/interpolate.h"

namespace leeward::liquid {

// A point for each lane.
template <class L, class T = typename L::Float>
class Cluster {
 public:
  LW_INLINE explicit Cluster(const Vec3<T>& points) : points_{points.x, points.y, points.z} {
    if constexpr (kPermutes<L>) least_ = {Least(points.x), Least(points.y), Least(points.z)};
  }

  // As grid::CornersAt.
  LW_INLINE grid::Corners<T> CornersOf(const grid::GridLayout& shape, const grid::Lattice& lattice,
                                       const grid::In& field, int plane) const {
    if constexpr (kPermutes<L>) {
      const Vec3<T> at = lattice.Nearest(points_), place = LowCorner(lattice, at),
                    first = LowCorner(lattice, lattice.Nearest(least_)), step = place - first;
      // Both corners along x must be in a run.
      const T farthest = Max(Max(step.y, step.z), step.x - (kRun - 3));
      if (!L::Any(farthest > T(1.0f))) {
        grid::Corners<T> corners;
        corners.share = at - place;
        Deal(shape, field, plane * shape.floats + shape.IndexAt<L>(first)[0], step, corners.at);
        return corners;
      }
    }
    return grid::CornersAt<L>(shape, lattice, field, plane, points_);
  }

  // As grid::InterpolateFaces.
  LW_INLINE Vec3<T> OfFaces(const grid::GridLayout& shape, const grid::In& faces) const {
    return {CornersOf(shape, grid::Lattice::Of(shape, 0), faces, 0).Value(),
            CornersOf(shape, grid::Lattice::Of(shape, 1), faces, 1).Value(),
            CornersOf(shape, grid::Lattice::Of(shape, 2), faces, 2).Value()};
  }

 private:
  // Two runs, a row apart, fill the lanes.
  static constexpr float kRun = L::kWidth / 2.0f;

  LW_INLINE static Vec3<T> LowCorner(const grid::Lattice& lattice, const Vec3<T>& at) {
    const auto low = [&](int axis) {
      return Min(Truncate(at[axis]), T(Max(lattice.last[axis] - 1, lattice.first[axis])));
    };
    return {low(0), low(1), low(2)};
  }

  // In every lane.
  template <int kBy = L::kWidth / 2>
  LW_INLINE static T Least(const T& values) {
    const T least = Min(values, L::template Shift<kBy, 2 * kBy>(values, values));
    if constexpr (kBy > 1) {
      return Least<kBy / 2>(least);
    } else {
      return least;
    }
  }

  // A lane's lowest corner is `step` places from `first`. The runs end within the field's margin.
  LW_INLINE static void Deal(const grid::GridLayout& shape, const grid::In& field, int64_t first,
                             const Vec3<T>& step, T (&corners)[8]) {
    const typename L::Int place = L::ToInt(step.x + step.y * kRun);
    LW_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      T layers[3];
      LW_UNROLL
      for (int z = 0; z < 3; ++z) {
        const int64_t run = first + corner / 2 * shape.row + z * shape.plane;
        layers[z] = Permute<L>(LoadHalves<L>(field, run, run + shape.row), place + corner % 2);
      }
      corners[corner] = Select(step.z > T(0.0f), layers[1], layers[0]);
      corners[corner + 4] = Select(step.z > T(0.0f), layers[2], layers[1]);
    }
  }

  Vec3<T> points_, least_;
};

}  // namespace leeward::liquid
