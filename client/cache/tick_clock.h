// From world time to a world's ticks, for the caches that share the wind's clock.
#pragma once

#include <cmath>
#include <optional>

#include "client/cache/wind_cache.h"
#include "leeward/v1/frames.pb.h"

namespace leeward {

struct TickClock {
  // Takes a frame that `wind` has just taken.
  void Follow(const v1::Frame& frame, const WindCache& wind) {
    reading = Published<WindSnapshot>::Reader(wind.published())->clock;
    if (!frame.has_world()) return;
    start_time_s = frame.world().start_time_s();
    tick_s = frame.world().tick_s();
    ticks_per_frame = frame.world().ticks_per_frame();
  }

  // With no time, it is that which is sampled by default.
  double TickAt(std::optional<double> time_s, double local_s = LocalSeconds()) const {
    return (time_s.value_or(reading.SampleTimeAt(local_s, ticks_per_frame * tick_s)) -
            start_time_s) /
           tick_s;
  }

  // How many more frames than on a clean network that time needs to be kept.
  size_t JitterFrames() const {
    return static_cast<size_t>(std::ceil(reading.jitter_delay_s() / (ticks_per_frame * tick_s)));
  }

  ClockReading reading;
  double start_time_s = 0, tick_s = 1, ticks_per_frame = 1;
};

}  // namespace leeward
