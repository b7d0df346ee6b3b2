// A flow's values as the codec's channels: quantities in which an error of one step matters about
// as much everywhere, counted in steps.
#pragma once

#include <numbers>

#include "kernels/codec/block.h"

namespace leeward::codec {

using Channels = std::array<Block, kFlowChannels>;

// At quality 1.
inline constexpr float kVelocityStepMps = 0.15f;
inline constexpr float kTwistStepDegrees = 1;
inline constexpr float kGustStepMps = 0.1f;
inline constexpr float kLobeStepMps = 0.2f;
inline constexpr float kDensityStep = 0.004f;

// Cells are clamped to this many steps. A coefficient is at most √512 times that, under 2^21.
inline constexpr float kMaxCellSteps = 90'000;

// A quaternion holds half of its angle.
inline constexpr float kHalfAngleStep = kTwistStepDegrees * std::numbers::pi_v<float> / 360;
// Calmer gusts are divided by this instead, so that rounding noise is not magnified.
inline constexpr float kLeastGustMps = 1e-3f;

LW_INLINE float Limited(float steps) {
  return std::isnan(steps) ? 0.0f : Clamp(steps, -kMaxCellSteps, kMaxCellSteps);
}

// asin(s) / s from s², by its Taylor series: within 0.01 degrees for twists up to 90.
LW_INLINE float ArcsineRatio(float square) {
  float sum = 1;
  LW_UNROLL
  for (int n = 8; n > 0; --n) {
    sum = 1 + sum * square * ((2.0f * n - 1) * (2.0f * n - 1) / (2.0f * n * (2.0f * n + 1)));
  }
  return sum;
}

// Of one cell, whose values are `in(channel)`. It calls `out(channel, steps)`, which may overwrite
// that channel's value. NaN becomes 0 steps.
template <class In, class Out>
LW_INLINE void CountSteps(const In& in, float quality, const Out& out) {
  const Vec3f twist{in(kTwist), in(kTwist + 1), in(kTwist + 2)};
  const float per_twist = ArcsineRatio(Min(Dot(twist, twist), 1.0f)) * (quality / kHalfAngleStep);
  const float gust = Sqrt(Max(in(kIntensity), 0.0f));
  const float per_lobe = (quality / kLobeStepMps) / Max(gust, kLeastGustMps);
  LW_UNROLL
  for (int c = 0; c < kFlowChannels; ++c) {
    out(c, Limited(c < kTwist        ? in(c) * (quality / kVelocityStepMps)
                   : c < kIntensity  ? in(c)*per_twist
                   : c == kIntensity ? gust * (quality / kGustStepMps)
                   : c < kDensity    ? in(c)*per_lobe
                                     : (in(c)-1) * (quality / kDensityStep)));
  }
}

void ToChannels(const FlowTile& tile, float quality, Channels& channels);
void FromChannels(const Channels& channels, float quality, FlowTile& tile);

}  // namespace leeward::codec
