// How much longer to wait for frames, judged from how late they have been.
#pragma once

#include <deque>
#include <optional>

namespace leeward {

// At ten frames a second, samples then trail by half of the gameplay level's history.
inline constexpr double kLongestJitterDelayS = 0.34;

// TCP holds back all that follows a lost packet, so frames come late in bursts: stalls. A stall of
// length L leaves a client whose delay is D without a frame for L - D. The delay is the least that
// would have kept those times to a small share of the last minute. The longest stall is left out,
// since one alone says nothing of the next.
class Jitter {
 public:
  // An offset is a frame's world time at sending, less its local time at arrival. The quickest is
  // the greatest of the recent ones.
  void Observe(double local_s, double offset_s, double quickest_offset_s);
  // 0 to kLongestJitterDelayS.
  double delay_s() const { return delay_s_; }

 private:
  struct Stall {
    double local_s;           // When its first frame came.
    double offset_s, late_s;  // Of its latest frame.
  };

  double NeededDelay(double span_s) const;

  std::optional<double> since_s_;
  std::deque<Stall> stalls_;
  double delay_s_ = 0;
};

}  // namespace leeward
