// liquid/dam64, gas/plume64, and what their streams cost.
#include <numeric>

#include <benchmark/benchmark.h>

#include "kernels/volume/codec.h"
#include "tests/benchmarks/timing.h"
#include "tests/scenes/volume_scenes.h"

namespace leeward {
namespace {

constexpr int kSteps = 100;

// The mean of the first steps, each as long as the CFL number allows, up to a tick.
void TimeSteps(benchmark::State& state, Device& device, GridFluid& fluid,
               const std::vector<VolumeEmitter>& bodies) {
  const auto next_step_s = [&] { return std::min(fluid.StableStep(bodies), 0.05); };
  // A GPU loads its kernels, and makes its graphs, in the first.
  if (device.is_gpu()) fluid.Step(next_step_s(), bodies);
  const int64_t iterations_before = fluid.grid().iterations;
  StepTimes times(device);
  double simulated_s = 0;
  for ([[maybe_unused]] auto iteration : state) {
    if (!times.wants_more()) continue;
    const double dt_s = next_step_s();
    times.Time([&] { fluid.Step(dt_s, bodies); });
    simulated_s += dt_s;
  }
  const double step_s = times.total_s() / times.count();
  const int64_t particles = fluid.memo().particles;
  state.counters["step_ms"] = 1e3 * step_s;
  state.counters["realtime_factor"] = simulated_s / times.total_s();
  state.counters["iterations_a_step"] =
      (fluid.grid().iterations - iterations_before) / times.count();
  state.counters["particles"] = static_cast<double>(particles);
  state.counters["cells_per_second"] = fluid.grid().params().box.count() / step_s;
  if (std::getenv("LEEWARD_BENCH_PHASES") != nullptr) {
    for (const auto& [name, spent_s] : device.launch_seconds())
      state.counters[std::string(name)] = 1e3 * spent_s / (times.count() + device.is_gpu());
  }
  // A step must read and write all of the state.
  CountRoofline(state, device, 2.0 * sizeof(float) * fluid.SavedFloats(particles) / step_s);
  CheckSteps(state, device, fluid.sound() && fluid.grid().unconverged == 0);
}

void Dam(benchmark::State& state, Device& device, int side) {
  TimeSteps(state, device, *testing::DamBreak(device, FullOrSmall(side, 8)), {});
}

void Plume(benchmark::State& state, Device& device, int side) {
  testing::Plume plume(device, FullOrSmall(side, 8));
  TimeSteps(state, device, plume.gas, plume.source);
}

// Six seconds at ten frames a second, at each level of detail.
void Stream(benchmark::State& state, GridFluid& fluid, const std::vector<VolumeEmitter>& bodies) {
  constexpr int kLevels = 3, kFrames = 60;
  std::deque<VolumeEncoder> encoders;
  for (int level = 0; level < kLevels; ++level)
    encoders.emplace_back(fluid.Read(false).kind, fluid.grid().params().box, level);
  std::vector<double> kbps[kLevels], coding_s;
  for ([[maybe_unused]] auto iteration : state) {
    for (int frame = 0; frame < kFrames; ++frame) {
      testing::RunFor(fluid, 0.1, bodies);
      const VolumeFields fields = fluid.Read(false);
      for (int level = 0; level < kLevels; ++level) {
        const double seconds = SecondsOf([&] {
          encoders[level].Update(Quantise(fields, level));
          kbps[level].push_back(0.08 * encoders[level].EncodeDifference().size());
        });
        if (level == 0) coding_s.push_back(seconds);
      }
    }
  }
  for (int level = 0; level < kLevels; ++level) {
    state.counters["kbps_" + std::to_string(level)] =
        std::reduce(kbps[level].begin(), kbps[level].end()) / kFrames;
    state.counters["most_kbps_" + std::to_string(level)] = std::ranges::max(kbps[level]);
  }
  state.counters["encode_ms"] = 1e3 * Median(coding_s);
}

[[maybe_unused]] const bool kRegistered = [] {
  const auto add = [](const char* name, int iterations, const auto& run) {
    benchmark::RegisterBenchmark(name, run)->Iterations(iterations)->Unit(benchmark::kMillisecond);
  };
  add("liquid/dam64/cpu", kSteps,
      [](benchmark::State& state) { Dam(state, *OpenCpuDevice(1), 64); });
  add("gas/plume64/cpu", kSteps,
      [](benchmark::State& state) { Plume(state, *OpenCpuDevice(1), 64); });
  // Eight million particles.
  add("liquid/dam162/cuda", kSteps, [](benchmark::State& state) {
    OnGpu(state, [](benchmark::State& on, Device& gpu) { Dam(on, gpu, 162); });
  });
  add("gas/plume192/cuda", kSteps, [](benchmark::State& state) {
    OnGpu(state, [](benchmark::State& on, Device& gpu) { Plume(on, gpu, 192); });
  });
  add("liquid/stream64/cpu", 1, [](benchmark::State& state) {
    const auto device = OpenCpuDevice(0);
    Stream(state, *testing::DamBreak(*device, 64), {});
  });
  add("gas/stream64/cpu", 1, [](benchmark::State& state) {
    const auto device = OpenCpuDevice(0);
    testing::Plume plume(*device, 64, {});
    Stream(state, plume.gas, plume.source);
  });
  return true;
}();

}  // namespace
}  // namespace leeward
