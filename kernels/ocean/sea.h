// All that defines a sea. Whoever has it makes the same waves, at any place and time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace leeward {

// The numbers are those of the contract.
enum class SpectrumKind : uint8_t { kJonswap = 1, kTma, kPhillips };

struct OceanParams {
  SpectrumKind spectrum = SpectrumKind::kJonswap;
  double fetch_m = 100'000;
  double depth_m = 500;
  double spread = 10;  // The exponent s of cos²ˢ(θ / 2), at the spectrum's peak.
  double choppiness = 1;
  // Long waves from a far storm.
  double swell_height_m = 0, swell_period_s = 12, swell_from_deg = 270;
  int resolution = 256;  // A power of two, from 64 to 512.
  int cascades = 3;
  double size_m = 768;  // Of the first cascade.
  uint32_t seed = 0;
  double tide_range_m = 0, tide_period_s = 44'714;

  friend bool operator==(const OceanParams&, const OceanParams&) = default;
};

// The wind that the waves have grown under, at 10 m.
struct SeaWind {
  double speed_mps = 10, from_deg = 270;

  friend bool operator==(const SeaWind&, const SeaWind&) = default;
};

// From its start, the sea's wind nears `to`: what is left falls by e in each `lag_s`.
struct SeaChange {
  double start_s = 0, lag_s = 1;
  SeaWind from, to;

  friend bool operator==(const SeaChange&, const SeaChange&) = default;
};

// The sea's mean level goes from one height over the terrain's to another. Times are since tick 0.
struct SeaRamp {
  static constexpr double kFarthestM = 20;

  double start_s = 0, length_s = 1, from_m = 0, to_m = 0;
};

// Times are world time, but for the level's. Spectra are taken at whole multiples of kMarkS, and
// blended between.
struct SeaHistory {
  static constexpr double kMarkS = 2;
  static constexpr size_t kMostChanges = 16;

  std::vector<SeaChange> changes;  // In order, and never empty.
  std::vector<SeaRamp> ramps;      // In order.

  SeaWind At(double time_s) const;
  // It starts a few seconds on, so that clients hear of it before any time that they can ask about.
  void Change(double now_s, const SeaWind& to, double lag_s);

  // Over the terrain's sea level: without the tide, and with it.
  double MeanRiseAt(double elapsed_s) const;
  double RiseAt(const OceanParams& params, double elapsed_s) const;
  // It starts as a change does. Returns its length, which is a second for each metre or more.
  double Ramp(double elapsed_s, double to_m, double length_s);
};

// The two marks around a time.
struct SeaMoment {
  SeaMoment() = default;
  SeaMoment(const SeaHistory& history, double time_s);

  double time_s = 0;
  SeaWind before, after;
  float share = 0;  // Of the way from one to the other.

  friend bool operator==(const SeaMoment&, const SeaMoment&) = default;
};

}  // namespace leeward
