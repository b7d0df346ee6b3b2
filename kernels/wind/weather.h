// The weather: the ambient wind as it ramps and sways, and the signal speed that follows it.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/math/vector.h"

namespace leeward {

// Low enough to make calm cheap, and high enough that a 10 m/s fan hardly compresses the air.
inline constexpr float kLeastSignalMps = 40;

// The weather at one moment.
struct Ambient {
  Vec3f mean_mps() const { return wind_mps - sway_mps; }

  Vec3f wind_mps;  // At 10 m.
  float gustiness = 0;
  float signal_mps = kLeastSignalMps;  // c: how fast pressure travels.
  Vec3f sway_mps;                      // The part of the wind that comes and goes.
  float max_push_mps = 60;             // Actuators drive no air past this.
};

struct WeatherSetting {
  double speed_mps = 10;
  double from_deg = 270;
  double gustiness = 0.15;
  double sway = 0;
};

class Weather {
 public:
  struct Params {
    double profile_aloft = 1;  // The ambient wind at the ceiling over that at 10 m.
    double max_wind_mps = 30;  // Above this, the signal speed stops rising.
    double max_push_mps = 60;  // The fastest that an emitter may blow.
    uint32_t seed = 0;
  };

  // The last change of one quantity, which may be over.
  struct Ramp {
    double from = 0, to = 0;
    double start_s = 0, length_s = 0;

    double At(double time_s) const;
  };
  // Checkpoints store the ramps in this order.
  enum Quantity { kSpeed, kFrom, kGustiness, kSway, kSignal, kQuantities };
  using Ramps = std::array<Ramp, kQuantities>;
  // Which of the first four a change is of.
  using Chosen = std::array<bool, kSignal>;

  Weather(const Params& params, const WeatherSetting& setting);

  const Ramps& ramps() const { return ramps_; }
  void set_ramps(const Ramps& ramps) { ramps_ = ramps; }
  // Where the weather is heading.
  WeatherSetting target() const {
    return {ramps_[kSpeed].to, ramps_[kFrom].to, ramps_[kGustiness].to, ramps_[kSway].to};
  }
  // Starts a change from wherever the weather is at `time_s`. It turns the short way round.
  void Set(const WeatherSetting& setting, double time_s, double ramp_s,
           const Chosen& chosen = {true, true, true, true});
  Ambient At(double time_s) const;
  // The signal speed of a calm.
  float LeastSignal() const { return static_cast<float>(SignalFor({.speed_mps = 0})); }

 private:
  double SignalFor(const WeatherSetting& setting) const;

  Params params_;
  Ramps ramps_;
};

}  // namespace leeward
