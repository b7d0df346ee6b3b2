// Higher-order transport, as a correction to what MergeGusts has written.
//
// The blends carry the upwind cell's mean through a face. What really crosses is the part of that
// cell nearest the face. For velocity that is found to third order (Leonard, 1979), and held as a
// force until the next merge. For gusts the slope is limited by van Leer's monotonised central rule
// (1977), so that no new peak appears. Density is left alone, and with it the ledger.
#pragma once

#include "kernels/wind/merge.h"

namespace leeward {

struct Sharpen {
  Stream stream;
  Collisions collisions;
  // Over h: a pair of steps, the time since the last merge, and the time until the next.
  float pair_per_cell, since_per_cell, hold_per_cell;
  View<const float> gusts, more_gusts;
  View<float> next, more_next, forces;

  template <class L, class T = typename L::Float>
  LW_INLINE Tally<T> Run(const BrickCell<L>& cell) const {
    Vec3<T> force = ReadVector(cell.own, forces), first, second;
    Along<0>(cell, force, first, second);
    Along<1>(cell, force, first, second);
    Along<2>(cell, force, first, second);
    WriteVector(cell.own, forces, force);
    const T per_mass =
        since_per_cell / (ReadScalar(cell.own, stream.densities) * Max(cell.volume(), T(0.5f)));
    first = ReadVector(cell.own, next) + first * per_mass;
    first.x = Max(T(0.0f), first.x);
    WriteVector(cell.own, next, first);
    WriteVector(cell.own, more_next, ReadVector(cell.own, more_next) + second * per_mass);
    return {};
  }

  template <class Cells>
  LW_INLINE void Keep(const Cells& /*cells*/) const {}

 private:
  // Of a face's corrections.
  template <class T, class Mask>
  struct Weights {
    Mask comes_in;
    T across, upwind;  // Of the velocity's differences: across the face, and before it.
    T gusts;
  };

  // Up an axis: across each face, and across the other face of its upwind cell.
  template <class T>
  struct Steps {
    T low, before_low, high, before_high;
  };

  // Half the limited slope.
  template <class T>
  LW_INLINE static T HalfSlope(const T& behind, const T& ahead) {
    const T zero(0.0f);
    return Clamp(0.25f * (behind + ahead), Min(Max(behind, ahead), zero),
                 Max(Min(behind, ahead), zero));
  }

  template <class Face, class T>
  LW_INLINE auto WeightsAt(const Face& face, const T& density, const Vec3<T>& velocity) const {
    const T zero(0.0f);
    Crossing<T> other = stream.At(face, density, velocity);
    const auto comes_in = other.mass > zero;
    // Where streams collide, their blend is real.
    const T mass = Select(comes_in, Select(face.Has(kSlopedIn), other.mass, zero),
                          Select(face.Has(kSlopedOut), -other.mass, zero)) *
                   (1.0f - collisions.Of(Select(comes_in, other.velocity, velocity),
                                         Select(comes_in, other.a, other.b),
                                         Select(comes_in, velocity, other.velocity)));
    // Third order gives the upwind difference a sixth. But the force lags the flow by half its
    // time, and so leans further upwind the further the air goes. It has that sixth at a third of a
    // cell.
    const T speed = 0.5f * Abs(other.a + other.b);
    const T upwind = 1.0f / 12 + 0.25f * Min(hold_per_cell * speed, T(1.0f));
    // A step's own length has already undone a little of the blur.
    const T carried = mass * (1.0f - pair_per_cell * speed);
    // All axes count, or a slanting wind would sharpen more than it blurs.
    Vec3<T> sum = other.velocity + velocity;
    const T courant = (0.5f * since_per_cell) * (Abs(sum.x) + Abs(sum.y) + Abs(sum.z));
    return Weights<T, decltype(other.mass > zero)>{
        comes_in, carried * (0.5f - upwind), carried * upwind, mass * Max(1.0f - courant, zero)};
  }

  template <int kAxis, class L, class T>
  LW_INLINE void Along(const BrickCell<L>& cell, Vec3<T>& force, Vec3<T>& first,
                       Vec3<T>& second) const {
    const typename BrickCell<L>::template Face<2 * kAxis> low{cell};
    const typename BrickCell<L>::template Face<2 * kAxis + 1> high{cell};
    const Across<L, 2 * kAxis, 2> lower(cell.runs.neighbors, cell.own.first);
    const Across<L, 2 * kAxis + 1, 2> higher(cell.runs.neighbors, cell.own.first);
    const T density = ReadScalar(cell.own, stream.densities);
    Vec3<T> velocity = ReadVector(cell.own, stream.velocities);
    auto of_low = WeightsAt(low, density, velocity);
    auto of_high = WeightsAt(high, density, velocity);

    const auto steps = [&](const View<const float>& plane, int channel) {
      const T here = cell.own.Read(plane, 3, channel);
      const T behind = low.beyond.Read(plane, 3, channel),
              ahead = high.beyond.Read(plane, 3, channel);
      const T below = here - behind, above = ahead - here;
      return Steps<T>{below, Select(of_low.comes_in, behind - lower.Read(plane, 3, channel), above),
                      above,
                      Select(of_high.comes_in, higher.Read(plane, 3, channel) - ahead, below)};
    };
    const auto limited = [&](Steps<T> at) {
      return of_low.gusts * HalfSlope(at.low, at.before_low) -
             of_high.gusts * HalfSlope(at.high, at.before_high);
    };
    LW_UNROLL
    for (int i = 0; i < 3; ++i) {
      Steps<T> at = steps(stream.velocities, i);
      force[i] = force[i] + of_low.across * at.low + of_low.upwind * at.before_low -
                 of_high.across * at.high - of_high.upwind * at.before_high;
      first[i] = first[i] + limited(steps(gusts, i));
      second[i] = second[i] + limited(steps(more_gusts, i));
    }
  }
};

}  // namespace leeward
