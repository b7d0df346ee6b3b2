#include "kernels/ocean/sea.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace leeward {
namespace {

constexpr double kNoticeS = 3;
constexpr double kRememberedS = 15;
// A change is over after this many lags, and the spectrum then needs no more work.
constexpr double kLags = 8;

double StartAfter(double now_s) {
  return SeaHistory::kMarkS * std::ceil((now_s + kNoticeS) / SeaHistory::kMarkS);
}

template <class Event>
const Event& LastBegun(const std::vector<Event>& events, double time_s) {
  size_t last = events.size() - 1;
  while (last > 0 && events[last].start_s > time_s) --last;
  return events[last];
}

// It takes the place of any that has not begun before it.
template <class Event>
void Append(const Event& event, double now_s, std::vector<Event>& events) {
  while (events.size() > 1 && events.back().start_s >= event.start_s) events.pop_back();
  events.push_back(event);
  while (events.size() > 1 && events[1].start_s < now_s - kRememberedS)
    events.erase(events.begin());
}

}  // namespace

SeaWind SeaHistory::At(double time_s) const {
  const SeaChange& change = LastBegun(changes, time_s);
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
  const double start_s = StartAfter(now_s);
  Append({start_s, lag_s, At(start_s), to}, now_s, changes);
}

double SeaHistory::MeanRiseAt(double elapsed_s) const {
  if (ramps.empty()) return 0;
  const SeaRamp& ramp = LastBegun(ramps, elapsed_s);
  return std::lerp(ramp.from_m, ramp.to_m,
                   std::clamp((elapsed_s - ramp.start_s) / ramp.length_s, 0.0, 1.0));
}

double SeaHistory::RiseAt(const OceanParams& params, double elapsed_s) const {
  if (params.tide_range_m == 0) return MeanRiseAt(elapsed_s);
  return MeanRiseAt(elapsed_s) +
         params.tide_range_m / 2 *
             std::sin(2 * std::numbers::pi * elapsed_s / params.tide_period_s);
}

double SeaHistory::Ramp(double elapsed_s, double to_m, double length_s) {
  const double start_s = StartAfter(elapsed_s), from_m = MeanRiseAt(start_s);
  length_s = std::max({length_s, std::abs(to_m - from_m), 0.1});
  Append({start_s, length_s, from_m, to_m}, elapsed_s, ramps);
  return length_s;
}

SeaMoment::SeaMoment(const SeaHistory& history, double time_s) : time_s(time_s) {
  const double mark_s = SeaHistory::kMarkS * std::floor(time_s / SeaHistory::kMarkS);
  before = history.At(mark_s);
  after = history.At(mark_s + SeaHistory::kMarkS);
  share = static_cast<float>((time_s - mark_s) / SeaHistory::kMarkS);
}

}  // namespace leeward
