// Watches how a world keeps up with its clock, for the log, the metrics and DescribeWorld.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include <absl/cleanup/cleanup.h>

#include "server/stream/durations.h"
#include "server/world/simulation.h"

namespace leeward {

// What the world's thread spends its time on. All but the samples are part of a tick.
enum Phase {
  kCommandsPhase,
  kStepPhase,
  kCapturePhase,
  kSnapshotPhase,
  kAuditPhase,
  kSamplePhase,
  kPhases
};
inline constexpr std::array<const char*, kPhases> kPhaseNames = {"commands", "step",  "capture",
                                                                 "snapshot", "audit", "sample"};

struct TickStats {
  uint64_t tick = 0;
  std::vector<v1::LayerState> states;
  std::vector<LayerStats> layers;
  // For each layer, its ledger's imbalance over its initial amount, at the last audit.
  std::vector<double> ledger_drift;
  // These three are over the last few seconds. The first is the slowest layer's world seconds in a
  // second of the clock.
  double realtime_factor = 1;
  double longest_tick_s = 0;
  double busy_share = 0;
  Durations ticks;
  std::array<double, kPhases> phase_seconds = {};
  std::chrono::steady_clock::time_point last_tick_time = std::chrono::steady_clock::now();
};

class Monitor {
 public:
  explicit Monitor(const Simulation& simulation);

  // These three are for the world's thread.
  template <class Work>
  auto Time(Phase phase, const Work& work) {
    const absl::Cleanup count = [&, start = std::chrono::steady_clock::now()] {
      own_.phase_seconds[phase] += SecondsSince(start);
    };
    return work();
  }
  // Audits the ledgers, if it is time to.
  void Audit();
  // After a tick that took this long.
  void Record(std::vector<v1::LayerState> states, double duration_s);
  // Safe on any thread.
  TickStats stats() const;

 private:
  struct Watch {
    double window_simulated_s = 0;
    double quiet_until_s = 0;
    int64_t logged_resets = 0;
    bool logged_lag = false;
    std::vector<PartStats> parts;  // As they were when they were last judged.
  };

  void CloseWindow(double time_s);
  bool LogCostliest(const LayerStats& stats, Watch& watch) const;
  void Log(int layer, const LayerStats& stats, double time_s);

  const Simulation& simulation_;
  std::vector<Watch> watches_;
  double window_start_s_;
  double window_longest_s_ = 0;
  double window_busy_s_ = 0;
  double next_audit_s_;
  TickStats own_;

  mutable std::mutex mutex_;
  TickStats stats_;
};

}  // namespace leeward
