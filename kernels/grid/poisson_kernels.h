// The parts of conjugate gradients and of multigrid, for the matrix
//
//   (A x)_i = leak_i x_i + Σ link_ij (x_i − x_j),
//
// in which j are the six cells beside i. `inverse` is one over the diagonal, and 0 where a cell is
// not an unknown. Such a cell has no links, so most kernels pass it over, whatever it holds.
#pragma once

#include "kernels/device/runs.h"
#include "kernels/device/sum.h"
#include "kernels/grid/field.h"

namespace leeward::grid {

struct Matrix {
  In links, inverse;

  // Σ link · value(offset), over the cells beside the item.
  template <class L, class Value>
  LW_INLINE typename L::Float Linked(const GridLayout& shape, int64_t item,
                                     const Value& value) const {
    const auto along = [&](int axis) {
      const int step = shape.Stride(axis);
      const int64_t face = item + axis * shape.floats;
      return Load<L>(links, face) * value(-step) + Load<L>(links, face + step) * value(step);
    };
    return along(0) + along(1) + along(2);
  }
};

// Two Jacobi sweeps with these weights are the Chebyshev polynomial that is least over the modes
// that a coarser grid cannot hold: those whose eigenvalue, over the diagonal, is from 1/3 to 2.
inline constexpr float kFirstWeight = 0.5695f, kSecondWeight = 1.7319f;

struct InvertDiagonal {
  GridLayout shape;
  In links, leak;
  Out inverse;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const T diagonal =
        Load<L>(leak, item) + Matrix{links}.Linked<L>(shape, item, [](int) { return 1.0f; });
    Store<L>(inverse, item, Select(diagonal > T(1e-6f), 1.0f / Max(diagonal, T(1e-6f)), T(0.0f)));
  }
};

// Over a coarse grid: the sum of a plane's values in the eight finer cells of each cell, or with an
// axis, on the four finer faces of each face.
struct Restrict {
  GridLayout shape, fine_shape;
  int axis = kCentres;
  float scale = 1;
  In fine;
  Out coarse;
  In inverse;  // The coarse grid's. If it is given, lanes that have no unknown get 0.

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    if (!inverse.empty() && !L::Any(Load<L>(inverse, item) > T(0.0f)))
      return Store<L>(coarse, item, T(0.0f));
    const Vec3<T> place = shape.PlaceOf<L>(item);
    const T held = shape.Holds(place);
    const Vec3<T> first = (place * T(2.0f) - Broadcast<T>({1, 1, 1})) * held;
    const typename L::Index index = L::IndexOf(fine_shape.IndexAt<L>(first));
    const int plane = axis % kCentres;
    T sum(0.0f);
    LW_UNROLL
    for (int pair = 0; pair < 4; ++pair) {
      if ((axis == 1 && pair % 2 == 1) || (axis == 2 && pair / 2 == 1)) continue;
      T west, east;
      GatherPairs<L>(
          fine, plane * fine_shape.floats + pair % 2 * fine_shape.row + pair / 2 * fine_shape.plane,
          index, west, east);
      sum = sum + (axis == 0 ? west : west + east);
    }
    Store<L>(coarse, plane * shape.floats + item, sum * held * scale);
  }
};

// Adds to each unknown its coarser cell's value.
struct Prolong {
  GridLayout shape, coarse_shape;
  In inverse, coarse;
  Out x;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    if (!L::Any(Load<L>(inverse, item) > T(0.0f))) return;
    const Vec3<T> at = (shape.PlaceOf<L>(item) + Broadcast<T>({1, 1, 1})) * T(0.5f);
    const Vec3<T> place{Truncate(at.x), Truncate(at.y),
                        Min(Truncate(at.z), T(coarse_shape.cells.z + 1.0f))};
    Store<L>(x, item, Load<L>(x, item) + GatherNear<L>(coarse, coarse_shape.IndexAt<L>(place)));
  }
};

// Both sweeps, from x = 0.
struct SmoothFromZero {
  GridLayout shape;
  Matrix matrix;
  In b;
  Out x;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const T inverse = Load<L>(matrix.inverse, item);
    if (!L::Any(inverse > T(0.0f))) return;
    const auto first = [&](int step) {
      return Load<L>(b, item + step) * Load<L>(matrix.inverse, item + step);
    };
    constexpr float kBoth = kFirstWeight * kSecondWeight;
    Store<L>(x, item,
             (kFirstWeight + kSecondWeight - kBoth) * first(0) +
                 kBoth * inverse * matrix.Linked<L>(shape, item, first));
  }
};

// One sweep. It sums b · next.
struct Smooth {
  GridLayout shape;
  Matrix matrix;
  float weight = 1;
  In b, x;
  Out next;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const T inverse = Load<L>(matrix.inverse, item);
    if (!L::Any(inverse > T(0.0f))) return {};
    const T own = Load<L>(x, item), right = Load<L>(b, item);
    const T linked =
        matrix.Linked<L>(shape, item, [&](int step) { return Load<L>(x, item + step); });
    const T value =
        Select(inverse > T(0.0f), own + weight * (inverse * (right + linked) - own), T(0.0f));
    Store<L>(next, item, value);
    return Summand(right * value);
  }
};

// b − A x, which is 0 where there is no unknown. It is only as exact as multigrid needs.
struct RoughResidual {
  GridLayout shape;
  Matrix matrix;
  In b, x;
  Out residual;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    using T = typename L::Float;
    const T inverse = Load<L>(matrix.inverse, item);
    T left(0.0f);
    if (L::Any(inverse > T(0.0f))) {
      const T linked =
          matrix.Linked<L>(shape, item, [&](int step) { return Load<L>(x, item + step); });
      left =
          Select(inverse > T(0.0f),
                 Load<L>(b, item) + linked - Load<L>(x, item) / Max(inverse, T(1e-30f)), T(0.0f));
    }
    Store<L>(residual, item, left);
  }
};

// A x, from differences, so that a deep liquid's pressure costs no accuracy. It sums x · A x.
struct Multiply {
  GridLayout shape;
  Matrix matrix;
  In leak, x;
  Out product;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    if (!L::Any(Load<L>(matrix.inverse, item) > T(0.0f))) return {};
    const T own = Load<L>(x, item);
    const T value = Load<L>(leak, item) * own + matrix.Linked<L>(shape, item, [&](int step) {
      return own - Load<L>(x, item + step);
    });
    Store<L>(product, item, value);
    return Summand(own * value);
  }
};

struct Factors {
  float scale = 1, add = 0;
};

// y = scale · y + add · x at unknowns, and 0 elsewhere, where `everywhere` says that it may not be
// yet. Its peak is the largest result.
struct Combine {
  GridLayout shape;
  In inverse;
  Out y;
  In x;
  Factors given;
  View<const Factors> found;  // If there is one, it stands for those.
  bool everywhere = false;

  template <class L>
  LW_INLINE Tally<typename L::Float> Run(int64_t item) const {
    using T = typename L::Float;
    const auto unknown = Load<L>(inverse, item) > T(0.0f);
    if (!everywhere && !L::Any(unknown)) return {};
    Factors by = given;
    if (!found.empty()) by = found[0];
    T value(0.0f);
    if (by.scale != 0) value = by.scale * Load<L>(y, item);
    if (by.add != 0) value = value + by.add * Load<L>(x, item);
    value = Select(unknown, value, T(0.0f));
    Store<L>(y, item, value);
    return {Size(value)};
  }
};

// The coarser levels are too small to be worth a launch each.
using CoarseKernels = OneBlock<1024, FillValues, InvertDiagonal, Restrict, Prolong, SmoothFromZero,
                               Smooth, RoughResidual, Combine>;

}  // namespace leeward::grid
