// The substeps of one step. Each one's length depends on the last, so the device chooses them.
#pragma once

#include "kernels/device/kernel.h"

namespace leeward::mpm {

// In cells: how far a wave may go in a substep, and a particle along any axis.
inline constexpr double kWaveStep = 0.4;
inline constexpr float kLongestMove = 0.45f;
// A step gives up its rest after this many.
inline constexpr int kMostSubsteps = 256;

struct Pace {
  enum State : int32_t { kReady, kRunning, kDone, kNeedsLayout, kGivenUp };

  LW_INLINE double LongestSubstep() const { return kWaveStep / (Max(wave, least_wave) + speed); }

  // Of the step.
  double negligible_s = 0;
  double carrying = 0;  // The speed of the fastest collider.
  double easing = 0;    // How far solids may move a particle in a substep.
  float least_wave = 0, most_speed = 0;

  // So far.
  double left_s = 0, speed = 0;
  double travel = 0;    // Of any particle, since the layout.
  double gathered = 0;  // The nodes' mass.
  float wave = 0;
  int32_t substeps = 0;
  State state = kReady;

  // Of the substep under way.
  float dt_s = 0, fastest = 0;
  float early_s = 0;  // How long before the colliders are where they are said to be.
  double substep_s = 0;
};

// What the nodes tally.
template <class T>
struct NodeSums {
  T fastest{};  // Of the components of their velocities.
  T mass{};

  LW_INLINE static NodeSums Of(const Totals& totals) { return {totals.peak, totals.gained}; }
  LW_INLINE operator Tally<T>() const { return {fastest, mass}; }
};

enum PaceSum { kMoved, kStrained, kPaceSums };

// One item. It ends the substep under way, and begins the next or stops those that are queued.
struct KeepPace {
  View<const Totals> sums;
  View<Pace> pace;
  View<int32_t> stop;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    if (item != 0) return;
    Pace& now = pace[0];
    if (now.state == Pace::kRunning) End(now);
    if (now.state == Pace::kReady) Begin(now);
    stop[0] = now.state == Pace::kRunning ? 0 : 1;
  }

  LW_INLINE void End(Pace& now) const {
    const auto nodes = NodeSums<double>::Of(sums[kMoved]);
    now.speed = nodes.fastest < HUGE_VAL ? Min<double>(nodes.fastest, now.fastest) : nodes.fastest;
    now.wave = now.least_wave * Sqrt(static_cast<float>(sums[kStrained].peak));
    now.gathered = nodes.mass;
    now.travel += Max(now.speed, now.carrying) * now.substep_s + now.easing;
    ++now.substeps;
    now.state = Pace::kReady;
  }

  LW_INLINE static void Begin(Pace& now) {
    now.state = !(now.left_s > now.negligible_s && now.speed < HUGE_VAL) ? Pace::kDone
                : now.substeps == kMostSubsteps                          ? Pace::kGivenUp
                : now.travel + kLongestMove > 1                          ? Pace::kNeedsLayout
                                                                         : Pace::kRunning;
    if (now.state != Pace::kRunning) return;
    now.substep_s = now.left_s / std::ceil(now.left_s / now.LongestSubstep() - 1e-6);
    now.left_s -= now.substep_s;
    now.dt_s = static_cast<float>(now.substep_s);
    now.early_s = static_cast<float>(now.left_s);
    now.fastest = Min(kLongestMove / now.dt_s, now.most_speed);
  }
};

}  // namespace leeward::mpm
