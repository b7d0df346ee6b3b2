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

void StepOn(benchmark::State& state, Device& device, int side) {
  const WindSite site = RoughSite(FullOrSmall(side, 8));
  const Ambient ambient = RoughWeather(site);
  WindSolver solver(device, BakeGraph(site), ambient);
  for (int step = 0; step < FullOrSmall(5, 1); ++step) solver.Step({ambient});

  StepTimes times(device);
  times.TimeEach(state, [&] { solver.Step({ambient}); });
  const auto cells = static_cast<double>(solver.map().air_cells());
  const double rate = cells / times.median_s();
  state.counters["cells"] = cells;
  state.counters["cells_per_second"] = rate;
  state.counters["bytes_per_cell"] = (device.allocated_bytes() + solver.map().bytes()) / cells;
  CountRoofline(state, device, rate * kLeastTrafficBytes,
                solver.map().stored_cells() * kFlowChannels);
  CheckSteps(state, device, solver.sound());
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
  OnGpu(state, [](benchmark::State& on, Device& gpu) { StepOn(on, gpu, 512); });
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
