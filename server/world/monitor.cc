#include "server/world/monitor.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include <spdlog/spdlog.h>

namespace leeward {
namespace {

constexpr double kWindowS = 2;
constexpr double kAuditS = 10;
constexpr double kNotableLagS = 0.5;
// The least time between two log lines about one layer.
constexpr double kQuietS = 10;

std::vector<LayerStats> StatsOfLayers(const Simulation& simulation) {
  std::vector<LayerStats> layers;
  for (const auto& layer : simulation.parts().layers) layers.push_back(layer->stats());
  return layers;
}

}  // namespace

Monitor::Monitor(const Simulation& simulation)
    : simulation_(simulation),
      watches_(simulation.parts().layers.size(), {.window_simulated_s = simulation.elapsed_s()}),
      window_start_s_(simulation.elapsed_s()),
      next_audit_s_(simulation.elapsed_s() + kWindowS),
      own_{.tick = simulation.tick(),
           .states = simulation.Report(),
           .layers = StatsOfLayers(simulation),
           .ledger_drift = std::vector<double>(watches_.size())},
      stats_(own_) {}

void Monitor::Audit() {
  if (simulation_.elapsed_s() < next_audit_s_) return;
  next_audit_s_ = simulation_.elapsed_s() + kAuditS;
  for (size_t layer = 0; layer < watches_.size(); ++layer) {
    const LayerLedger ledger = simulation_.parts().layers[layer]->Audit();
    const double imbalance = ledger.initial + ledger.injected - ledger.drained - ledger.current;
    own_.ledger_drift[layer] =
        imbalance == 0
            ? 0
            : std::fabs(imbalance) /
                  std::max({ledger.initial, ledger.current, ledger.injected / 1000, 1e-9});
  }
}

void Monitor::Record(std::vector<v1::LayerState> states, double duration_s) {
  const double time_s = simulation_.elapsed_s();
  own_.tick = simulation_.tick();
  own_.states = std::move(states);
  own_.layers = StatsOfLayers(simulation_);
  own_.ticks.Add(duration_s);
  own_.last_tick_time = std::chrono::steady_clock::now();
  window_longest_s_ = std::max(window_longest_s_, duration_s);
  window_busy_s_ += duration_s;
  if (time_s - window_start_s_ >= kWindowS) CloseWindow(time_s);
  for (int layer = 0; layer < std::ssize(own_.layers); ++layer)
    Log(layer, own_.layers[layer], time_s);

  const std::lock_guard lock(mutex_);
  stats_ = own_;
}

TickStats Monitor::stats() const {
  const std::lock_guard lock(mutex_);
  return stats_;
}

void Monitor::CloseWindow(double time_s) {
  const std::vector<LayerStats>& layers = own_.layers;
  double least_s = std::numeric_limits<double>::infinity();
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    const double simulated_s = time_s - layers[layer].lag_s - layers[layer].skipped_s;
    least_s = std::min(
        least_s, simulated_s - std::exchange(watches_[layer].window_simulated_s, simulated_s));
  }
  const double length_s = time_s - std::exchange(window_start_s_, time_s);
  own_.realtime_factor = std::max(0.0, least_s) / length_s;
  own_.longest_tick_s = std::exchange(window_longest_s_, 0);
  own_.busy_share = std::exchange(window_busy_s_, 0) / length_s;
}

bool Monitor::LogCostliest(const LayerStats& stats, Watch& watch) const {
  std::vector<PartStats> since = stats.parts;
  for (PartStats& part : since) {
    const auto before = std::ranges::find(watch.parts, part.name, &PartStats::name);
    if (before != watch.parts.end() && before->busy_s <= part.busy_s)
      part.Add({"", -before->busy_s, -before->skipped_s});
  }
  const PartStats slowest = std::ranges::max(since, {}, &PartStats::skipped_s);
  if (slowest.skipped_s <= kNotableLagS) return false;
  const PartStats costliest = std::ranges::max(since, {}, &PartStats::busy_s);
  const double all_s =
      std::accumulate(since.begin(), since.end(), 1e-9,
                      [](double sum, const PartStats& part) { return sum + part.busy_s; });
  spdlog::warn(
      "world {}: the volume {} runs slowly, and has skipped {:.1f} s more; the volume {} costs the "
      "most, with {:.0f}% of "
      "the volumes' time; make that one coarser, or give the server more cores",
      simulation_.info().name(), slowest.name, slowest.skipped_s, costliest.name,
      100 * costliest.busy_s / all_s);
  watch.parts = stats.parts;
  return true;
}

void Monitor::Log(int layer, const LayerStats& stats, double time_s) {
  Watch& watch = watches_[layer];
  if (time_s < watch.quiet_until_s) return;
  const std::string& world = simulation_.info().name();
  const std::string& name = simulation_.info().layers(layer).name();
  if (stats.resets > watch.logged_resets) {
    spdlog::error(
        "world {}: the {} was not finite, and went back to its last good state ({} times in all)",
        world, name, stats.resets);
    watch.logged_resets = stats.resets;
  } else if (!stats.parts.empty()) {
    if (!LogCostliest(stats, watch)) return;
  } else if (stats.lag_s > kNotableLagS) {
    spdlog::warn(
        "world {}: the {} layer is {:.1f} s behind the clock, and has skipped {:.1f} s in all; "
        "make it coarser, or give it more cores",
        world, name, stats.lag_s, stats.skipped_s);
    watch.logged_lag = true;
  } else if (watch.logged_lag && stats.lag_s == 0) {
    spdlog::info("world {}: the {} layer has caught up", world, name);
    watch.logged_lag = false;
  } else {
    return;
  }
  watch.quiet_until_s = time_s + kQuietS;
}

}  // namespace leeward
