// How matter answers a strain. Every material is elastic in Hencky's strain ε, the logarithms of
// its principal stretches, with Kirchhoff's stress τ = 2μ ε + λ tr ε. They differ in how much
// strain they bear: the rest flows, and is forgotten.
#pragma once

#include "kernels/math/principal.h"

namespace leeward::mpm {

// The numbers are those of the contract.
enum class Model : int32_t { kJelly = 1, kSnow, kSand, kMud };

template <class T>
struct Response {
  Vec3<T> strain, stress;
  T plastic;
  T hardness;  // Its moduli, over those that it started with.
};

// Stresses are over the density, in cells and seconds.
struct Material {
  static constexpr float kMostStrain = 1.2f;
  static constexpr float kHardest = 16, kLoosest = 0.4f;
  // Sand and mud are apart past this `plastic`.
  static constexpr float kLeastApart = 0.2f;
  // Past this many times the density that it should have, it is squeezed by this share of the
  // excess.
  static constexpr float kDensest = 1.15f, kCrowding = 0.15f;

  // Of its modulus. The second is for a collider that only grows into its place.
  static constexpr float kBearable = 0.15f, kGentle = 0.04f;

  Model model = Model::kJelly;
  float shear = 0, lame = 0;
  float least_strain = 0, most_strain = 0, hardening = 0;  // Snow's.
  float friction = 0;                                      // Sand's.
  float yield = 0, viscosity = 0;                          // Mud's, in shear.
  float closed_density = 0;  // As the nodes see it, in a stream whose grains have met.

  LW_INLINE float bulk() const { return lame + shear * 2 / 3; }
  // Of pressure waves, before any hardening.
  LW_INLINE float wave_speed() const { return Sqrt(lame + 2 * shear); }

  // The most that a collider which advances at that speed presses it with. Matter that has nowhere
  // to go then lets the collider pass, and is not crushed. The second term is its inertia.
  template <class T>
  LW_INLINE T MostPressure(const T& speed, bool grows) const {
    return (grows ? kGentle : kBearable) * (lame + 2 * shear) + speed * (wave_speed() + speed);
  }

  // `plastic` is the logarithm of the volume that it has gained by flowing.
  template <class T>
  LW_INLINE T HardnessAt(const T& plastic) const {
    if (model != Model::kSnow) return T(1.0f);
    const T exponent = Clamp(-hardening * Expm1(plastic), T(-3.0f), T(3.0f));
    return Min(1.0f + Expm1(exponent), T(kHardest));
  }

  // A strain that is summed over many steps misses some of the crowding of particles, as where a
  // stream lands. So `density`, which is 1 as seeded, sets a least squeeze.
  template <class T>
  LW_INLINE Response<T> Respond(Vec3<T> trial, T plastic, const T& density, float dt_s) const {
    const T excess = density * (1.0f + Expm1(Min(plastic, T(0.0f)))) - kDensest;
    const T missed =
        Select(excess > T(0.0f),
               Max(Trace(trial) + kCrowding * Min(excess, T(1.0f)), T(0.0f)) * (1.0f / 3), T(0.0f));
    trial -= Vec3<T>{missed, missed, missed};
    plastic = Select(excess > T(0.0f), Min(plastic, T(0.0f)), plastic);
    Response<T> out{Bounded(trial, -kMostStrain, kMostStrain), {}, plastic, T(1.0f)};
    if (model == Model::kSnow) {
      // Stomakhin and others (2013): it gives past a small stretch either way, and packing hardens
      // it.
      out.strain = Bounded(trial, least_strain, most_strain);
      out.plastic = Clamp(plastic + Trace(trial - out.strain), T(-2.0f), T(kLoosest));
      out.hardness = HardnessAt(out.plastic);
    } else if (model != Model::kJelly) {
      Flow(out, density, dt_s);
    }
    const T pressure = lame * Trace(out.strain);
    out.stress = (out.strain * T(2 * shear) + Vec3<T>{pressure, pressure, pressure}) * out.hardness;
    return out;
  }

  // Sand and mud bear a shear stress √J₂ = √2 μ |dev ε| up to a limit, and flow past it with no
  // change of volume. Sand's limit is its friction times its pressure (Drucker and Prager; Klár and
  // others, 2016). Mud's is constant, and what is over it relaxes by its viscosity (Bingham; Yue
  // and others, 2015). Both come apart under a pull, and must close up again before they bear a
  // pressure. The nodes feel a landing before the grains have met, so those that are apart close
  // no further than their density shows.
  template <class T>
  LW_INLINE void Flow(Response<T>& out, const T& density, float dt_s) const {
    const T third = Trace(out.strain) * (1.0f / 3), strained = 3.0f * third + out.plastic;
    const T apart = Min(out.plastic, closed_density / Max(density, T(1e-3f)) - 1.0f);
    const T swelling = Select(apart > T(kLeastApart), Max(strained, apart), strained);
    const Vec3<T> deviation = out.strain - Vec3<T>{third, third, third};
    const T dilation = Min(swelling, T(yield / bulk()));
    out.plastic = Min(swelling - dilation, T(kLoosest));
    const T sheared = Max(1.41421356f * shear * Length(deviation), T(1e-12f));
    const T limit = yield - friction * bulk() * dilation;
    const T kept = limit + Max(sheared - limit, T(0.0f)) * (viscosity / (viscosity + shear * dt_s));
    out.strain = deviation * Min(kept / sheared, T(1.0f)) +
                 Vec3<T>{dilation, dilation, dilation} * T(1.0f / 3);
  }

  template <class T>
  LW_INLINE static T Trace(const Vec3<T>& v) {
    return v.x + v.y + v.z;
  }
  template <class T>
  LW_INLINE static Vec3<T> Bounded(const Vec3<T>& v, float low, float high) {
    return {Clamp(v.x, T(low), T(high)), Clamp(v.y, T(low), T(high)), Clamp(v.z, T(low), T(high))};
  }
};

}  // namespace leeward::mpm
