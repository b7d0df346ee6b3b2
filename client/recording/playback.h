// Feeds a recording's frames to a session, as they once arrived.
#pragma once

#include <mutex>
#include <optional>

#include "client/net/session.h"
#include "client/recording/file.h"

namespace leeward {

// Times are local seconds. One thread advances it, and any may steer it.
//
// A tile's update needs all its earlier ones, so a seek decodes every frame from its stream's
// first, or from the present one if that is on the way.
class Playback {
 public:
  // The session must outlive it.
  Playback(RecordingReader file, Session& session);

  // Applies at most one frame. Returns how long until there is more to do.
  double Advance(double now_s);
  // Advances until no seek is left, by the machine's clock.
  void FinishSeeking();

  absl::Status Seek(double position_s);
  void set_looping(bool looping);
  PlaybackStatus Status(double now_s) const;

 private:
  void BeginSeek(double time_s);
  // Returns whether it could.
  bool ApplyNext(double arrival_s);

  RecordingReader file_;
  Session& session_;
  size_t next_ = 0, end_ = 0;
  std::optional<double> goal_s_;  // Of the seek under way, in the file's time.

  mutable std::mutex mutex_;
  std::optional<double> wanted_s_ = 0;  // A position that no seek has yet begun for.
  PlaybackStatus status_{.seeking = true};
  double zero_s_ = 0;  // The local time of position 0.
};

}  // namespace leeward
