#include "server/world/sample_queue.h"

#include <absl/strings/str_format.h>

#include "server/scene/share.h"
#include "server/world/simulation.h"

namespace leeward {
namespace {

// The calls that may wait, as a number of the largest.
constexpr int64_t kMostWaiting = 16;
// There is so many times that room for callers with nothing waiting.
constexpr int64_t kRoomForFirstCalls = 8;
constexpr double kLongestHoldS = 1, kLongestLoneHoldS = 5;
// Of the world's thread, for a player with the default rate.
constexpr double kPlayersShare = 0.02, kUsualPointsPerS = 10'000;
// A call of more takes some milliseconds.
constexpr int64_t kMostPointsBeforeFrame = 512;
constexpr std::chrono::seconds kSweepPeriod{10};
// About what a point's answer takes.
constexpr int64_t kBytesAPoint = 100;

Rate RateOf(const SampleCaller& caller) { return {caller.points_per_s, caller.points_per_s}; }

int64_t PointsOfReports(const v1::SampleResponse& response) {
  int64_t bytes = 0;
  const auto add = [&](const auto& reports) {
    for (const auto& report : reports) bytes += static_cast<int64_t>(report.ByteSizeLong());
  };
  add(response.volumes());
  add(response.surfaces());
  add(response.deformables());
  return SampleQueue::kPointsABody * response.bodies_size() + bytes / kBytesAPoint;
}

}  // namespace

Allowance* SampleQueue::AllowanceOf(const SampleCaller& caller, Clock::time_point now) {
  if (caller.points_per_s == 0) return nullptr;
  if (now >= next_sweep_) {
    next_sweep_ = now + kSweepPeriod;
    std::erase_if(allowances_, [&](const auto& entry) { return entry.second.IsFull(now); });
  }
  return &allowances_[caller.name];
}

bool SampleQueue::HasRoomFor(const SampleCaller& caller) const {
  const int64_t room = Sender{.player = caller.player}.ShareOf(kMostWaiting * most_points_);
  const auto own = lines_.find(caller.name);
  if (own == lines_.end()) return points_ < kRoomForFirstCalls * room;
  const int64_t held = own->second.points;
  return points_ < room && (!caller.player || held < FairShare(room, points_ - held));
}

absl::Status SampleQueue::Add(const SampleCall& call, Clock::time_point now) {
  const SampleCaller& caller = call.caller;
  const int64_t count = CountSamples(*call.request);
  if (count > most_points_) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "%s has %d items, over the limit of %d; split the call, or raise the server's "
        "--max-sample-points",
        call.request->cells().empty() ? "points_m" : "cells", count, most_points_));
  }
  Allowance* const allowance = AllowanceOf(caller, now);
  const std::chrono::duration<double> hold(
      allowance == nullptr
          ? 0
          : std::max(-allowance->Refill(RateOf(caller), now), 0.0) / caller.points_per_s);
  if (hold.count() > (lines_.contains(caller.name) ? kLongestHoldS : kLongestLoneHoldS)) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "\"%s\" is over the limit of %g points a second; sample fewer, or raise the server's "
        "--max-sample-rate",
        caller.name, caller.points_per_s));
  }
  if (!HasRoomFor(caller)) {
    return absl::ResourceExhaustedError(
        "the world has too many samples in hand; wait for your earlier calls, and retry");
  }
  if (allowance != nullptr) allowance->Spend(static_cast<double>(std::max(count, kLeastPoints)));
  Line& line = lines_.try_emplace(caller.name, Line{.served = round_}).first->second;
  line.calls.push_back({call, count + 1, now + std::chrono::ceil<Clock::duration>(hold)});
  line.points += count + 1;
  points_ += count + 1;
  return absl::OkStatus();
}

SampleQueue::Clock::time_point SampleQueue::Waiting::Due(bool frame_is_near) const {
  const bool large = call.caller.player && points > kMostPointsBeforeFrame;
  return large && frame_is_near ? Clock::time_point::max() : due;
}

std::optional<SampleCall> SampleQueue::Take(Clock::time_point now, bool frame_is_near) {
  const auto finish = [](const Line& line) {
    return line.served + std::max(line.calls.front().points, kLeastPoints);
  };
  auto next = lines_.end();
  for (auto entry = lines_.begin(); entry != lines_.end(); ++entry) {
    Line& line = entry->second;
    if (line.calls.front().Due(frame_is_near) > now) {
      line.served = round_;
    } else if (next == lines_.end() || finish(line) < finish(next->second)) {
      next = entry;
    }
  }
  if (next == lines_.end()) return std::nullopt;
  Line& line = next->second;
  line.served = finish(line);
  round_ = std::max(round_, line.served);
  Waiting taken = std::move(line.calls.front());
  line.calls.pop_front();
  line.points -= taken.points;
  points_ -= taken.points;
  if (line.calls.empty()) lines_.erase(next);
  return std::move(taken.call);
}

void SampleQueue::Charge(const SampleCall& call, Clock::time_point now, double took_s) {
  int64_t points = PointsOfReports(*call.response);
  if (call.caller.player) {
    const int64_t paid = std::max<int64_t>(CountSamples(*call.request), kLeastPoints);
    const auto by_time = static_cast<int64_t>(took_s / kPlayersShare * kUsualPointsPerS);
    points = std::max(points, by_time - paid);
  }
  if (const auto own = lines_.find(call.caller.name); own != lines_.end())
    own->second.served += points;
  if (Allowance* const allowance = AllowanceOf(call.caller, now)) {
    allowance->Refill(RateOf(call.caller), now);
    allowance->Spend(static_cast<double>(points));
  }
}

SampleQueue::Clock::time_point SampleQueue::next_due(bool frame_is_near) const {
  Clock::time_point due = Clock::time_point::max();
  for (const auto& [name, line] : lines_)
    due = std::min(due, line.calls.front().Due(frame_is_near));
  return due;
}

std::vector<SampleCall> SampleQueue::TakeAll() {
  std::vector<SampleCall> calls;
  while (std::optional<SampleCall> call = Take(Clock::time_point::max()))
    calls.push_back(*std::move(call));
  return calls;
}

}  // namespace leeward
