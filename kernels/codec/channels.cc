#include "kernels/codec/channels.h"

#include <numbers>

#include "kernels/codec/vectorised.h"
#include "kernels/device/group.h"

namespace leeward::codec {
namespace {

constexpr float kPi = std::numbers::pi_v<float>;

// sin(h) / h from h², likewise: within 1e-7 up to a right angle.
LW_INLINE float SineRatio(float square) {
  float sum = 1;
  LW_UNROLL
  for (int n = 5; n > 0; --n) sum = 1 - sum * square * (1 / (2.0f * n * (2.0f * n + 1)));
  return sum;
}

template <class Planes>
LW_INLINE Vec3f TwistAt(const Planes& planes, int cell) {
  return {planes[kTwist][cell], planes[kTwist + 1][cell], planes[kTwist + 2][cell]};
}

}  // namespace

void ToChannels(const FlowTile& tile, float quality, Channels& channels) {
  RunVectorised([&in = tile.planes, quality, &channels] {
    HostGroup::ForEach(kTileCells, [&](int i) {
      CountSteps([&](int c) { return in[c][i]; }, quality,
                 [&](int c, float steps) { channels[c][i] = steps; });
    });
  });
}

void FromChannels(const Channels& channels, float quality, FlowTile& tile) {
  RunVectorised([&channels, unit = 1 / quality, &out = tile.planes] {
    Block twist_step, gust;
    for (int i = 0; i < kTileCells; ++i) {
      const float half_angle = Length(TwistAt(channels, i)) * (kHalfAngleStep * unit);
      const float kept = (kPi / 2) / Max(half_angle, kPi / 2);
      twist_step[i] =
          SineRatio(half_angle * half_angle * kept * kept) * kept * kHalfAngleStep * unit;
      gust[i] = Max(channels[kIntensity][i], 0.0f) * (kGustStepMps * unit);
    }
    const auto fill = [&](int first, int end, const auto& value) {
      for (int c = first; c < end; ++c) {
        for (int i = 0; i < kTileCells; ++i) out[c][i] = value(channels[c][i], i);
      }
    };
    const float velocity_step = kVelocityStepMps * unit, lobe_step = kLobeStepMps * unit,
                density_step = kDensityStep * unit;
    fill(kVelocity, kTwist, [&](float steps, int) { return steps * velocity_step; });
    fill(kTwist, kIntensity, [&](float steps, int i) { return steps * twist_step[i]; });
    fill(kIntensity, kIntensity + 1, [&](float, int i) { return gust[i] * gust[i]; });
    fill(kIntensity + 1, kDensity, [&](float steps, int i) { return steps * lobe_step * gust[i]; });
    fill(kDensity, kFlowChannels, [&](float steps, int) { return 1 + steps * density_step; });
  });
}

}  // namespace leeward::codec
