#include "kernels/wind/gusts.h"

#include <algorithm>
#include <numbers>

#include "kernels/math/random.h"

namespace leeward {
namespace {

constexpr double kLongestWaveM = 160;
constexpr double kWaveRatio = 0.85;  // The shortest is 3.8 m.
// The longest of the local eddies, in cells and at the least. Each axis needs a wave.
constexpr float kEddyCells = 4, kLeastEddyM = 6;
// The weather's gusts sway, and the ground adds to them. Up to this many times theirs are alike.
constexpr float kWeatherMargin = 2;

// sin(2π turns), within 2e-4, in a form that vectorises.
float SineOfTurns(double turns) {
  constexpr double kRounder = 0x1.8p52;
  const auto x = static_cast<float>(turns - ((turns + kRounder) - kRounder));  // -0.5 to 0.5
  const float folded = std::copysign(0.25f - std::fabs(std::fabs(x) - 0.25f), x);
  const float square = folded * folded;
  return folded * (6.281280f + square * (-41.095243f + square * 73.585515f));
}

}  // namespace

Shf AmbientIntensity(const Vec3f& wind_mps, float gustiness) {
  // In a neutral surface layer, the deviations across the wind and upward are about 0.8 and 0.5 of
  // that along it. Band 1 leans the lobe downwind.
  const Vec3f along = wind_mps * gustiness;
  const Vec3f across = Vec3f{-along.y, along.x, 0} * 0.8f;
  Symmetric3<float> covariance{.zz = 0.25f * Dot(along, along)};
  covariance.AddOuter(along, along);
  covariance.AddOuter(across, across);
  return ShFromForms(covariance, along * (0.25f * Length(along)));
}

LocalEddies LocalEddies::In(const Flowf& flow, double cell_m, const Vec3f& wind_mps,
                            float gustiness) {
  // The first coefficient goes as the trace of the covariance.
  const float all = flow.intensity.c[0],
              weathers = kWeatherMargin * AmbientIntensity(wind_mps, gustiness).c[0];
  return {all > weathers ? 1 - weathers / all : 0,
          std::max(kEddyCells * static_cast<float>(cell_m), kLeastEddyM)};
}

GustNoise::GustNoise(uint32_t seed) {
  float variance[3] = {};
  for (int wave = 0; wave < kWaves; ++wave) {
    const auto random = [&](int draw) { return RandomUnit(seed, 4 * wave + draw); };
    const double length_m = kLongestWaveM * std::pow(kWaveRatio, wave);
    const double z = 1.6 * random(0) - 0.8, angle = 2 * std::numbers::pi * random(1);
    const double radius = std::sqrt(1 - z * z);
    turns_per_m_[0][wave] = radius * std::cos(angle) / length_m;
    turns_per_m_[1][wave] = radius * std::sin(angle) / length_m;
    turns_per_m_[2][wave] = z / length_m;
    // Kolmogorov's scaling: an eddy's speed goes as its size to the 1/3, and its life to the 2/3.
    const double speed = std::cbrt(length_m);
    // Rounded, so that the last bit of a platform's cbrt cannot grow with world time.
    turns_per_s_[wave] = std::round(0x1p20 * (0.5 + random(2)) / (speed * speed)) * 0x1p-20;
    phase_[wave] = random(3);
    length_m_[wave] = static_cast<float>(length_m);
    amplitude_[wave] = static_cast<float>(speed);
    variance[wave % 3] += amplitude_[wave] * amplitude_[wave] / 2;
  }
  for (int wave = 0; wave < kWaves; ++wave) amplitude_[wave] /= std::sqrt(variance[wave % 3]);
}

Vec3f GustNoise::At(const Vec3d& point_m, double time_s, const Vec3d& drift_m,
                    const LocalEddies& local) const {
  const Vec3d p = point_m - drift_m;
  float values[kWaves];
  for (int wave = 0; wave < kWaves; ++wave) {
    values[wave] =
        amplitude_[wave] *
        SineOfTurns(turns_per_m_[0][wave] * p.x + turns_per_m_[1][wave] * p.y +
                    turns_per_m_[2][wave] * p.z + turns_per_s_[wave] * time_s + phase_[wave]);
  }
  if (local.share > 0 && local.longest_m < kLongestWaveM) {
    // The short waves alone, with unit variance, are the spectrum of that share.
    float short_variance[3] = {};
    for (int wave = 0; wave < kWaves; ++wave) {
      if (length_m_[wave] <= local.longest_m)
        short_variance[wave % 3] += amplitude_[wave] * amplitude_[wave] / 2;
    }
    for (int wave = 0; wave < kWaves; ++wave) {
      const bool is_short = length_m_[wave] <= local.longest_m;
      values[wave] *=
          std::sqrt(1 - local.share + (is_short ? local.share / short_variance[wave % 3] : 0));
    }
  }
  Vec3f noise;
  for (int wave = 0; wave < kWaves; wave += 3) {
    noise += {values[wave], values[wave + 1], values[wave + 2]};
  }
  return noise;
}

Vec3f GustyVelocity(const Flowf& flow, const Vec3f& noise) {
  // Cholesky's L, with L Lᵀ = C. Quantising can leave C slightly indefinite, so each entry is held
  // to what its row's variance allows.
  const Symmetric3<float> c = QuadraticForm(flow.intensity);
  const auto root = [](float value) { return std::sqrt(std::max(value, 0.0f)); };
  const auto ratio = [](float value, float pivot, float limit) {
    return std::clamp(value / std::max(pivot, 1e-3f), -limit, limit);
  };
  const float xx = root(c.xx);
  const float yx = ratio(c.xy, xx, root(c.yy)), yy = root(c.yy - yx * yx);
  const float zx = ratio(c.xz, xx, root(c.zz));
  const float zy = ratio(c.yz - yx * zx, yy, root(c.zz - zx * zx));
  const float zz = root(c.zz - zx * zx - zy * zy);
  return flow.velocity + Vec3f{xx * noise.x, yx * noise.x + yy * noise.y,
                               zx * noise.x + zy * noise.y + zz * noise.z};
}

}  // namespace leeward
