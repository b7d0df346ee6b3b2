#include "server/layers/ocean/settings.h"

#include <bit>
#include <numbers>

#include "kernels/ocean/spectrum.h"
#include "server/layers/water/sea_reach.h"
#include "server/layers/wind/settings.h"
#include "server/scene/checks.h"

namespace leeward {
namespace {

// The largest cascade must hold this many of a swell's waves, or it would lose their energy.
constexpr double kLeastSwells = 1.5;

absl::Status ReadSwell(const v1::Ocean::Swell& swell, OceanParams& params) {
  LW_ASSIGN_OR_RETURN(params.swell_height_m, InRange("swell.height_m", swell.height_m(), 0, 20));
  LW_RETURN_IF_ERROR(ReadOptional("swell.period_s", swell.has_period_s(), swell.period_s(), 3, 30,
                                  params.swell_period_s));
  LW_RETURN_IF_ERROR(ReadOptional("swell.from_deg", swell.has_from_deg(), swell.from_deg(), -720,
                                  720, params.swell_from_deg));
  const double turn = 2 * std::numbers::pi;
  const double longest_s = turn / Dispersion(kLeastSwells * turn / params.size_m, params.depth_m);
  if (params.swell_height_m == 0 || params.swell_period_s <= longest_s) return absl::OkStatus();
  return Invalid(
      "swell.period_s is %g, and size_m of %g holds at most %.1f; lower the one or raise the other",
      params.swell_period_s, params.size_m, longest_s);
}

absl::StatusOr<OceanSettings> Read(const v1::Ocean& ocean) {
  OceanSettings settings;
  OceanParams& params = settings.params;
  if (!v1::Ocean::Spectrum_IsValid(ocean.spectrum()))
    return Invalid("spectrum is unknown; give jonswap, tma or phillips");
  if (ocean.spectrum() != v1::Ocean::SPECTRUM_UNSPECIFIED)
    params.spectrum = static_cast<SpectrumKind>(ocean.spectrum());
  LW_RETURN_IF_ERROR(
      ReadOptional("fetch_m", ocean.has_fetch_m(), ocean.fetch_m(), 100, 1e7, params.fetch_m));
  LW_RETURN_IF_ERROR(
      ReadOptional("depth_m", ocean.has_depth_m(), ocean.depth_m(), 1, 11'000, params.depth_m));
  LW_RETURN_IF_ERROR(
      ReadOptional("spread", ocean.has_spread(), ocean.spread(), 0, 80, params.spread));
  LW_RETURN_IF_ERROR(ReadOptional("choppiness", ocean.has_choppiness(), ocean.choppiness(), 0, 2,
                                  params.choppiness));
  LW_RETURN_IF_ERROR(
      ReadOptional("cascades", ocean.has_cascades(), ocean.cascades(), 1, 4, params.cascades));
  LW_RETURN_IF_ERROR(
      ReadOptional("size_m", ocean.has_size_m(), ocean.size_m(), 50, 10'000, params.size_m));
  LW_RETURN_IF_ERROR(ReadOptional("response_s", ocean.has_response_s(), ocean.response_s(), 1, 1e6,
                                  settings.response_s));
  if (ocean.has_resolution()) {
    if (!std::has_single_bit(ocean.resolution()) || ocean.resolution() < 64 ||
        ocean.resolution() > 512) {
      return Invalid("resolution is %d; give 64, 128, 256 or 512", ocean.resolution());
    }
    params.resolution = static_cast<int>(ocean.resolution());
  }
  LW_RETURN_IF_ERROR(ReadSwell(ocean.swell(), params));
  LW_RETURN_IF_ERROR(ReadOptional("tide.period_s", ocean.tide().has_period_s(),
                                  ocean.tide().period_s(), 10, 1e7, params.tide_period_s));
  return settings;
}

}  // namespace

absl::StatusOr<SeaWind> ReadSeaWind(const v1::Weather& weather, const SeaWind& base) {
  LW_ASSIGN_OR_RETURN(const WeatherSetting read,
                      ReadWeather(weather, {base.speed_mps, base.from_deg}));
  return SeaWind{read.speed_mps, read.from_deg};
}

absl::StatusOr<OceanSettings> ReadOceanSettings(const v1::World& world, const Terrain& terrain) {
  if (!terrain.sea_level_m && (!terrain.lakes.level_at || world.ocean().has_tide()))
    return Invalid("an ocean needs a sea, or lakes and no tide; set terrain.sea_level_m");
  absl::StatusOr<OceanSettings> settings = Read(world.ocean());
  LW_RETURN_IF_ERROR(Within("ocean.", settings.status()));
  settings->params.seed = world.seed();
  LW_ASSIGN_OR_RETURN(settings->params.tide_range_m, ReadTideRange(world));
  settings->has_river = world.has_river();
  for (const auto& [where, weather] : {std::pair("wind.inflow.", &world.wind().inflow()),
                                       {"ocean.weather.", &world.ocean().weather()}}) {
    const absl::StatusOr<SeaWind> wind = ReadSeaWind(*weather, settings->wind);
    LW_RETURN_IF_ERROR(Within(where, wind.status()));
    settings->wind = *wind;
  }
  return settings;
}

v1::Ocean ToMessage(const OceanParams& params) {
  v1::Ocean ocean;
  ocean.set_spectrum(static_cast<v1::Ocean::Spectrum>(params.spectrum));
  ocean.set_fetch_m(params.fetch_m);
  ocean.set_depth_m(params.depth_m);
  ocean.set_spread(params.spread);
  ocean.set_choppiness(params.choppiness);
  ocean.mutable_swell()->set_height_m(params.swell_height_m);
  ocean.mutable_swell()->set_period_s(params.swell_period_s);
  ocean.mutable_swell()->set_from_deg(params.swell_from_deg);
  ocean.set_resolution(params.resolution);
  ocean.set_cascades(params.cascades);
  ocean.set_size_m(params.size_m);
  if (params.tide_range_m > 0) {
    ocean.mutable_tide()->set_range_m(params.tide_range_m);
    ocean.mutable_tide()->set_period_s(params.tide_period_s);
  }
  return ocean;
}

v1::SeaState ToMessage(const SeaHistory& history) {
  v1::SeaState state;
  for (const SeaChange& change : history.changes) {
    v1::SeaState::Change& message = *state.add_changes();
    message.set_start_s(change.start_s);
    message.set_lag_s(change.lag_s);
    message.set_from_speed_mps(change.from.speed_mps);
    message.set_from_deg(change.from.from_deg);
    message.set_to_speed_mps(change.to.speed_mps);
    message.set_to_deg(change.to.from_deg);
  }
  for (const SeaRamp& ramp : history.ramps) {
    v1::SeaState::Ramp& message = *state.add_ramps();
    message.set_start_s(ramp.start_s);
    message.set_length_s(ramp.length_s);
    message.set_from_m(ramp.from_m);
    message.set_to_m(ramp.to_m);
  }
  return state;
}

}  // namespace leeward
