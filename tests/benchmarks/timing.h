// What benchmarks share.
#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

#include <benchmark/benchmark.h>

#include "kernels/device/device.h"

namespace leeward {

template <class Work>
double SecondsOf(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// Runs `on(state, gpu)`, if there is one.
template <class On>
void OnGpu(benchmark::State& state, const On& on) {
  const absl::StatusOr<std::unique_ptr<Device>> gpu = OpenCudaDevice();
  if (!gpu.ok()) return state.SkipWithError(std::string(gpu.status().message()).c_str());
  on(state, **gpu);
}

}  // namespace leeward
