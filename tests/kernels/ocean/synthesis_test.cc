// The transforms against the plain sum of waves.
#include <complex>

#include <gtest/gtest.h>

#include "kernels/ocean/device_synthesis.h"
#include "kernels/ocean/spectrum.h"

namespace leeward {
namespace {

using enum ocean::Field;

// Each wave is a cosine that moves the water on a circle or an ellipse.
std::array<double, kFoam> SumOfWaves(Cascade cascade, double choppiness, double x, double y,
                                     double time_s) {
  std::array<double, kFoam> sums{};
  for (int i = -cascade.side / 2; i < cascade.side / 2; ++i) {
    for (int j = -cascade.side / 2; j < cascade.side / 2; ++j) {
      const double amplitude = 2 * cascade.At(ocean::kBefore, i, j),
                   cycles = cascade.At(ocean::kCycles, i, j);
      const double kx = i * cascade.k_step(), ky = j * cascade.k_step(),
                   omega = 2 * M_PI * cycles / ocean::kLoopS;
      const double phase =
          kx * x + ky * y - omega * std::fmod(time_s, ocean::kLoopS) +
          std::atan2(cascade.At(ocean::kPhases + 1, i, j), cascade.At(ocean::kPhases, i, j));
      const double c = amplitude * std::cos(phase), s = amplitude * std::sin(phase);
      const double lean = cascade.At(ocean::kLeaning, i, j), chop = choppiness * lean;
      const double terms[] = {
          -chop * kx * s,     -chop * ky * s, c,       lean * kx * omega * c, lean * ky * omega * c,
          omega * s,          -kx * s,        -ky * s, -chop * kx * kx * c,   -chop * ky * ky * c,
          -chop * kx * ky * c};
      for (int field = 0; field < kFoam; ++field) sums[field] += terms[field];
    }
  }
  return sums;
}

TEST(Synthesis, EqualsTheDirectSumOnEveryBackEndAndAfterYears) {
  const auto strict = OpenStrictDevice(), cpu = OpenCpuDevice(1);
  for (const int resolution : {64, 128}) {
    const Waves waves({.depth_m = 20,
                       .choppiness = 0.8,
                       .swell_height_m = 1,
                       .resolution = resolution,
                       .cascades = 2,
                       .size_m = 300});
    std::vector<std::unique_ptr<Synthesizer>> all;
    all.push_back(MakeHostSynthesizer(waves, kFields, Backend::kScalar));
    for (const Backend lanes : CpuBackends())
      all.push_back(MakeHostSynthesizer(waves, kFields, lanes));
    for (Device* device : {strict.get(), cpu.get()})
      all.push_back(MakeDeviceSynthesizer(*device, waves, kFields).value());
    const SeaMoment moment({{{.from = {12, 200}, .to = {12, 200}}}},
                           resolution == 64 ? 3.7 : 1.9e9 + 0.123);
    for (const auto& synthesizer : all) ASSERT_TRUE(synthesizer->Synthesize(moment).ok());
    for (int index = 0; index < 2; ++index) {
      const Cascade& cascade = all[0]->waves().cascades()[index];
      for (const auto& [x, y] : {std::pair(0, 0), {1, 17}, {63, 40}}) {
        const double texel_m = cascade.size_m / resolution;
        const auto expected = SumOfWaves(cascade, 0.8, x * texel_m, y * texel_m, moment.time_s);
        EXPECT_GT(std::abs(expected[kHeight]), 1e-3);
        for (size_t which = 0; which < all.size(); ++which) {
          const std::span<const float> planes = all[which]->Read(index);
          for (int field = 0; field < kFoam; ++field) {
            ASSERT_NEAR(planes[(field * resolution + y) * resolution + x], expected[field], 2e-5)
                << which << " " << field;
          }
        }
      }
    }
  }
}

TEST(Dispersion, ATenMetreWaveTakes2Point53SecondsAndShallowWavesGoAtRootGH) {
  EXPECT_NEAR(2 * M_PI / Dispersion(2 * M_PI / 10, 500), 2.53, 0.002);
  EXPECT_NEAR(Dispersion(0.01, 2) / 0.01, std::sqrt(9.81 * 2), 1e-3);
}

TEST(Synthesis, ItsTenMetreWaveComesRoundIn2Point53SecondsAndGoesDownwind) {
  const auto synthesizer =
      MakeHostSynthesizer(Waves({.resolution = 64, .cascades = 1, .size_m = 100}), kMotionFields);
  const auto wave = [&](double time_s) {
    EXPECT_TRUE(synthesizer->Synthesize({{{{.from = {5, 270}, .to = {5, 270}}}}, time_s}).ok());
    std::complex<double> sum;
    for (int i = 0; i < 64 * 64; ++i)
      sum += std::polar(1.0, -2 * M_PI * 10 * (i % 64) / 64) *
             double{synthesizer->Read(0)[kHeight * 64 * 64 + i]};
    return sum;
  };
  const std::complex<double> first = wave(100);
  EXPECT_NEAR(std::arg(wave(100.5) / first), -2 * M_PI * 0.5 / 2.53, 0.002);
  EXPECT_NEAR(std::arg(wave(102.53) / first), 0, 0.005);
}

}  // namespace
}  // namespace leeward
