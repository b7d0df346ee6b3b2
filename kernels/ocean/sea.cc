#include "kernels/ocean/sea.h"

#include <cmath>

namespace leeward {
namespace {

constexpr double kNoticeS = 3;
constexpr double kRememberedS = 15;
// A change is over after this many lags, and the spectrum then needs no more work.
constexpr double kLags = 8;

}  // namespace

SeaWind SeaHistory::At(double time_s) const {
  size_t last = changes.size() - 1;
  while (last > 0 && changes[last].start_s > time_s) --last;
  const SeaChange& change = changes[last];
  const double lags = (time_s - change.start_s) / change.lag_s;
  if (lags <= 0) return change.from;
  if (lags >= kLags) return change.to;
  const double left = std::exp(-lags);
  return {
      std::lerp(change.to.speed_mps, change.from.speed_mps, left),
      change.to.from_deg + left * std::remainder(change.from.from_deg - change.to.from_deg, 360)};
}

void SeaHistory::Change(double now_s, const SeaWind& to, double lag_s) {
  if (to == changes.back().to) return;
  const double start_s = kMarkS * std::ceil((now_s + kNoticeS) / kMarkS);
  const SeaWind from = At(start_s);
  while (changes.size() > 1 && changes.back().start_s >= start_s) changes.pop_back();
  changes.push_back({start_s, lag_s, from, to});
  while (changes.size() > 1 && changes[1].start_s < now_s - kRememberedS)
    changes.erase(changes.begin());
}

SeaMoment::SeaMoment(const SeaHistory& history, double time_s) : time_s(time_s) {
  const double mark_s = SeaHistory::kMarkS * std::floor(time_s / SeaHistory::kMarkS);
  before = history.At(mark_s);
  after = history.At(mark_s + SeaHistory::kMarkS);
  share = static_cast<float>((time_s - mark_s) / SeaHistory::kMarkS);
}

}  // namespace leeward
