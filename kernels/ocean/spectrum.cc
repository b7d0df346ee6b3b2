#include "kernels/ocean/spectrum.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/math/scalar.h"
#include "kernels/water/gravity.h"

namespace leeward {
namespace {

using std::numbers::pi;

constexpr double kPhillips = 0.0081;
constexpr double kPeakEnhancement = 3.3;
// g F / U², past which a sea grows no more: its peak is then Pierson and Moskowitz's.
constexpr double kFullFetch = 17'000;
constexpr double kCalmMps = 0.1;
constexpr double kSwellWidth = 0.06;  // Of its ω.
constexpr float kSwellSpread = 60;

// dω/dk
double GroupSpeed(double k, double depth_m) {
  const double twice = 2 * std::min(k * depth_m, 20.0);
  return Dispersion(k, depth_m) / (2 * k) * (1 + twice / std::sinh(twice));
}

// Kitaigorodskii's factor, as Thompson and Vincent approximate it.
double ShallowShare(double omega, double depth_m) {
  const double x = std::min(omega * std::sqrt(depth_m / kGravity), 2.0);
  return x <= 1 ? x * x / 2 : 1 - (2 - x) * (2 - x) / 2;
}

// Over the integral of cos²ˢ(θ / 2) around the circle.
double SpreadingScale(double s) {
  return std::tgamma(s + 1) / (2 * std::sqrt(pi) * std::tgamma(s + 0.5));
}

}  // namespace

double Dispersion(double k, double depth_m) {
  return std::sqrt(kGravity * k * std::tanh(k * depth_m));
}

Spectrum::Spectrum(const OceanParams& params, const SeaWind& wind)
    : params_(params),
      wind_mps_(std::max(wind.speed_mps, kCalmMps)),
      wind_x_(-std::sin(wind.from_deg * pi / 180)),
      wind_y_(-std::cos(wind.from_deg * pi / 180)),
      swell_x_(-std::sin(params.swell_from_deg * pi / 180)),
      swell_y_(-std::cos(params.swell_from_deg * pi / 180)) {
  const double fetch = std::min(kGravity * params.fetch_m / (wind_mps_ * wind_mps_), kFullFetch);
  alpha_ = 0.076 * std::pow(fetch, -0.22);
  peak_ = 22 * kGravity / wind_mps_ / std::cbrt(fetch);
}

double Spectrum::WindSea(double k) const {
  if (params_.spectrum == SpectrumKind::kPhillips) {
    const double longest = k * wind_mps_ * wind_mps_ / kGravity;
    return kPhillips / (2 * k * k * k) * std::exp(-1 / (longest * longest));
  }
  const double omega = Dispersion(k, params_.depth_m);
  const double off = (omega / peak_ - 1) / (omega <= peak_ ? 0.07 : 0.09);
  const double density = alpha_ * kGravity * kGravity / std::pow(omega, 5) *
                         std::exp(-1.25 * std::pow(peak_ / omega, 4)) *
                         std::pow(kPeakEnhancement, std::exp(-off * off / 2));
  return density * GroupSpeed(k, params_.depth_m) *
         (params_.spectrum == SpectrumKind::kTma ? ShallowShare(omega, params_.depth_m) : 1);
}

double Spectrum::Swell(double k) const {
  if (params_.swell_height_m == 0) return 0;
  const double peak = 2 * pi / params_.swell_period_s, width = kSwellWidth * peak;
  const double off = (Dispersion(k, params_.depth_m) - peak) / width;
  return std::pow(params_.swell_height_m / 4, 2) * std::exp(-off * off / 2) /
         (width * std::sqrt(2 * pi)) * GroupSpeed(k, params_.depth_m);
}

double Spectrum::SignificantHeight() const {
  // In even steps of ln k, from waves of 6 km to those of 4 cm.
  constexpr double kStep = 0.02;
  double variance_m2 = 0;
  for (int i = 0; i < 600; ++i) {
    const double k = 1e-3 * std::exp(kStep * i);
    variance_m2 += Density(k) * k * kStep;
  }
  return 4 * std::sqrt(variance_m2);
}

Spectrum::Ring Spectrum::RingAt(double k) const {
  static const double swell_scale = SpreadingScale(kSwellSpread);
  const double ratio = Dispersion(k, params_.depth_m) / peak_;
  const double s = Clamp(params_.spread * std::pow(ratio, ratio < 1 ? 5 : -2.5),
                         std::min(params_.spread, 1.0), params_.spread);
  return {WindSea(k) / k * SpreadingScale(s), Swell(k) / k * swell_scale, static_cast<float>(s)};
}

double Spectrum::Toward(const Ring& ring, double x, double y) const {
  // cos²(θ / 2) = (1 + cos θ) / 2
  const auto spreading = [](double cosine, float s) {
    return std::pow(static_cast<float>(std::max(1 + cosine, 0.0) / 2), s);
  };
  return ring.wind_sea * spreading(x * wind_x_ + y * wind_y_, ring.exponent) +
         (ring.swell > 0 ? ring.swell * spreading(x * swell_x_ + y * swell_y_, kSwellSpread) : 0);
}

}  // namespace leeward
