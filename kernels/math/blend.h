// What a cell becomes when its neighbours' flow is pushed into it: the part of the merge that air
// and water share. docs/wind.md derives it.
//
// Flows and quaternions in local variables are not const, because GCC 12 then keeps them in memory
// instead of registers.
#pragma once

#include "kernels/math/flow.h"

namespace leeward {

// sin 44.4°, so that a twist stays under 90 degrees.
inline constexpr float kLongestTwist = 0.7f;

template <class T>
class FlowBlend {
 public:
  LW_INLINE explicit FlowBlend(const Flow<T>& own) : own_(own) {}

  // `crossing` is a volume, over the cell's: the neighbour's weight if it comes in, and off the
  // cell's own if it is negative and goes out.
  LW_INLINE void Take(const Flow<T>& other, const T& crossing) {
    const T weight = Max(crossing, T(0.0f));
    const T mass = weight * other.density;
    weight_in_ = weight_in_ + weight;
    weight_out_ = weight_out_ + (weight - crossing);
    mass_in_ = mass_in_ + mass;

    Quaternion<T> rotation = other.rotation();
    blend_.real = blend_.real + rotation * weight;
    blend_.dual = blend_.dual + (other.velocity * mass) * rotation;
    intensity_.AddScaled(other.intensity, mass);

    const Vec3<T> difference = other.velocity - own_.velocity;
    const Vec3<T> weighted = difference * mass;
    mean_difference_ += weighted;
    spread_.AddOuter(weighted, difference);
  }

  // For equal twists it keeps momentum, and kinetic plus gust energy.
  LW_INLINE Flow<T> Result() const {
    const T own_weight = 1.0f - weight_out_;
    const T own_mass = own_weight * own_.density;
    // ρ' = κ ρ̄ = Σ w ρ. As an increment, it loses nothing to rounding in a steady flow.
    const T density = own_.density + (mass_in_ - weight_out_ * own_.density);
    const T per_mass = 1.0f / density;

    // DLB of (q, t ρ / ρ̄) under ŵ = w / κ. The real part is Σ w q / κ and the dual part is
    // Σ w ρ t q / 2ρ', so both are scaled here by κ.
    Quaternion<T> rotation = own_.rotation();
    Quaternion<T> real = blend_.real + rotation * own_weight;
    Quaternion<T> dual = blend_.dual + (own_.velocity * own_mass) * rotation;
    const T per_length = 1.0f / Sqrt(Dot(real, real));
    const T scale = (own_weight + weight_in_) * per_mass * per_length * per_length;

    // The kinetic energy that blending destroys is the velocities' covariance: it becomes gusts.
    Symmetric3<T> covariance = spread_;
    covariance.AddOuter(mean_difference_, mean_difference_ * -per_mass);
    Sh<T> intensity = ShFromForms(covariance);
    intensity.AddScaled(intensity_, T(1.0f));
    intensity.AddScaled(own_.intensity, own_mass);
    return {(dual * Conjugate(real)).v * scale, real.v * per_length, intensity * per_mass, density};
  }

 private:
  const Flow<T>& own_;
  T weight_in_{}, weight_out_{}, mass_in_{};
  DualQuaternion<T> blend_;  // Its dual part is doubled.
  Sh<T> intensity_;
  Vec3<T> mean_difference_;
  Symmetric3<T> spread_;
};

}  // namespace leeward
