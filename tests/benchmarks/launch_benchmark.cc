// device/launch: what a launch costs when its kernel does nothing.
#include "kernels/device/sequence.h"
#include "tests/benchmarks/empty_kernel.h"
#include "tests/benchmarks/timing.h"

namespace leeward {
namespace {

void EmptyLaunches(benchmark::State& state, Device& device) {
  const int launches = FullOrSmall(200, 4);
  const auto launch = [&] { device.ForEach("bench.empty", kItemGroup, EmptyKernel{}); };
  const auto back_to_back = [&] {
    for (int i = 0; i < launches; ++i) launch();
  };
  StepTimes queued(device), sequenced(device), waited(device);
  for ([[maybe_unused]] auto iteration : state) {
    if (!queued.wants_more()) continue;
    queued.Time(back_to_back);
    sequenced.Time([&] {
      const Sequence sequence(device);
      back_to_back();
    });
    waited.Time([&] {
      for (int i = 0; i < launches; ++i) {
        launch();
        device.Wait();
      }
    });
  }
  // Medians, so that loading the kernel and making the graph do not count.
  state.counters["back_to_back_us"] = 1e6 * queued.median_s() / launches;
  state.counters["in_a_sequence_us"] = 1e6 * sequenced.median_s() / launches;
  state.counters["with_a_wait_us"] = 1e6 * waited.median_s() / launches;
  CheckSteps(state, device, true);
}

void LaunchCpu(benchmark::State& state) { EmptyLaunches(state, *OpenCpuDevice(1)); }
void LaunchCuda(benchmark::State& state) { OnGpu(state, EmptyLaunches); }

BENCHMARK(LaunchCpu)->Name("device/launch/cpu")->Iterations(21)->Unit(benchmark::kMillisecond);
BENCHMARK(LaunchCuda)->Name("device/launch/cuda")->Iterations(21)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace leeward
