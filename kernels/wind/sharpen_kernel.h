// Second-order transport of velocity and gusts, as a correction after the merge.
//
// The merge carries the upwind cell's mean through a face. What really crosses is the part of that
// cell nearest the face, which differs by (1 - ν) σ / 2, for a slope σ and a Courant number ν. The
// slope is limited by van Leer's monotonised central rule (1977), so no new peak appears. Density
// is left alone, and with it the ledger.
#pragma once

#include "kernels/graph/neighbors.h"
#include "kernels/wind/cell_access.h"
#include "kernels/wind/merge.h"

namespace leeward {

// An item is a cell, which the merge has already written to `next`.
struct SharpenBricks {
  StepConstants step;
  View<const Brick> bricks;
  BrickShapes shapes;
  // A plane an axis: 1 where both of a cell's faces are open, so that it has a slope, or else 0.
  View<const float> sloped;
  View<const float> state;
  View<float> next;

  template <class L>
  LW_INLINE void Run(int64_t cell) const {
    using T = typename L::Float;
    const Brick& brick = bricks[cell / kBrickCells];
    const T volume = L::Load(shapes[brick.shape].volume + (cell & (kBrickCells - 1)));
    if (!L::Any(volume > T(0.0f))) return;
    const AdjacentCells<L> cells{cell};
    const T per_mass = 1.0f / (Max(volume, T(0.5f)) * cells.Read(next, kFlowChannels, kDensity));
    Symmetric3<T> restored;
    Along<L, 0>(brick, cell, per_mass, restored);
    Along<L, 1>(brick, cell, per_mass, restored);
    Along<L, 2>(brick, cell, per_mass, restored);

    // The merge made gusts of the kinetic energy that it blurred away, and part of that is back.
    Sh<T> gusts = ShFromForms(restored);
    LW_UNROLL
    for (int i = 0; i < kShCount; ++i) {
      const T left = cells.Read(next, kFlowChannels, kIntensity + i) - gusts.c[i];
      cells.Write(next, kFlowChannels, kIntensity + i, i == 0 ? Max(left, T(0.0f)) : left);
    }
  }

  template <class T>
  LW_INLINE static T Slope(const T& behind, const T& ahead) {
    const T mean = 0.5f * (behind + ahead);
    return Max(Min(2.0f * Min(behind, ahead), mean), T(0.0f)) +
           Min(Max(2.0f * Max(behind, ahead), mean), T(0.0f));
  }

  template <class L, int kAxis, class T>
  LW_INLINE void Along(const Brick& brick, int64_t cell, const T& per_mass,
                       Symmetric3<T>& restored) const {
    const AdjacentCells<L> own{cell};
    const Across<L, 2 * kAxis> low(brick, cell);
    const Across<L, 2 * kAxis + 1> high(brick, cell);
    const Across<L, 2 * kAxis, 2> lower(brick, cell);
    const Across<L, 2 * kAxis + 1, 2> higher(brick, cell);
    const auto read = [&](const auto& cells, int channel) {
      return cells.Read(state, kFlowChannels, channel);
    };
    // The mass that goes up the axis through a face, times (1 - ν) / 2, over the cell's.
    const auto carried = [&](const auto& from, const auto& to, int face) {
      const T a = read(from, kDensity), b = read(to, kDensity);
      const T courant = step.dt_per_cell *
                        SpeedThrough(read(from, kVelocity + kAxis) + read(to, kVelocity + kAxis), a,
                                     b, step.signal_mps);
      return courant * Select(courant > T(0.0f), a, b) * (0.5f - 0.5f * Abs(courant)) * per_mass *
             L::Load(shapes[brick.shape].area[face] + (cell & (kBrickCells - 1)));
    };
    const T in = carried(low, own, 2 * kAxis), out = carried(own, high, 2 * kAxis + 1), zero(0.0f);
    const T of_low = Max(in, zero) * low.Read(sloped, 3, kAxis);
    const T of_own = (Max(-in, zero) - Max(out, zero)) * own.Read(sloped, 3, kAxis);
    const T of_high = Min(out, zero) * high.Read(sloped, 3, kAxis);

    struct Steps {
      T below, above, low_slope, high_slope;
    };
    const auto correct = [&](int channel) -> Steps {
      const T behind = read(low, channel), here = read(own, channel), ahead = read(high, channel);
      const Steps steps{here - behind, ahead - here,
                        Slope(behind - read(lower, channel), here - behind),
                        Slope(ahead - here, read(higher, channel) - ahead)};
      own.Write(next, kFlowChannels, channel,
                own.Read(next, kFlowChannels, channel) + of_low * steps.low_slope +
                    of_own * Slope(steps.below, steps.above) + of_high * steps.high_slope);
      return steps;
    };
    const Steps x = correct(kVelocity), y = correct(kVelocity + 1), z = correct(kVelocity + 2);
    for (int i = 0; i < kShCount; ++i) correct(kIntensity + i);

    const auto restore = [&](const T& weight, const Vec3<T>& difference, const Vec3<T>& slope) {
      const T share =
          Min(Dot(slope, difference) / Max(Dot(difference, difference), T(1e-12f)), T(1.0f));
      restored.AddOuter(difference * (2.0f * weight * share), difference);
    };
    restore(of_low, {x.below, y.below, z.below}, {x.low_slope, y.low_slope, z.low_slope});
    restore(-of_high, {x.above, y.above, z.above}, {x.high_slope, y.high_slope, z.high_slope});
  }
};

}  // namespace leeward
