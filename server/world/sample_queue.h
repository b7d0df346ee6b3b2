// Sample calls on their way to the world's thread, which their callers have in turns.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "leeward/v1/service.pb.h"
#include "server/access/allowance.h"

namespace leeward {

struct SampleCaller {
  std::string name;         // Its subject, or with no keys its connection.
  double points_per_s = 0;  // 0: no limit.
  bool player = false;      // Or a spectator.
};

struct SampleCall {
  const v1::SampleRequest* request = nullptr;
  v1::SampleResponse* response = nullptr;
  std::function<void(const absl::Status&)> done;
  SampleCaller caller;
};

// One thread at a time.
class SampleQueue {
 public:
  using Clock = std::chrono::steady_clock;

  // A call counts as at least this many points, and a reported body as this many.
  static constexpr int64_t kLeastPoints = 100, kPointsABody = 10;

  // Of one call.
  explicit SampleQueue(int most_points) : most_points_(most_points) {}

  // A call past its caller's rate is held back. If others of its own wait too, and it would be for
  // over a second, it is refused.
  absl::Status Add(const SampleCall& call, Clock::time_point now);
  // Of those that are due, the one whose caller will have had the fewest points.
  // While a frame is soon due, it passes over players' large calls.
  std::optional<SampleCall> Take(Clock::time_point now, bool frame_is_near = false);
  // Counts what is known of a taken call only now: the reports in its answer, and the processor's
  // time that it took.
  void Charge(const SampleCall& call, Clock::time_point now, double took_s = 0);
  // When Take will next have one, if any waits.
  Clock::time_point next_due(bool frame_is_near = false) const;
  std::vector<SampleCall> TakeAll();

 private:
  struct Waiting {
    SampleCall call;
    int64_t points = 0;
    Clock::time_point due;

    Clock::time_point Due(bool frame_is_near) const;
  };
  struct Line {
    std::deque<Waiting> calls;
    int64_t points = 0;  // Of those.
    int64_t served = 0;  // On the scale of `round_`.
  };

  bool HasRoomFor(const SampleCaller& caller) const;
  // Null if it has no limit.
  Allowance* AllowanceOf(const SampleCaller& caller, Clock::time_point now);

  const int most_points_;
  std::map<std::string, Line> lines_;
  std::map<std::string, Allowance> allowances_;
  Clock::time_point next_sweep_;
  int64_t points_ = 0;  // That wait.
  int64_t round_ = 0;   // The points that a caller has had, who has always been waiting.
};

}  // namespace leeward
