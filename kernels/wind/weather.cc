#include "kernels/wind/weather.h"

#include <algorithm>
#include <numbers>

#include "kernels/math/random.h"

namespace leeward {
namespace {

constexpr double kSignalOverWind = 4;
// Far past the signal speed, a push would leave a vacuum that the air rushes into faster still.
constexpr double kMostPushOverSignal = 1.5;
// Pressure is c² times density, so a jump in c would kick the air.
constexpr double kLeastSignalRampS = 2;

}  // namespace

double Weather::Ramp::At(double time_s) const {
  if (time_s - start_s >= length_s) return to;
  const double x = time_s > start_s ? (time_s - start_s) / length_s : 0;
  return std::lerp(from, to, x * x * (3 - 2 * x));
}

Weather::Weather(const Params& params, const WeatherSetting& setting) : params_(params) {
  Set(setting, 0, 0);
  ramps_[kSignal] = {.to = SignalFor(setting)};
}

void Weather::Set(const WeatherSetting& setting, double time_s, double ramp_s,
                  const Chosen& chosen) {
  const double targets[] = {setting.speed_mps, setting.from_deg, setting.gustiness, setting.sway};
  for (int quantity = 0; quantity < kSignal; ++quantity) {
    if (!chosen[quantity]) continue;
    Ramp& ramp = ramps_[quantity];
    ramp = {ramp.At(time_s), targets[quantity], time_s, ramp_s};
    if (quantity == kFrom) ramp.from = ramp.to - std::remainder(ramp.to - ramp.from, 360.0);
  }
  if (chosen[kSpeed])
    ramps_[kSignal] = {ramps_[kSignal].At(time_s), SignalFor(setting), time_s,
                       std::max(ramp_s, kLeastSignalRampS)};
}

double Weather::SignalFor(const WeatherSetting& setting) const {
  const double counted_mps = std::min(setting.speed_mps, params_.max_wind_mps);
  const double aloft_mps = counted_mps * params_.profile_aloft;
  const double for_pushes_mps = params_.max_push_mps / kMostPushOverSignal;
  return std::max({kSignalOverWind * aloft_mps, for_pushes_mps, double{kLeastSignalMps}});
}

Ambient Weather::At(double time_s) const {
  const WeatherSetting now = {ramps_[kSpeed].At(time_s), ramps_[kFrom].At(time_s),
                              ramps_[kGustiness].At(time_s), ramps_[kSway].At(time_s)};
  // Periods with no common multiple, and each swing 0 at time 0, where the baked flow starts.
  const auto swing = [&](int index, double period_s) {
    const double period = period_s * (0.8 + 0.4 * RandomUnit(params_.seed, 1000 + index));
    return now.sway * std::sin(2 * std::numbers::pi * time_s / period);
  };
  const double along = now.speed_mps * (1 + 0.65 * swing(0, 13) + 0.35 * swing(1, 4.7));
  const double across = now.speed_mps * 0.5 * swing(2, 19);
  const double from = now.from_deg * std::numbers::pi / 180;
  const Vec3d toward{-std::sin(from), -std::cos(from), 0};
  const Vec3f wind_mps = Cast<float>(toward * along + Vec3d{-toward.y, toward.x, 0} * across);
  return {wind_mps, static_cast<float>(now.gustiness),
          static_cast<float>(ramps_[kSignal].At(time_s)),
          wind_mps - Cast<float>(toward * now.speed_mps), static_cast<float>(params_.max_push_mps)};
}

}  // namespace leeward
