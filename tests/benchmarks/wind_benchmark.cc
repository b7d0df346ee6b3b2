// wind/step: whole steps of a world that is far larger than the caches.
#include <algorithm>
#include <bit>
#include <chrono>

#include <benchmark/benchmark.h>

#include "kernels/wind/bake.h"
#include "kernels/wind/solver.h"
#include "tests/benchmarks/rough_world.h"
#include "tests/benchmarks/timing.h"

namespace leeward {
namespace {

// A step must read and write each cell's state, and read its mixing and exposure.
constexpr double kLeastTrafficBytes = (2 * kFlowChannels + 2) * sizeof(float);

// Bytes read and written a second, in a copy of as much memory as a state.
double CopyBandwidth(Device& device, int64_t floats) {
  Buffer<float> from(device, std::vector<float>(floats, 1.0f)), to(device, floats);
  std::vector<double> seconds(9);
  for (double& time : seconds) time = SecondsOf([&] { to.CopyFrom(from); });
  return 2.0 * sizeof(float) * floats / Median(seconds);
}

void StepOn(benchmark::State& state, Device& device, int side) {
  const WindSite site = RoughSite(side);
  const Ambient ambient = RoughWeather(site);
  WindSolver solver(device, BakeGraph(site), ambient);
  for (int step = 0; step < 5; ++step) solver.Step({ambient});

  std::vector<double> seconds;
  for ([[maybe_unused]] auto iteration : state) {
    seconds.push_back(SecondsOf([&] { solver.Step({ambient}); }));
  }
  const auto cells = static_cast<double>(solver.map().air_cells());
  const double rate = cells / Median(seconds);
  state.SetLabel(device.name());
  state.counters["cells"] = cells;
  state.counters["cells_per_second"] = rate;
  state.counters["bytes_per_cell"] = (device.allocated_bytes() + solver.map().bytes()) / cells;
  const double bandwidth = CopyBandwidth(device, solver.map().stored_cells() * kFlowChannels);
  state.counters["copy_bytes_per_second"] = bandwidth;
  state.counters["roofline_fraction"] = rate * kLeastTrafficBytes / bandwidth;
  if (!device.status().ok() || !solver.sound()) state.SkipWithError("the wind did not step");
}

void StepCpu(benchmark::State& state) {
  StepOn(state, *OpenCpuDevice(static_cast<int>(state.range(0))), 256);
}

void StepLanes(benchmark::State& state) {
  const auto backend = static_cast<Backend>(std::countr_zero<uint64_t>(state.range(0)) - 1);
  const std::vector<Backend> backends = CpuBackends();
  if (std::ranges::find(backends, backend) == backends.end()) {
    return state.SkipWithError("this processor has no lanes that wide");
  }
  StepOn(state, *OpenCpuDevice(1, backend), 256);
}

void StepCuda(benchmark::State& state) {
  const absl::StatusOr<std::unique_ptr<Device>> gpu = OpenCudaDevice();
  if (!gpu.ok()) return state.SkipWithError(std::string(gpu.status().message()).c_str());
  StepOn(state, **gpu, 512);
}

void Steps(benchmark::internal::Benchmark* benchmark) {
  benchmark->Iterations(25)->UseRealTime()->Unit(benchmark::kMillisecond);
}

// 0 threads: all of them.
BENCHMARK(StepCpu)->Name("wind/step/cpu")->ArgName("threads")->Arg(1)->Arg(0)->Apply(Steps);
BENCHMARK(StepLanes)->Name("wind/lanes/cpu")->ArgName("width")->Arg(4)->Arg(8)->Apply(Steps);
BENCHMARK(StepCuda)->Name("wind/step/cuda")->Apply(Steps);

}  // namespace
}  // namespace leeward
