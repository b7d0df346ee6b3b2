// Gusts: the part of the wind that is too small and quick for the cells.
#pragma once

#include <cstdint>

#include "kernels/math/flow.h"

namespace leeward {

// The SH of the weather's own gusts, for its wind at 10 m.
Shf AmbientIntensity(const Vec3f& wind_mps, float gustiness);

// The gusts that the world's own wakes and shear have made. They are what cells are too large to
// show, so unlike the weather's they are no longer than a few cells.
struct LocalEddies {
  float share = 0;  // Of the variance.
  float longest_m = 0;

  // `wind_mps` and `gustiness` are the weather's.
  static LocalEddies In(const Flowf& flow, double cell_m, const Vec3f& wind_mps, float gustiness);
};

// Smooth, seeded noise with zero mean and unit covariance, which the ambient wind carries along.
class GustNoise {
 public:
  explicit GustNoise(uint32_t seed);

  // `time_s` is world time, and `drift_m` how far the wind has carried the noise by then.
  Vec3f At(const Vec3d& point_m, double time_s, const Vec3d& drift_m,
           const LocalEddies& local = {}) const;

 private:
  static constexpr int kWaves = 24;  // Wave i belongs to axis i % 3.

  // In turns, so that whole ones can be dropped before precision is lost.
  double turns_per_m_[3][kWaves];
  double turns_per_s_[kWaves];
  double phase_[kWaves];
  float amplitude_[kWaves];
  float length_m_[kWaves];
};

// The flow's velocity, plus the noise shaped to the covariance of the flow's SH.
Vec3f GustyVelocity(const Flowf& flow, const Vec3f& noise);

}  // namespace leeward
