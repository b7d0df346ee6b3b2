#include "client/cache/jitter.h"

#include <algorithm>
#include <functional>
#include <vector>

namespace leeward {
namespace {

constexpr double kMemoryS = 60;
// Half of a clean network's slack. The other half is for the server to make the frame.
constexpr double kHarmlessS = 0.03;
// A late frame that was due this soon after a stall broke is still catching up with it.
constexpr double kCatchUpS = 0.5;
constexpr double kStarvedShare = 0.001;

}  // namespace

void Jitter::Observe(double local_s, double offset_s, double quickest_offset_s) {
  if (!since_s_) since_s_ = local_s;
  while (!stalls_.empty() && stalls_.front().local_s < local_s - kMemoryS) stalls_.pop_front();
  // Once the clock has followed a route that got slower, its frames no longer count as late.
  for (Stall& stall : stalls_) {
    stall.late_s = std::min(stall.late_s, quickest_offset_s - stall.offset_s);
  }
  if (const double late_s = quickest_offset_s - offset_s; late_s > kHarmlessS) {
    if (stalls_.empty() || local_s - late_s > stalls_.back().local_s + kCatchUpS) {
      stalls_.push_back({local_s, offset_s, late_s});
    } else if (late_s > stalls_.back().late_s) {
      stalls_.back() = {stalls_.back().local_s, offset_s, late_s};
    }
  }
  delay_s_ = NeededDelay(std::min(local_s - *since_s_, kMemoryS));
}

// If just the n longest stalls outlast D, they starve the client for their sum less n D. Any other
// n gives less than the true time, so the answer is the greatest of their solutions.
double Jitter::NeededDelay(double span_s) const {
  std::vector<double> lengths_s(stalls_.size());
  std::ranges::transform(stalls_, lengths_s.begin(), [](const Stall& stall) {
    return std::min(stall.late_s - kHarmlessS, kLongestJitterDelayS);
  });
  std::ranges::sort(lengths_s, std::greater());
  double delay_s = 0, sum_s = -kStarvedShare * std::max(span_s, 0.0);
  for (size_t n = 1; n < lengths_s.size(); ++n) {
    sum_s += lengths_s[n];
    delay_s = std::max(delay_s, sum_s / n);
  }
  return std::min(delay_s, kLongestJitterDelayS);
}

}  // namespace leeward
