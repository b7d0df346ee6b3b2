// The merge: the passes that keep the pace of the air. The twist and the SH ride on the mass that
// comes in by each face. docs/wind.md derives it.
//
// Flows and quaternions in local variables are not const, because GCC 12 then keeps them in memory
// instead of registers.
#pragma once

#include "kernels/math/blend.h"
#include "kernels/wind/closure.h"
#include "kernels/wind/sound.h"

namespace leeward {

// Bands 0 and 2 of the SH, as kGusts and kMoreGusts hold them.
template <class Cells, class F>
LW_INLINE auto ReadGusts(const Cells& cells, const View<F>& gusts, const View<F>& more) {
  using T = decltype(ReadScalar(cells, gusts));
  const auto [c0, c4, c5] = ReadVector(cells, gusts);
  const auto [c6, c7, c8] = ReadVector(cells, more);
  return Sh<T>{{c0, T(0.0f), T(0.0f), T(0.0f), c4, c5, c6, c7, c8}};
}
template <class Cells, class T>
LW_INLINE void WriteGusts(const Cells& cells, const View<float>& gusts, const View<float>& more,
                          const Sh<T>& sh) {
  WriteVector(cells, gusts, Vec3<T>{sh.c[0], sh.c[4], sh.c[5]});
  WriteVector(cells, more, Vec3<T>{sh.c[6], sh.c[7], sh.c[8]});
}

// What turns a flux into a share of the cell's merged mass. The shares never sum to more than 1.
template <class T>
LW_INLINE T PerMass(const T& mass, const T& gained, const T& weights, float time_per_cell) {
  return time_per_cell /
         Max(Max(mass + time_per_cell * gained, 0.5f * mass), time_per_cell * weights);
}

// Finds the share of the air through a face that runs head on into air that is far slower, or
// opposed. The slow air of wakes does not count.
struct Collisions {
  float least_mps;

  // `through` is the velocity along the normal.
  template <class T>
  LW_INLINE T Of(const Vec3<T>& velocity, const T& through, const Vec3<T>& met) const {
    const T head_on = through * through - 4.0f * Max(Dot(velocity, met), T(0.0f));
    return Max(head_on - least_mps * least_mps, T(0.0f)) / Max(Dot(velocity, velocity), T(1e-12f));
  }
};

// Merges the gusts, and finds the turbulent force for the steps until the next merge. Its peak is
// infinite if a cell is unsound.
struct MergeGusts {
  Stream stream;
  Turbulence turbulence;
  Collisions collisions;
  bool sharpened;        // Whether Sharpen gives the velocities back what their blend blurs.
  float since_per_cell;  // The time since the last merge, over h.
  float pair_share;      // Of that time.
  // The weather's gusts then and now, and the share of other gusts that its change leaves.
  Shf ambient_before, ambient;
  float kept;
  View<const float> more_gusts;
  View<float> next, more_next, forces;

  template <class Cell, class T = typename Cell::T>
  LW_INLINE Tally<T> Run(const Cell& cell) const {
    const T density = ReadScalar(cell.own, stream.densities);
    Vec3<T> velocity = ReadVector(cell.own, stream.velocities);
    Eddies<T> eddies = turbulence.Of(cell.own);
    Sh<T> gusts = ReadGusts(cell.own, turbulence.gusts, more_gusts), taken;
    Vec3<T> force, x, y, z, mean_blur;
    Symmetric3<T> blur;
    T gained(0.0f), weights(0.0f), work(0.0f);
    cell.ForEachFace([&](const auto& face) {
      Crossing<T> other = stream.At(face, density, velocity);
      Shear<T> shear = turbulence.At(face, other.velocity, eddies, velocity);
      const T area = face.area(), contact = area * Min(other.density, density);
      Vec3<T> stress = shear.departure * (contact * shear.viscosity);
      force += stress + shear.lawful * (contact * shear.law_viscosity);
      // Less than the log law's shear makes less than the weather's gusts.
      work = work + Dot(stress, shear.departure + shear.lawful + shear.lawful);
      face.normal.AddTo(x, shear.departure.x * area);
      face.normal.AddTo(y, shear.departure.y * area);
      face.normal.AddTo(z, shear.departure.z * area);

      const T in = Max(other.mass, T(0.0f));
      const T weight = in + turbulence.closure.diffusion * contact * shear.viscosity;
      taken.AddScaled(face.Turned(ReadGusts(face.beyond, turbulence.gusts, more_gusts)), weight);
      weights = weights + weight;
      gained = gained + other.mass;
      Vec3<T> blurred =
          shear.departure * (Cell::kInBrick && sharpened
                                 ? in * collisions.Of(other.velocity, other.a, velocity)
                                 : in);
      mean_blur += blurred;
      blur.AddOuter(blurred, shear.departure);
    });

    const T per_mass =
        PerMass(density * Max(cell.volume(), T(0.5f)), gained, weights, since_per_cell);
    // The kinetic energy that a blend destroys is the velocities' covariance: it becomes gusts.
    blur.AddOuter(mean_blur, mean_blur * (-pair_share * per_mass));
    taken.AddScaled(gusts, -weights);
    taken.AddScaled(ShFromForms(blur), T(1.0f));
    taken.AddScaled(ShFromForms(turbulence.Produced(work, x, y, z)), T(1.0f));
    Sh<T> merged = gusts;
    merged.AddScaled(taken, per_mass);
    merged = Dissipated(cell, merged, Min(eddies.exposure * eddies.exposure, T(1.0f)));

    const auto air = cell.volume() > T(0.0f);
    LW_UNROLL
    for (int i = 0; i < kShCount; ++i) merged.c[i] = Select(air, merged.c[i], gusts.c[i]);
    WriteGusts(cell.own, next, more_next, merged);
    WriteVector(cell.own, forces, force);
    return {IfFinite(T(0.0f), merged.c[0])};
  }

  template <class Cells>
  LW_INLINE void Keep(const Cells& cells) const {
    using T = decltype(ReadScalar(cells, more_gusts));
    WriteGusts(cells, next, more_next, ReadGusts(cells, turbulence.gusts, more_gusts));
    WriteVector(cells, forces, Vec3<T>{});
  }

  // What is over the weather's gusts dies in the time that its eddies take to turn.
  template <class Cell, class T>
  LW_INLINE Sh<T> Dissipated(const Cell& cell, Sh<T> gusts, const T& share) const {
    const T lost =
        turbulence.DecayRate(GustEnergy(gusts.c[0]), share) * since_per_cell / cell.size();
    const T left = Select(share > T(0.0f), T(kept), T(1.0f)) / (1.0f + lost);
    gusts.AddScaled(cell.FromWorld(Broadcast<T>(ambient_before)), -share);
    gusts = gusts * left;
    gusts.AddScaled(cell.FromWorld(Broadcast<T>(ambient)), share);
    gusts.c[0] = Max(T(0.0f), gusts.c[0]);
    return gusts;
  }
};

// Blends the dual quaternions' rotations (DLB), and the gusts' lean.
struct MergeSwirls {
  Stream stream;
  float since_per_cell;
  // The shares of the way to their targets that they go.
  float twist_relax, lean_relax;
  float half_angle_per_curl;  // From a curl in m/s a cell to half the twist's angle.
  Vec3f ambient_lean;         // As LeanOf gives it.
  Exposures exposure;
  View<const float> twists, leans;
  View<float> next_twists, next_leans;

  template <class Cell, class T = typename Cell::T>
  LW_INLINE Tally<T> Run(const Cell& cell) const {
    const T density = ReadScalar(cell.own, stream.densities);
    Vec3<T> velocity = ReadVector(cell.own, stream.velocities);
    Vec3<T> twist = ReadVector(cell.own, twists), lean = LeanOf(cell.own);
    Quaternion<T> rotations;
    Vec3<T> leaning, twice_curl;
    T gained(0.0f), mass_in(0.0f);
    cell.ForEachFace([&](const auto& face) {
      Crossing<T> other = stream.At(face, density, velocity);
      const T in = Max(other.mass, T(0.0f));
      rotations = rotations +
                  Quaternion<T>::FromVectorPart(face.Turned(ReadVector(face.beyond, twists))) * in;
      leaning += (face.Turned(LeanOf(face.beyond)) - lean) * in;
      face.normal.AddCrossTo(twice_curl, (other.velocity - velocity) * face.area());
      mass_in = mass_in + in;
      gained = gained + other.mass;
    });

    const T volume = Max(cell.volume(), T(0.5f));
    const T per_mass = PerMass(density * volume, gained, mass_in, since_per_cell);
    Quaternion<T> blend =
        rotations * per_mass + Quaternion<T>::FromVectorPart(twist) * (1.0f - mass_in * per_mass);
    Vec3<T> blended = blend.v * (1.0f / Sqrt(Dot(blend, blend)));
    Vec3<T> swirl = twice_curl * (0.5f * half_angle_per_curl / volume);
    swirl = swirl * (kLongestTwist / Max(Length(swirl), T(kLongestTwist)));
    Vec3<T> carried = lean + leaning * per_mass;
    Vec3<T> ambient =
        cell.FromWorld(Broadcast<T>(ambient_lean)) * exposure.Of(cell.own).GustShare();

    const auto air = cell.volume() > T(0.0f);
    WriteVector(cell.own, next_twists,
                Select(air, blended + (swirl - blended) * T(twist_relax), twist));
    lean = Select(air, carried + (ambient - carried) * T(lean_relax), lean);
    WriteVector(cell.own, next_leans, Vec3<T>{lean.y, lean.z, lean.x});
    return {};
  }

  template <class Cells>
  LW_INLINE void Keep(const Cells& cells) const {
    WriteVector(cells, next_twists, ReadVector(cells, twists));
    WriteVector(cells, next_leans, ReadVector(cells, leans));
  }

  // Band 1's order is y, z, x.
  template <class Cells>
  LW_INLINE auto LeanOf(const Cells& cells) const {
    auto band = ReadVector(cells, leans);
    return decltype(band){band.z, band.x, band.y};
  }
};

}  // namespace leeward
