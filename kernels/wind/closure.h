// The turbulence closure: the gusts set an eddy viscosity, and what its stress takes from the wind
// becomes gusts. It is a one-equation model (Deardorff, 1980), whose k is half the trace of the
// SH's covariance, less the weather's own.
//
// The viscosity mixes only the wind's departure from the log law. The law's own shear carries the
// stress that goes with it, so an undisturbed profile is exact.
//
// Near the ground the weather's eddies are a few cells wide, and mix too. Higher up they are far
// larger than a wake, and only carry it about. So their part fades with height, as in a
// detached-eddy simulation (Spalart and others, 1997).
#pragma once

#include "kernels/wind/cell_access.h"

namespace leeward {

// Lengths are in cells, and a viscosity is over the cell's size, so in m/s. The parts add as
// squares. The cases in tests/scenes/wake_cases.h chose these together.
struct Closure {
  float per_gust = 0.095f;   // ν = this times √k.
  float least = 0.02f;       // ν = this times a face's difference in velocity.
  float dissipation = 0.1f;  // ε = this times k^(3/2).
  float diffusion = 1;       // Of gusts, over ν.
  float isotropy = 0.6f;     // The share of new gusts that pressure spreads evenly (Rotta, 1951).

  // The weather's eddies have the log law's length ℓ = κ z. Upward they give ν = ℓ u*, which
  // refills a long wake.
  float friction = 0.065f;    // u*, over the wind at 10 m.
  float longest_eddy = 4.5f;  // The ℓ by which that has faded out.
  float break_up = 10;        // They wear smaller eddies down, as if √k were this times u*.
  // They also swing a wake from side to side: ν = ℓ times `swing` √k, or `most_swing` u*.
  float swing = 1.3f, most_swing = 5;
  float longest_swing = 2.5f;
  float upward_swing = 0.12f;  // Its square, over the sideways one's.
};

template <class T>
LW_INLINE T GustEnergy(const T& mean_intensity) {
  return (1.5f * kShConstant) * mean_intensity;
}

// What a face's stress needs of each of its cells.
template <class T>
struct Eddies {
  T exposure;    // The ambient speed, over that at 10 m.
  T own, swing;  // Squared viscosities.
};

// The stress through a face, into B, for a unit of area and density.
template <class T>
struct Shear {
  Vec3<T> lawful;     // What the log law makes of A's velocity less B's.
  Vec3<T> departure;  // The rest of that difference.
  T viscosity;        // Of the departure.
  T law_viscosity;
};

struct Turbulence {
  Closure closure;
  float ambient_energy;  // k of the weather's gusts, at 10 m and above.
  float friction_mps;
  float per_ambient_mps;  // One over the wind at 10 m.
  float most_viscosity;   // That is stable for as long as its force is held.
  Exposures exposure;
  View<const float> mixing, gusts;

  template <class Cells>
  LW_INLINE auto Of(const Cells& cells) const {
    using T = decltype(ReadScalar(cells, mixing));
    const T speed = exposure.SpeedOf(cells), zero(0.0f);
    const T energy = Max(
        GustEnergy(cells.Read(gusts, 3, 0)) - ambient_energy * Min(speed * speed, T(1.0f)), zero);
    const float most_mps = closure.most_swing * friction_mps;
    const T swing = Faded(ReadScalar(cells, mixing), closure.longest_swing) *
                    Min((closure.swing * closure.swing) * energy, T(most_mps * most_mps));
    return Eddies<T>{speed, (closure.per_gust * closure.per_gust) * energy,
                     Select(speed > zero, swing, zero)};
  }

  template <class Face, class T>
  LW_INLINE Shear<T> At(const Face& face, const Vec3<T>& velocity_a, const Eddies<T>& b,
                        const Vec3<T>& velocity_b) const {
    const T zero(0.0f);
    Eddies<T> a = Of(face.beyond);
    const auto outdoors = a.exposure * b.exposure > zero;
    // The law's shear goes with the local speed. But where a hill speeds the wind up, its large
    // eddies have no time to follow.
    Vec3<T> sum = velocity_a + velocity_b;
    const T speed = Length(sum);
    const T share = Select(
        outdoors, (a.exposure - b.exposure) / Max(a.exposure + b.exposure, speed * per_ambient_mps),
        zero);
    Shear<T> shear{sum * share, velocity_a - velocity_b - sum * share, zero, zero};
    T squared = (closure.least * closure.least) * Dot(shear.departure, shear.departure) +
                0.5f * (a.own + b.own);
    T swing = 0.5f * (a.swing + b.swing);
    if constexpr (Face::kMayBeLevel) {
      const T law = face.Mixing(mixing);
      swing = Select(law > zero, swing * closure.upward_swing, swing);
      squared =
          squared +
          Select(outdoors, friction_mps * friction_mps * Faded(law, closure.longest_eddy), zero);
      shear.law_viscosity = Min(law * speed * Abs(share), T(most_viscosity));
    }
    shear.viscosity = Min(Sqrt(squared + swing), T(most_viscosity));
    return shear;
  }

  // ε / k, times a cell's size. `share` is that of the weather's gusts.
  template <class T>
  LW_INLINE T DecayRate(const T& energy, const T& share) const {
    constexpr float kLeastMps = 1;  // Or faint gusts would linger for ever.
    const float weather_mps = closure.break_up * friction_mps;
    return closure.dissipation *
           Sqrt(Max(energy, T(0.0f)) + share * (weather_mps * weather_mps) + kLeastMps * kLeastMps);
  }

  // The covariance that the stress's `work` adds, given the gradient of each of the velocity's
  // components. Only shear makes turbulence: air that just turns or stretches makes none (Kato and
  // Launder, 1993).
  template <class T>
  LW_INLINE Symmetric3<T> Produced(const T& work, const Vec3<T>& x, const Vec3<T>& y,
                                   const Vec3<T>& z) const {
    Vec3<T> curl{z.y - y.z, x.z - z.x, y.x - x.y};
    const T all = Dot(x, x) + Dot(y, y) + Dot(z, z), turning = Dot(curl, curl);
    const T per_all = 1.0f / Max(all, T(1e-18f));
    const T made = Max(work, T(0.0f)) * Sqrt(turning * Max(all + all - turning, T(0.0f))) * per_all;
    const T even = made * (closure.isotropy / 3), aimed = made * (1 - closure.isotropy) * per_all;
    return {even + aimed * Dot(x, x), even + aimed * Dot(y, y), even + aimed * Dot(z, z),
            aimed * Dot(x, y),        aimed * Dot(x, z),        aimed * Dot(y, z)};
  }

 private:
  // The log law's coefficient, `mixing`, is ℓ².
  template <class T>
  LW_INLINE static T Faded(const T& length_squared, float longest) {
    const T left = Max(1.0f - length_squared * (1 / (longest * longest)), T(0.0f));
    return length_squared * left * left;
  }
};

}  // namespace leeward
