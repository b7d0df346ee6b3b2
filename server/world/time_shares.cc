#include "server/world/time_shares.h"

namespace leeward {
namespace {

using Seconds = std::chrono::duration<double>;

// Those that come first are kept this much more than they have used, so that their share can grow.
constexpr double kHeadroom = 1.3;
constexpr double kLeastShare = 0.1;
constexpr double kUsualGain = 0.3;
constexpr double kMostDebtS = 1;

TimeShares::Clock::duration Lasting(double seconds) {
  return std::chrono::duration_cast<TimeShares::Clock::duration>(Seconds(seconds));
}

}  // namespace

TimeShares::TimeShares(const Layers& layers) {
  for (const auto& layer : layers) accounts_.push_back({layer->weight(), layer->yields()});
}

void TimeShares::BeginTick(Clock::time_point deadline, uint64_t ticks) {
  deadline_ = deadline;
  ticks_ = static_cast<double>(std::max<uint64_t>(ticks, 1));
}

TimeShares::Clock::time_point TimeShares::BeginTurn(size_t layer, Clock::time_point now) {
  double weights = 0, kept_s = 0;
  for (const Account& other : std::span(accounts_).first(layer + 1)) {
    weights += other.weight;
    kept_s += other.yields ? 0 : kHeadroom * other.usual_s * ticks_;
  }
  const Account& own = accounts_[layer];
  const double left_s = Seconds(deadline_ - now).count();
  turn_start_ = now;
  share_s_ = left_s * own.weight / std::max(weights, 1e-9);
  if (!own.yields) return deadline_ - Lasting(left_s - share_s_);
  share_s_ = std::max({std::min(share_s_, left_s - kept_s), kLeastShare * left_s, 0.0});
  return deadline_ - Lasting(left_s - share_s_ + own.debt_s);
}

// A step cannot be cut short, so the others' deadline moves by what it has run over.
void TimeShares::EndTurn(size_t layer, Clock::time_point now) {
  Account& own = accounts_[layer];
  const double used_s = Seconds(now - turn_start_).count();
  own.usual_s += kUsualGain * (used_s / ticks_ - own.usual_s);
  if (!own.yields) return;
  if (used_s > share_s_) deadline_ += Lasting(used_s - share_s_);
  own.debt_s = std::clamp(own.debt_s + used_s - share_s_, 0.0, kMostDebtS);
}

}  // namespace leeward
