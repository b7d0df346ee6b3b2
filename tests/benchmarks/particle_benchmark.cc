// sph/dam and mpm/sand.
#include <benchmark/benchmark.h>

#include "tests/benchmarks/timing.h"
#include "tests/scenes/particle_scenes.h"

namespace leeward {
namespace {

// The mean of the steps that take it through that much time.
void TimeRun(benchmark::State& state, Device& device, Fluid& fluid, double full_s) {
  // A GPU loads its kernels, and makes its graphs, in the first step.
  if (device.is_gpu()) testing::RunFor(fluid, 1e-4);
  const FluidWork before = fluid.work();
  // A run that may be cut short goes in pieces.
  const int pieces = bench_flags.small ? 1000 : std::isfinite(bench_flags.max_seconds) ? 30 : 1;
  StepTimes times(device);
  for ([[maybe_unused]] auto iteration : state) {
    for (int piece = 0; piece < pieces && times.wants_more(); ++piece)
      times.Time([&] { testing::RunFor(fluid, full_s / pieces); });
  }
  const double seconds = times.total_s(), simulated_s = full_s * times.count() / pieces;
  const FluidWork work = fluid.work();
  const auto substeps = static_cast<double>(work.substeps - before.substeps);
  const int64_t particles = fluid.memo().particles;
  const double rate = static_cast<double>(work.updates - before.updates) / seconds;
  state.counters["step_ms"] = 1e3 * seconds / substeps;
  state.counters["steps_a_second"] = substeps / simulated_s;
  state.counters["iterations_a_step"] =
      static_cast<double>(work.iterations - before.iterations) / substeps;
  state.counters["realtime_factor"] = simulated_s / seconds;
  state.counters["particles"] = static_cast<double>(particles);
  state.counters["particles_per_second"] = rate;
  if (std::getenv("LEEWARD_BENCH_PHASES") != nullptr) {
    for (const auto& [name, spent_s] : device.launch_seconds())
      state.counters[std::string(name)] = 1e3 * spent_s / static_cast<double>(work.substeps);
  }
  // A substep must read and write the state of each particle that is awake.
  CountRoofline(state, device,
                2.0 * sizeof(float) * rate * fluid.SavedFloats(particles) / particles);
  CheckSteps(state, device, fluid.sound());
}

// A block of 2 x 2.5 x 2.5 m in a tank 6 m long. With cells of 10 cm it is 100,000 particles.
void Dam(benchmark::State& state, Device& device, SphParams::Method method, int cells_a_metre,
         double simulated_s) {
  const int n = FullOrSmall(cells_a_metre, 2);
  const auto dam = testing::MakeSph(
      device, testing::Tank(1.0 / n, {6 * n, 5 * n / 2, 5 * n}),
      {testing::Water({}, {2, 2.5, 2.5})},
      {.method = method, .depth_m = 2.5, .most_particles = int64_t{100} * n * n * n});
  TimeRun(state, device, *dam, simulated_s);
}

// A block of 1.25 x 1.25 x 2 m falls down. With cells of 5 cm it is 200,000 particles.
void Column(benchmark::State& state, Device& device, mpm::Model model, int cells_a_metre,
            double simulated_s) {
  const int n = FullOrSmall(cells_a_metre, 2);
  MpmParams params = MpmParams::Of(model);
  params.most_particles = int64_t{25} * n * n * n;
  const auto column = testing::MakeMpm(device, testing::Tank(1.0 / n, {5 * n, 5 * n, 5 * n / 2}),
                                       {testing::Matter({1.85, 1.85, 0}, {3.1, 3.1, 2})}, params);
  TimeRun(state, device, *column, simulated_s);
}

[[maybe_unused]] const bool kRegistered = [] {
  using enum SphParams::Method;
  using enum mpm::Model;
  const auto add = [](const std::string& name, const auto& run) {
    benchmark::RegisterBenchmark(name.c_str(), run)->Iterations(1)->Unit(benchmark::kMillisecond);
  };
  add("sph/dam/cpu",
      [](benchmark::State& state) { Dam(state, *OpenCpuDevice(1), kPositionBased, 10, 1); });
  add("mpm/sand/cpu",
      [](benchmark::State& state) { Column(state, *OpenCpuDevice(1), kSand, 20, 0.6); });
  // What a game would run: 6,400 particles, and 25,000.
  for (const auto& [name, method] : {std::pair("divergence_free", kDivergenceFree),
                                     {"position_based", kPositionBased},
                                     {"weakly_compressible", kWeaklyCompressible}})
    add(std::string("sph/small/") + name, [method = method](benchmark::State& state) {
      Dam(state, *OpenCpuDevice(1), method, 4, 3);
    });
  for (const auto& [name, model] :
       {std::pair("jelly", kJelly), {"snow", kSnow}, {"sand", kSand}, {"mud", kMud}})
    add(std::string("mpm/small/") + name, [model = model](benchmark::State& state) {
      Column(state, *OpenCpuDevice(1), model, 10, 1);
    });
  add("sph/dam/cuda", [](benchmark::State& state) {
    OnGpu(state, [](benchmark::State& on, Device& gpu) { Dam(on, gpu, kPositionBased, 20, 1); });
  });
  add("mpm/sand/cuda", [](benchmark::State& state) {
    OnGpu(state, [](benchmark::State& on, Device& gpu) { Column(on, gpu, kSand, 40, 0.6); });
  });
  return true;
}();

}  // namespace
}  // namespace leeward
