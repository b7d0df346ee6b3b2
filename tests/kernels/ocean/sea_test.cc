// The sea against its spectra, and the query against the surface.
#include <absl/strings/str_format.h>
#include <gtest/gtest.h>

#include "kernels/math/random.h"
#include "kernels/ocean/spectrum.h"
#include "kernels/ocean/swell.h"

namespace leeward {
namespace {

using enum ocean::Field;

SeaHistory Steady(double speed_mps) {
  return {{{.from = {speed_mps, 250}, .to = {speed_mps, 250}}}};
}

// The two frames around a time.
struct Surface {
  Surface(const OceanParams& params, const SeaHistory& history, double time_s) {
    const auto synthesizer = MakeHostSynthesizer(Waves(params, kShortestSwellM), kMotionFields);
    for (int i = 0; i < 2; ++i) {
      frames[i] = MakeSwellFrame(*synthesizer,
                                 SwellFrame::MomentOf(history, SwellFrame::IndexAt(time_s) + i))
                      .value();
    }
  }
  Swell At(double time_s) const { return {*frames[0], *frames[1], time_s}; }

  std::shared_ptr<const SwellFrame> frames[2];
};

TEST(Spectrum, HasTheHeightOfItsIntegral) {
  // With γ = 3.3, JONSWAP's integral is 0.305 α g² / ω⁴. Here g F / U² is 1,962.
  const double alpha = 0.076 * std::pow(1962, -0.22), peak = 22 * 0.981 / std::cbrt(1962);
  EXPECT_NEAR(Spectrum({.fetch_m = 20'000}, {10}).SignificantHeight(),
              4 * std::sqrt(0.305 * alpha) * 9.81 / (peak * peak), 0.005);
  // The integral of α exp(-1 / (k L)²) / 2k³ is α L² / 4.
  EXPECT_NEAR(Spectrum({SpectrumKind::kPhillips}, {10}).SignificantHeight(),
              2 * std::sqrt(0.0081) * 100 / 9.81, 0.005);
  EXPECT_NEAR(Spectrum({.swell_height_m = 3}, {0}).SignificantHeight(), 3, 0.01);
  const auto tma = [](double depth_m) {
    return Spectrum({.spectrum = SpectrumKind::kTma, .depth_m = depth_m}, {10}).SignificantHeight();
  };
  EXPECT_NEAR(tma(500), Spectrum({}, {10}).SignificantHeight(), 1e-6);
  EXPECT_LT(tma(4), 0.6 * tma(500));
}

TEST(Sea, HasItsSpectrumsSignificantHeightAtThreeResolutions) {
  const std::pair<OceanParams, double> seas[] = {
      {{}, 10},
      {{}, 25},
      {{SpectrumKind::kPhillips}, 12},
      {{.spectrum = SpectrumKind::kTma, .depth_m = 15}, 15},
      {{.swell_height_m = 3}, 5}};
  double worst = 0;
  for (auto [params, wind_mps] : seas) {
    for (const int resolution : {128, 256, 512}) {
      params.resolution = resolution;
      double sum_m2 = 0;
      const Surface surface(params, Steady(wind_mps), 1000);
      const Swell swell = surface.At(1000.1);
      constexpr int kPoints = 20'000;
      for (int i = 0; i < kPoints; ++i) {
        sum_m2 += std::pow(
            swell.At(5e4 * RandomUnit(1, i), 5e4 * RandomUnit(2, i), Shore::Even(1)).height_m, 2);
      }
      const double error = std::abs(
          4 * std::sqrt(sum_m2 / kPoints) / Spectrum(params, {wind_mps}).SignificantHeight() - 1);
      EXPECT_LT(error, 0.05) << resolution << " " << wind_mps;
      worst = std::max(worst, error);
    }
  }
  RecordProperty("worst", absl::StrFormat("%.3g", worst));
}

TEST(Sea, CountsEachBandOnceAcrossCascades) {
  for (const int resolution : {64, 128, 256}) {
    const OceanParams params{.resolution = resolution};
    Waves waves(params);
    waves.Set({Steady(10), 0});
    const Spectrum spectrum(params, {10});
    for (size_t upper = 0; upper + 1 < waves.cascades().size(); ++upper) {
      // An octave on each side of the handover. Were a half counted twice, it would be a fifth over
      // or more.
      const double k = waves.cascades()[upper].high * waves.cascades()[upper].k_step();
      double held_m2 = 0, expected_m2 = 0;
      for (Cascade cascade : waves.cascades()) {
        for (int i = -cascade.side / 2; i < cascade.side / 2; ++i) {
          for (int j = -cascade.side / 2; j < cascade.side / 2; ++j) {
            const double ratio = std::hypot(i, j) * cascade.k_step() / k;
            if (ratio >= 0.5 && ratio < 2)
              held_m2 += 2 * std::pow(cascade.At(ocean::kBefore, i, j), 2);
          }
        }
      }
      for (int i = 0; i < 1500; ++i)
        expected_m2 += spectrum.Density(k * (0.5005 + i / 1e3)) * k / 1e3;
      EXPECT_NEAR(held_m2 / expected_m2, 1, 0.05) << resolution << " " << upper;
    }
  }
}

// What a renderer does with the whole ocean's textures.
double Texture(Synthesizer& synthesizer, int field, double x_m, double y_m) {
  const int n = synthesizer.waves().params().resolution;
  double sum = 0;
  for (int index = 0; const Cascade& cascade : synthesizer.waves().cascades()) {
    const double x = x_m / cascade.size_m * n, y = y_m / cascade.size_m * n;
    const std::span<const float> plane =
        synthesizer.Read(index++).subspan(static_cast<size_t>(field) * n * n);
    const auto at = [&](int east, int north) {
      return plane[(static_cast<int64_t>(y) + north) % n * n +
                   (static_cast<int64_t>(x) + east) % n];
    };
    sum +=
        Square{static_cast<float>(x - std::floor(x)), static_cast<float>(y - std::floor(y))}.Blend(
            std::array{at(0, 0), at(1, 0), at(0, 1), at(1, 1)});
  }
  return sum;
}

TEST(Query, UndoesTheChoppyShiftAndFollowsTheRenderedSurfaceBetweenFrames) {
  const OceanParams params{.choppiness = 1.3};
  constexpr double kTimeS = 1.8e9 + 0.11;
  const auto whole = MakeHostSynthesizer(Waves(params), kFields);
  ASSERT_TRUE(whole->Synthesize({Steady(14), kTimeS}).ok());
  const Surface surface(params, Steady(14), kTimeS);
  const Swell swell = surface.At(kTimeS);
  double height_m2 = 0, unshifted_m2 = 0, flow_m2ps2 = 0;
  constexpr int kPoints = 2000;
  for (int i = 0; i < kPoints; ++i) {
    const double x = 5e4 + 1e3 * RandomUnit(1, i), y = 5e4 + 1e3 * RandomUnit(2, i);
    const auto at = [&](int field) { return Texture(*whole, field, x, y); };
    const Undulation wave = swell.At(x + at(kShiftX), y + at(kShiftY), Shore::Even(1));
    height_m2 += std::pow(wave.height_m - at(kHeight), 2);
    unshifted_m2 += std::pow(swell.At(x, y, Shore::Even(1)).height_m - at(kHeight), 2);
    flow_m2ps2 += std::pow(
        Length(Cast<double>(wave.velocity_mps) - Vec3d{at(kFlowX), at(kFlowY), at(kFlowZ)}), 2);
  }
  RecordProperty("rms_m_mps", absl::StrFormat("%.2g %.2g", std::sqrt(height_m2 / kPoints),
                                              std::sqrt(flow_m2ps2 / kPoints)));
  // The waves that the query leaves out are 6 mm high, and move at 0.1 m/s.
  EXPECT_LT(std::sqrt(height_m2 / kPoints), 0.01);
  EXPECT_LT(std::sqrt(flow_m2ps2 / kPoints), 0.2);
  EXPECT_GT(std::sqrt(unshifted_m2 / kPoints), 0.05);
}

TEST(Query, ItsSlopeIsItsHeightsAndItsWaterStaysOnTheSurface) {
  const Surface surface({}, Steady(10), 50);
  const Swell now = surface.At(50.1), next = surface.At(50.102);
  double slope_error = 0, rise_error = 0;
  for (int i = 0; i < 1000; ++i) {
    const double x = -700 * RandomUnit(1, i), y = 700 * RandomUnit(2, i);
    const Undulation wave = now.At(x, y, Shore::Even(1));
    slope_error +=
        std::abs((now.At(x + 0.002, y, Shore::Even(1)).height_m - wave.height_m) / 0.002 -
                 wave.slope_x) /
        1000;
    const Vec3f& v = wave.velocity_mps;
    rise_error += std::abs((next.At(x + v.x * 0.002, y + v.y * 0.002, Shore::Even(1)).height_m -
                            wave.height_m) /
                               0.002 -
                           v.z) /
                  1000;
  }
  EXPECT_LT(slope_error, 0.01);
  EXPECT_LT(rise_error, 0.02);
}

TEST(Query, WavesDieDownOverShallows) {
  const Surface surface({}, Steady(15), 0);
  const Swell swell = surface.At(0);
  const auto over = [&](float depth_m) { return Shore::Of(swell.climate(), {}, depth_m); };
  for (const float gain : over(300).gains) EXPECT_NEAR(gain, 1, 1e-3);
  EXPECT_LT(over(300).breaking, 1e-3);
  EXPECT_NEAR(over(1).gains[0] * swell.significant_height_m(), 0.6, 0.05);
  EXPECT_NEAR(over(1).height_m, 0.6, 0.01);
  EXPECT_GT(over(1).breaking, 0.9);
  EXPECT_EQ(swell.At(3, 4, over(0)).height_m, 0);
}

TEST(Sea, FoamCoversMoreOfItInAStormAndNoneInACalm) {
  const auto cover = [](double wind_mps) {
    const auto synthesizer = MakeHostSynthesizer(Waves({}), kFields);
    EXPECT_TRUE(synthesizer->Synthesize({Steady(wind_mps), 500}).ok());
    int foamy = 0;
    for (int i = 0; i < 20'000; ++i)
      foamy += Texture(*synthesizer, kFoam, 5e3 * RandomUnit(1, i), 5e3 * RandomUnit(2, i)) > 0.1
                   ? 1
                   : 0;
    return foamy / 20'000.0;
  };
  EXPECT_LT(cover(2), 1e-3);
  // Monahan's 3.84e-6 U^3.41, within a factor of two.
  for (const double wind_mps : {10.0, 20.0})
    EXPECT_NEAR(std::log2(cover(wind_mps) / (3.84e-6 * std::pow(wind_mps, 3.41))), 0, 1);
}

TEST(Sea, FollowsTheWindWithNoJumpAndNeverChangesTheNextSeconds) {
  SeaHistory history = Steady(5);
  const SeaHistory before = history;
  history.Change(100.3, {20, 10}, 5);
  EXPECT_EQ(SeaMoment(history, 102.9), SeaMoment(before, 102.9));
  // It turns through north.
  EXPECT_NEAR(std::remainder(history.At(104 + 5 * std::log(2)).from_deg - 310, 360), 0, 1e-6);
  for (int second = 0; second < 100; ++second)
    history.Change(105.0 + second, {20 + second / 100.0, 10}, 5);
  EXPECT_LE(history.changes.size(), SeaHistory::kMostChanges);
  EXPECT_NEAR(history.At(205).speed_mps, 20.9, 0.05);

  history = before;
  history.Change(100.3, {20, 10}, 5);
  const OceanParams params{.resolution = 64};
  float last_m = 0;
  for (int frame = 400; frame < 480; ++frame) {
    const double time_s = frame * kSwellFrameS;
    const Surface ending(params, history, time_s - 0.1), starting(params, history, time_s);
    EXPECT_NEAR(ending.At(time_s).At(7, 9, Shore::Even(1)).height_m,
                starting.At(time_s).At(7, 9, Shore::Even(1)).height_m, 1e-5);
    const float height_m = starting.At(time_s).significant_height_m();
    EXPECT_TRUE(frame == 400 || (height_m >= last_m && height_m < last_m + 0.25)) << frame;
    last_m = height_m;
  }
  EXPECT_NEAR(last_m, Spectrum(params, history.At(119.75)).SignificantHeight(), 0.1);
}

}  // namespace
}  // namespace leeward
