// The arithmetic of one wave vector and of one texel, which the host's synthesis and the GPU's
// share.
//
// With A the wave that travels along k and B the conjugate of the one against it, the height's
// transform is h = A exp(-iωt) + B exp(iωt) (Tessendorf, "Simulating Ocean Water", 2004).
#pragma once

#include "kernels/math/fft.h"

namespace leeward::ocean {

// Every ω is a whole number of cycles in this time, so a phase is exact however late it is.
inline constexpr double kLoopS = 4096;

enum WavePlane {
  kCycles,                // In kLoopS; under 2^16.
  kLeaning,               // Water's level motion over its vertical one, over |k|.
  kPhases,                // Unit A, and unit B.
  kBefore = kPhases + 4,  // |A| and |B| at the mark before,
  kAfter = kBefore + 2,   // and at the one after.
  kWavePlanes = kAfter + 2
};

// A texel's values, for the water whose place at rest it is. Two at a time share a complex
// transform.
enum Field {
  kShiftX,
  kShiftY,
  kHeight,
  kFlowX,
  kFlowY,
  kFlowZ,
  kMotionFields,
  kSlopeX = kMotionFields,
  kSlopeY,  // Of the height.
  kStretchXX,
  kStretchYY,
  kStretchXY,  // Derivatives of the shift.
  kFoam,
  kFields
};

struct Evolution {
  // The share of the loop that has passed, in parts so short that each times kCycles is exact.
  float loop[3] = {};
  float mark_share = 0;
  float choppiness = 0;
  float k_step = 0;  // Between wave vectors.
};

struct Foaming {
  float kept = 0;
  float below = 0;  // Foam forms where the Jacobian is under this,
  float gain = 0;   // by this much for each unit.
};

template <class T>
struct Wave {
  Complex<T> height, rate;
  T kx, ky, leaning;
};

// Less the nearest whole number. Floats of this size are whole, so adding and subtracting it
// rounds.
template <class T>
LW_INLINE T Fraction(const T& x) {
  constexpr float kRounder = 3 << 22;
  return x - ((x + kRounder) - kRounder);
}

// exp(2πi turns), within 1e-6 for up to half a turn: Taylor's series at half the angle, squared.
template <class T>
LW_INLINE Complex<T> Turned(const T& turns) {
  const T x = 3.14159265f * turns, s = x * x;
  const T sine =
      x * (1.0f -
           s * (1.0f / 6 - s * (1.0f / 120 -
                                s * (1.0f / 5040 - s * (1.0f / 362880 - s * (1.0f / 39916800))))));
  const T cosine =
      1.0f -
      s * (0.5f - s * (1.0f / 24 - s * (1.0f / 720 - s * (1.0f / 40320 - s * (1.0f / 3628800)))));
  return {cosine * cosine - sine * sine, 2.0f * sine * cosine};
}

// `read(plane)` gives the wave's values, and (i, j) is its vector in steps.
template <class T, class Read>
LW_INLINE Wave<T> Evolve(const Evolution& at, const T& i, const T& j, const Read& read) {
  const T cycles = read(kCycles);
  const Complex<T> turn = Turned(Fraction(Fraction(cycles * at.loop[0]) +
                                          Fraction(cycles * at.loop[1]) + cycles * at.loop[2]));
  const auto wave = [&](int which) {
    const T before = read(kBefore + which);
    return Complex<T>{read(kPhases + 2 * which), read(kPhases + 2 * which + 1)} *
           (before + at.mark_share * (read(kAfter + which) - before));
  };
  const Complex<T> along = wave(0).Times(Complex<T>{turn.re, -turn.im}),
                   against = wave(1).Times(turn);
  const T omega = cycles * static_cast<float>(6.283185307179586 / kLoopS);
  return {along + against, (against - along).TimesI() * omega, i * at.k_step, j * at.k_step,
          read(kLeaning)};
}

template <class T>
LW_INLINE Complex<T> FieldOf(int field, const Wave<T>& wave, float choppiness) {
  const T chop = choppiness * wave.leaning;
  switch (field) {
    case kShiftX:
      return wave.height.TimesI() * (chop * wave.kx);
    case kShiftY:
      return wave.height.TimesI() * (chop * wave.ky);
    case kHeight:
      return wave.height;
    case kFlowX:
      return wave.rate.TimesI() * (wave.leaning * wave.kx);
    case kFlowY:
      return wave.rate.TimesI() * (wave.leaning * wave.ky);
    case kFlowZ:
      return wave.rate;
    case kSlopeX:
      return wave.height.TimesI() * wave.kx;
    case kSlopeY:
      return wave.height.TimesI() * wave.ky;
    case kStretchXX:
      return wave.height * -(chop * wave.kx * wave.kx);
    case kStretchYY:
      return wave.height * -(chop * wave.ky * wave.ky);
    case kStretchXY:
      return wave.height * -(chop * wave.kx * wave.ky);
    default:
      return {T(0.0f), T(0.0f)};
  }
}

// Both fields are real, so they come out of the transform as its two parts.
template <class T>
LW_INLINE Complex<T> PairOf(int pair, const Wave<T>& wave, float choppiness) {
  return FieldOf(2 * pair, wave, choppiness) + FieldOf(2 * pair + 1, wave, choppiness).TimesI();
}

// Foam gathers where the shift squeezes the surface, and fades.
template <class T>
LW_INLINE T Foam(const Foaming& foaming, const T& before, const T& xx, const T& yy, const T& xy) {
  const T jacobian = (1.0f + xx) * (1.0f + yy) - xy * xy;
  return Max(before * foaming.kept, Min((foaming.below - jacobian) * foaming.gain, T(1.0f)));
}

}  // namespace leeward::ocean
