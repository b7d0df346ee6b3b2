// The server's world time, estimated from when its frames arrive.
#pragma once

#include <atomic>
#include <deque>
#include <memory>

#include "client/cache/jitter.h"

namespace leeward {

// Seconds on this machine's steady clock: the "local time" of the client's code.
double LocalSeconds();

// Turns local time into world time. Safe on any thread.
class ClockReading {
 public:
  // 0 before any frame. It never returns less than it, or an earlier reading of its clock, has.
  double At(double local_s) const;
  // The time that is sampled by default, in a world whose frames are `frame_s` apart. It trails the
  // clock, so that there is a frame on each side of it. It never goes back either.
  double SampleTimeAt(double local_s, double frame_s) const;
  // By how much it trails, as of the newest frame.
  double TrailSeconds(double frame_s) const;
  // How much of that is for jitter. 0 on a clean network.
  double jitter_delay_s() const { return delay_s_; }

 private:
  friend class ServerClock;
  // The latest that any reading has given.
  struct Latest {
    std::atomic<double> time_s = 0, delayed_time_s = -kLongestJitterDelayS;
  };

  double OffsetAt(double local_s) const;
  double DelayAt(double local_s) const;

  // The offset and the delay each slew from one value to the other, starting at `since_s_`.
  double since_s_ = 0, offset_s_ = 0, target_s_ = 0, delay_s_ = 0, target_delay_s_ = 0;
  std::shared_ptr<Latest> latest_;
};

// A frame can be late but never early, so the quickest recent one gives the offset between the
// clocks. The estimate therefore trails the server's clock by the least one-way latency.
class ServerClock {
 public:
  // Its trail stays that of a clean network, however the frames once arrived.
  static ServerClock ForRecording();

  // A frame that left at a world time arrived at a local time. Only a new epoch can set the clock
  // back, and only if it is over a second ahead. It left `making_s` after its own time, and
  // stands for `skipped_s` of frames before it that the server left out.
  void Observe(double sent_s, double local_s, bool new_epoch, double making_s = 0,
               double skipped_s = 0);
  const ClockReading& reading() const { return reading_; }

 private:
  struct Arrival {
    double local_s, offset_s;
  };
  std::deque<Arrival> quickest_;  // Recent arrivals that no later one has beaten.
  Jitter jitter_;
  bool follows_jitter_ = true;
  ClockReading reading_;
};

}  // namespace leeward
