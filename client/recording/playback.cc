#include "client/recording/playback.h"

#include <algorithm>
#include <utility>

#include "kernels/status.h"

namespace leeward {
namespace {

constexpr double kIdleS = 1;
// So that a recording of one frame does not spin.
constexpr double kShortestLoopS = 0.1;

}  // namespace

Playback::Playback(RecordingReader file, Session& session)
    : file_(std::move(file)), session_(session), end_(file_.frames().size()) {
  status_.duration_s = file_.frames().back().time_s - file_.start_s();
  status_.truncated = !file_.damage().ok();
  session_.set_last_error(file_.damage());
}

double Playback::Advance(double now_s) {
  std::unique_lock lock(mutex_);
  if (wanted_s_) BeginSeek(file_.start_s() + *std::exchange(wanted_s_, std::nullopt));
  const auto& frames = file_.frames();
  if (goal_s_ && (next_ + 1 >= end_ || frames[next_ + 1].time_s > *goal_s_)) {
    // The seek's last frame. The clock starts from it, however long the others took.
    zero_s_ = now_s - (*std::exchange(goal_s_, std::nullopt) - file_.start_s());
    session_.Jump(true);
  }
  if (next_ >= end_) {
    status_.seeking = false;
    const double left_s = zero_s_ + std::max(status_.duration_s, kShortestLoopS) - now_s;
    status_.ended = !status_.looping || end_ == 0;
    if (status_.ended) return kIdleS;
    if (left_s > 0) return left_s;
    wanted_s_ = status_.position_s = 0;
    status_.seeking = true;
    return 0;
  }
  const double arrival_s =
      frames[next_].time_s + (goal_s_ ? now_s - *goal_s_ : zero_s_ - file_.start_s());
  if (arrival_s > now_s && !status_.seeking) return arrival_s - now_s;
  lock.unlock();
  const bool applied = ApplyNext(arrival_s);
  lock.lock();
  if (!applied) {
    status_.truncated = true;
    status_.duration_s = end_ > 0 ? std::max(frames[end_ - 1].time_s - file_.start_s(), 0.0) : 0;
  }
  status_.seeking = goal_s_ || wanted_s_;
  return 0;
}

void Playback::BeginSeek(double time_s) {
  const auto& frames = file_.frames();
  size_t first = 0, last = 0;
  for (size_t i = 0; i < end_ && frames[i].time_s <= time_s; last = i++) {
    if (frames[i].kind == RecordKind::kFirstFrame) first = i;
  }
  if (next_ < first || next_ > last) next_ = first;
  goal_s_ = time_s;
  session_.Jump(false);
}

bool Playback::ApplyNext(double arrival_s) {
  const absl::Status status = [&]() -> absl::Status {
    LW_ASSIGN_OR_RETURN(const std::string bytes, file_.Read(file_.frames()[next_]));
    v1::PlayResponse response;
    if (!response.ParseFromString(bytes)) return absl::DataLossError("it is not a frame");
    try {
      return session_.Receive(response, arrival_s);
    } catch (const std::bad_alloc&) {
      return absl::ResourceExhaustedError("there is no memory for it");
    }
  }();
  if (status.ok()) {
    ++next_;
    return true;
  }
  end_ = next_;
  session_.set_last_error(absl::DataLossError(absl::StrFormat(
      "the recording ends before frame %d, which cannot be played: %s", end_, status.message())));
  return false;
}

void Playback::FinishSeeking() {
  while (Status(0).seeking) Advance(LocalSeconds());
}

absl::Status Playback::Seek(double position_s) {
  const std::scoped_lock lock(mutex_);
  if (!(position_s >= 0 && position_s <= status_.duration_s)) {
    return absl::OutOfRangeError(absl::StrFormat(
        "the position is %g s; give 0 to the recording's %g", position_s, status_.duration_s));
  }
  wanted_s_ = status_.position_s = position_s;
  status_.seeking = true;
  status_.ended = false;
  return absl::OkStatus();
}

void Playback::set_looping(bool looping) {
  const std::scoped_lock lock(mutex_);
  status_.looping = looping;
  if (looping) status_.ended = false;
}

PlaybackStatus Playback::Status(double now_s) const {
  const std::scoped_lock lock(mutex_);
  PlaybackStatus status = status_;
  if (!status.seeking) status.position_s = std::clamp(now_s - zero_s_, 0.0, status.duration_s);
  return status;
}

}  // namespace leeward
