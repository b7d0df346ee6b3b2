#include "client/cache/server_clock.h"

#include <algorithm>
#include <chrono>

namespace leeward {
namespace {

constexpr double kWindowS = 10;
constexpr double kSlewRate = 0.05;  // The clock runs at most this much fast or slow.
constexpr double kStepForwardS = 0.25, kStepBackS = 1;
// How late a frame may arrive, past the least latency, and still be in time on a clean network.
constexpr double kSlackS = 0.06;
// In seconds a second. A delay that is too short costs agreement, and one too long costs little.
constexpr double kDelayRiseRate = 0.1, kDelayFallRate = 0.02;

// A reading is published a little after its slew starts, so the one before may have run ahead.
double NoEarlier(std::atomic<double>& latest, double time_s) {
  double latest_s = latest.load();
  while (latest_s < time_s && !latest.compare_exchange_weak(latest_s, time_s)) {
  }
  return std::max(latest_s, time_s);
}

}  // namespace

double LocalSeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double ClockReading::OffsetAt(double local_s) const {
  const double most_s = kSlewRate * std::max(local_s - since_s_, 0.0);
  return offset_s_ + std::clamp(target_s_ - offset_s_, -most_s, most_s);
}

double ClockReading::DelayAt(double local_s) const {
  const double elapsed_s = std::max(local_s - since_s_, 0.0);
  return delay_s_ + std::clamp(target_delay_s_ - delay_s_, -kDelayFallRate * elapsed_s,
                               kDelayRiseRate * elapsed_s);
}

double ClockReading::At(double local_s) const {
  return latest_ == nullptr ? 0 : NoEarlier(latest_->time_s, local_s + OffsetAt(local_s));
}

double ClockReading::SampleTimeAt(double local_s, double frame_s) const {
  const double delayed_s =
      latest_ == nullptr ? 0 : NoEarlier(latest_->delayed_time_s, At(local_s) - DelayAt(local_s));
  return delayed_s - (frame_s + kSlackS);
}

double ClockReading::TrailSeconds(double frame_s) const { return frame_s + kSlackS + delay_s_; }

ServerClock ServerClock::ForRecording() {
  ServerClock clock;
  clock.follows_jitter_ = false;
  return clock;
}

void ServerClock::Observe(double sent_s, double local_s, bool new_epoch, double making_s,
                          double skipped_s) {
  if (new_epoch) quickest_.clear();
  const Arrival arrival{local_s, sent_s - local_s};
  while (!quickest_.empty() && quickest_.back().offset_s <= arrival.offset_s) quickest_.pop_back();
  quickest_.push_back(arrival);
  while (quickest_.front().local_s < local_s - kWindowS) quickest_.pop_front();

  const double target_s = quickest_.front().offset_s;
  const double offset_s = reading_.OffsetAt(local_s);
  const bool restart =
      reading_.latest_ == nullptr || (new_epoch && offset_s - target_s > kStepBackS);
  if (restart) reading_.latest_ = std::make_shared<ClockReading::Latest>();
  if (new_epoch) jitter_ = {};
  // A server that takes more than its half of the slack makes a frame as late as a network would.
  // So does one that leaves frames out.
  const double overdue_s = std::max(making_s + skipped_s - kSlackS / 2, 0.0);
  if (follows_jitter_) jitter_.Observe(local_s, arrival.offset_s - overdue_s, target_s);
  reading_.delay_s_ = reading_.DelayAt(local_s);
  reading_.target_delay_s_ = jitter_.delay_s();
  reading_.since_s_ = local_s;
  reading_.offset_s_ = restart || target_s - offset_s > kStepForwardS ? target_s : offset_s;
  reading_.target_s_ = target_s;
}

}  // namespace leeward
