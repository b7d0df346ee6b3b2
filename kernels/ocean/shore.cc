#include "kernels/ocean/shore.h"

#include <algorithm>
#include <numbers>

#include "kernels/ocean/spectrum.h"
#include "kernels/water/gravity.h"

namespace leeward {
namespace {

using std::numbers::pi;

// Waves break at a significant height of this many depths.
constexpr float kBreakingRatio = 0.6f;
// A young sea is steeper than an old one. More of this would fold the short waves over.
constexpr float kMostOvershoot = 2;
constexpr float kLeastVarianceM2 = 1e-10f;

struct Energy {
  double variance_m2 = 0, root_k_m2 = 0;
};

// In even steps of ln k, which are half as wide as JONSWAP's peak.
Energy EnergyIn(const Cascade& cascade, const OceanParams& params, const SeaWind& wind) {
  constexpr double kStep = 0.07;
  const Spectrum spectrum(params, wind);
  const double low = std::max(cascade.low, 0.5) * cascade.k_step();
  const double span = std::log(cascade.high * cascade.k_step() / low);
  const int steps = std::max(static_cast<int>(span / kStep), 1);
  Energy energy;
  for (int i = 0; i < steps; ++i) {
    const double k = low * std::exp(span * (i + 0.5) / steps);
    const double part_m2 = spectrum.Density(k) * k * span / steps;
    energy.variance_m2 += part_m2;
    energy.root_k_m2 += part_m2 * Dispersion(k, params.depth_m) / std::sqrt(kGravity);
  }
  return energy;
}

SeaClimate::Band BandOf(const Cascade& cascade, const OceanParams& params, const SeaWind& wind) {
  OceanParams windy = params;
  windy.swell_height_m = 0;
  const Energy all = EnergyIn(cascade, params, wind);
  const double wind_m2 = EnergyIn(cascade, windy, wind).variance_m2;
  SeaClimate::Band band{static_cast<float>(std::sqrt(wind_m2)),
                        static_cast<float>(std::sqrt(std::max(all.variance_m2 - wind_m2, 0.0)))};
  // With no waves, it is the band's shortest.
  const double root_k = std::sqrt(cascade.high * cascade.k_step());
  band.deep_k = static_cast<float>(std::pow(
      (all.root_k_m2 + kLeastVarianceM2 * root_k) / (all.variance_m2 + kLeastVarianceM2), 2));

  // Phillips's spectrum knows no fetch, and borrows JONSWAP's growth.
  if (windy.spectrum == SpectrumKind::kPhillips) windy.spectrum = SpectrumKind::kJonswap;
  const double full_m2 = EnergyIn(cascade, windy, wind).variance_m2 + kLeastVarianceM2;
  for (int step = 1; step <= SeaClimate::kFetchSteps; ++step) {
    windy.fetch_m = FullFetchOf(params) * std::pow(1.0 * step / SeaClimate::kFetchSteps, 4);
    const auto gain =
        static_cast<float>(std::sqrt(EnergyIn(cascade, windy, wind).variance_m2 / full_m2));
    band.by_fetch_m[step] = band.wind_m * std::min(gain, kMostOvershoot);
  }
  return band;
}

Vec2f WayFrom(double from_deg) {
  return {static_cast<float>(-std::sin(from_deg * pi / 180)),
          static_cast<float>(-std::cos(from_deg * pi / 180))};
}

float Mix(float from, float to, float share) { return from + (to - from) * share; }
Vec2f Mix(const Vec2f& from, const Vec2f& to, float share) {
  return {Mix(from.x, to.x, share), Mix(from.y, to.y, share)};
}

// The square of the group speed over its deep value, for x = ω² depth / g, within 0.4%. It is 4 x
// in the shallows, which gives Green's law.
float GroupRatioSquared(float deep_k_depth) {
  const float x = std::min(deep_k_depth, 8.0f);
  return 4 * x * (1 + x * (-0.11613f + x * (0.019567f + x * 0.064823f))) /
         (1 + x * (0.86918f + x * (0.57073f + x * (-0.011093f + x * 0.25929f))));
}

// A warp stretches only the part of a wave vector that is along it, so by Snell's law a wave that
// comes in aslant needs more: about cos^-1.5 of its angle, up to 50 degrees.
float Slanting(const Vec2f& warp_m, const Vec2f& way) {
  const float length_m = Sqrt(warp_m.x * warp_m.x + warp_m.y * warp_m.y) + 1e-6f;
  const float cosine = std::max(std::abs(warp_m.x * way.x + warp_m.y * way.y) / length_m, 0.64f);
  return 1 / (cosine * Sqrt(cosine));
}

Warp WarpOf(const SeaClimate& climate, const Square& square, CoastNodes nodes) {
  const SeaClimate::Band& band = climate.bands[0];
  const auto length_m = static_cast<float>(std::min(2 * pi / band.deep_k, 1.5 * kLongWarpM));
  const auto longer =
      static_cast<float>(std::max((length_m - kShortWarpM) / (kLongWarpM - kShortWarpM), 0.0));
  const float shorter = std::min(length_m / static_cast<float>(kShortWarpM), 1.0f) - longer;
  const float of_swell =
      band.swell_m * band.swell_m /
      (band.swell_m * band.swell_m + band.wind_m * band.wind_m + kLeastVarianceM2);
  const std::array<float, 4> given[] = {nodes(kShortWarp), nodes(kShortWarp + 1), nodes(kLongWarp),
                                        nodes(kLongWarp + 1)};
  std::array<float, 4> east_m{}, north_m{};
  for (int i = 0; i < 4; ++i) {
    const Vec2f by_m{shorter * given[0][i] + longer * given[2][i],
                     shorter * given[1][i] + longer * given[3][i]};
    const float more =
        Mix(Slanting(by_m, climate.wind_way), Slanting(by_m, climate.swell_way), of_swell);
    east_m[i] = by_m.x * more;
    north_m[i] = by_m.y * more;
  }
  const Undulation x = square.Shape(east_m), y = square.Shape(north_m);
  return {{x.height_m, y.height_m}, {x.slope_x, y.slope_x}, {x.slope_y, y.slope_y}};
}

}  // namespace

SeaClimate SeaClimate::Of(const Waves& waves, const SeaMoment& moment) {
  const OceanParams& params = waves.params();
  const SeaWind wind{
      std::lerp(moment.before.speed_mps, moment.after.speed_mps, moment.share),
      moment.before.from_deg +
          moment.share * std::remainder(moment.after.from_deg - moment.before.from_deg, 360)};
  SeaClimate climate{.depth_m = static_cast<float>(params.depth_m),
                     .wind_bearings = static_cast<float>(wind.from_deg * kBearings / 360),
                     .wind_way = WayFrom(wind.from_deg),
                     .swell_way = WayFrom(params.swell_from_deg)};
  for (const Cascade& cascade : waves.cascades())
    climate.bands[climate.count++] = BandOf(cascade, params, wind);
  return climate;
}

SeaClimate SeaClimate::Between(const SeaClimate& before, const SeaClimate& after, float share) {
  SeaClimate climate = before;
  climate.wind_bearings +=
      share * std::remainder(after.wind_bearings - before.wind_bearings, float{kBearings});
  climate.wind_way = Mix(before.wind_way, after.wind_way, share);
  for (int index = 0; index < climate.count; ++index) {
    Band& band = climate.bands[index];
    const Band& later = after.bands[index];
    band.wind_m = Mix(band.wind_m, later.wind_m, share);
    band.deep_k = Mix(band.deep_k, later.deep_k, share);
    for (int step = 0; step <= kFetchSteps; ++step)
      band.by_fetch_m[step] = Mix(band.by_fetch_m[step], later.by_fetch_m[step], share);
  }
  return climate;
}

Openness OpennessOf(const SeaClimate& climate, const Square& square, CoastNodes nodes) {
  const auto left = [&](int channel) {
    return Clamp(1 - square.Blend(nodes(channel)), 0.0f, 1.0f);
  };
  const auto fetch = [&](int channel) {
    const float root = left(channel);
    return root * root * root * root;
  };
  const float turns = std::floor(climate.wind_bearings);
  const int bearing = (static_cast<int>(turns) % kBearings + kBearings) % kBearings;
  const float whole = Mix(fetch(kFetches + bearing), fetch(kFetches + (bearing + 1) % kBearings),
                          climate.wind_bearings - turns);
  // What no shore is far enough away to explain has come from the open sea.
  const float own = std::min(whole, fetch(kLongestFetch));
  return {own < 1 ? (whole - own) / (1 - own) : 1, own, left(kSwellLost),
          WarpOf(climate, square, nodes)};
}

Shore Shore::Of(const SeaClimate& climate, const Openness& openness, float depth_m) {
  const float steps = SeaClimate::kFetchSteps * Sqrt(Sqrt(openness.fetch));
  const int step = std::min(static_cast<int>(steps), SeaClimate::kFetchSteps - 1);
  const float felt_m = Clamp(depth_m, 0.01f, climate.depth_m);
  Shore shore{.warp = openness.warp};
  float here_m2 = 0, open_m2 = kLeastVarianceM2;
  for (int index = 0; index < climate.count; ++index) {
    const SeaClimate::Band& band = climate.bands[index];
    const float young_m = Mix(band.by_fetch_m[step], band.by_fetch_m[step + 1], steps - step),
                swell_m = openness.swell * band.swell_m;
    float variance_m2 =
        Mix(young_m * young_m, band.wind_m * band.wind_m, openness.open) + swell_m * swell_m;
    // The flux of energy is kept.
    if (felt_m < climate.depth_m && band.deep_k * felt_m < 8) {
      variance_m2 *= Sqrt(GroupRatioSquared(band.deep_k * climate.depth_m) /
                          GroupRatioSquared(band.deep_k * felt_m));
    }
    const float whole_m2 = band.wind_m * band.wind_m + band.swell_m * band.swell_m;
    shore.gains[index] = Sqrt(variance_m2 / std::max(whole_m2, kLeastVarianceM2));
    here_m2 += variance_m2;
    open_m2 += whole_m2;
  }
  const float room =
      Clamp(kBreakingRatio * depth_m / std::max(4 * Sqrt(here_m2), 1e-3f), 0.0f, 1e3f);
  const float kept = room / Sqrt(Sqrt(1 + room * room * room * room));
  // A renderer may have a cascade of waves too short for queries.
  for (int index = kMostCascades - 1; index >= 0; --index)
    shore.gains[index] = kept * shore.gains[std::clamp(climate.count - 1, 0, index)];
  shore.height_m = 4 * kept * Sqrt(here_m2);
  shore.share = std::min(kept * Sqrt(here_m2 / open_m2), 1.0f);
  shore.breaking = 1 - kept * kept;
  return shore;
}

}  // namespace leeward
