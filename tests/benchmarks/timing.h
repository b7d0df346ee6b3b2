// What benchmarks share.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

#include <benchmark/benchmark.h>

#include "kernels/device/device.h"

namespace leeward {

// Of the solvers' cases. main sets them before any case runs.
struct BenchFlags {
  // Tiny sizes and two steps, which show only that a case works.
  bool small = false;
  // A case takes no more steps once they have come to this. Its counters are of those that it took,
  // but Google Benchmark's own times are then of no use.
  double max_seconds = INFINITY;
};
inline BenchFlags bench_flags;

inline int FullOrSmall(int full, int small) { return bench_flags.small ? small : full; }

template <class Work>
double SecondsOf(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Until the device has done what the work queues, and without what was queued before.
template <class Work>
double SecondsOn(Device& device, const Work& work) {
  device.Wait();
  return SecondsOf([&] {
    work();
    device.Wait();
  });
}

inline double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// The times of a case's steps.
class StepTimes {
 public:
  explicit StepTimes(Device& device) : device_(device) {}

  // False once the flags allow no more steps.
  bool wants_more() const {
    return total_s_ < bench_flags.max_seconds && !(bench_flags.small && count() >= 2);
  }
  template <class Work>
  void Time(const Work& work) {
    total_s_ += seconds_.emplace_back(SecondsOn(device_, work));
  }
  // Once for each of the case's iterations.
  template <class Work>
  void TimeEach(benchmark::State& state, const Work& work) {
    for ([[maybe_unused]] auto iteration : state) {
      if (wants_more()) Time(work);
    }
  }

  double count() const { return static_cast<double>(seconds_.size()); }
  double total_s() const { return total_s_; }
  double median_s() const { return Median(seconds_); }

 private:
  Device& device_;
  std::vector<double> seconds_;
  double total_s_ = 0;
};

// Sets the counters `copy_bytes_per_second`, which is what a copy on the device reads and writes,
// and `roofline_fraction`: the traffic that a solver cannot do without, over that. The default copy
// is larger than any cache.
void CountRoofline(benchmark::State& state, Device& device, double least_bytes_per_second,
                   int64_t copy_floats = int64_t{1} << 26);

// Runs `on(state, gpu)`, if there is one.
template <class On>
void OnGpu(benchmark::State& state, const On& on) {
  const absl::StatusOr<std::unique_ptr<Device>> gpu = OpenCudaDevice();
  if (!gpu.ok()) return state.SkipWithError(std::string(gpu.status().message()).c_str());
  on(state, **gpu);
}

// Ends the case with an error if the device has failed, or else if the solver is not sound.
void CheckSteps(benchmark::State& state, const Device& device, bool sound);

}  // namespace leeward
