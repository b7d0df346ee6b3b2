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

// About those from one merge to the next.
constexpr int kStepsACycle = 16;

// The floats that a pass must read and write for each cell.
struct Pass {
  const char* name;
  int floats;
  double runs = 0;
};

void StepOn(benchmark::State& state, Device& device, int side) {
  const WindSite site = RoughSite(FullOrSmall(side, 8));
  const Ambient ambient = RoughWeather(site);
  WindSolver solver(device, BakeGraph(site), ambient);
  Pass mass{"mass", 4 + 1}, momentum{"momentum", 9 + 3}, merge{"merge", 12 + 9},
      sharpen{"sharpen", 19 + 9}, swirl{"swirl", 11 + 6};

  StepTimes times(device);
  times.TimeEach(state, [&] {
    for (int step = 0; step < kStepsACycle; ++step) {
      solver.BeginStep({ambient});
      ++(solver.mid_pair() ? momentum : mass).runs;
      if (solver.merged_planes() == kGustPlanes) ++merge.runs, ++sharpen.runs;
      if (solver.merged_planes() == kSwirlPlanes) ++swirl.runs;
      solver.FinishStep();
    }
  });
  CheckSteps(state, device, solver.sound());
  if (!device.status().ok()) return;
  const auto cells = static_cast<double>(solver.map().air_cells());
  const auto bytes_of = [&](const Pass& pass) {
    return pass.runs * pass.floats * cells * sizeof(float);
  };
  double bytes = 0;
  for (const Pass& pass : {mass, momentum, merge, sharpen, swirl}) bytes += bytes_of(pass);
  state.counters["cells"] = cells;
  state.counters["cells_per_second"] = kStepsACycle * cells / times.median_s();
  state.counters["bytes_per_cell"] = (device.allocated_bytes() + solver.map().bytes()) / cells;
  CountRoofline(state, device, bytes / times.count() / times.median_s(),
                solver.map().stored_cells() * kFlowChannels);
  for (const Pass& pass : {mass, momentum, merge, sharpen, swirl}) {
    const double seconds = device.launch_seconds().at(std::string("wind.") + pass.name);
    state.counters[std::string(pass.name) + "_share"] = seconds / times.total_s();
    state.counters[std::string(pass.name) + "_roofline"] =
        bytes_of(pass) / seconds / state.counters["copy_bytes_per_second"];
  }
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
  benchmark->Iterations(7)->UseRealTime()->Unit(benchmark::kMillisecond);
}

// 0 threads: all of them.
BENCHMARK(StepCpu)->Name("wind/step/cpu")->ArgName("threads")->Arg(1)->Arg(0)->Apply(Steps);
BENCHMARK(StepLanes)->Name("wind/lanes/cpu")->ArgName("width")->Arg(4)->Arg(8)->Apply(Steps);
BENCHMARK(StepCuda)->Name("wind/step/cuda")->Apply(Steps);

}  // namespace
}  // namespace leeward
