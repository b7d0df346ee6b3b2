// wind/ranks: wind/step's world on two ranks of one thread each, against two threads in one
// process.
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include <absl/strings/str_cat.h>

#include "kernels/wind/bake.h"
#include "kernels/wind/nested_solver.h"
#include "kernels/wind/part_bake.h"
#include "server/ranks/launch.h"
#include "tests/benchmarks/rough_world.h"
#include "tests/benchmarks/timing.h"

namespace leeward {
namespace {

// Steps differ in cost, so they are timed in cycles that have about one merge.
constexpr int kCycleSteps = 16, kWarmUpSteps = kCycleSteps, kSteps = 3 * kCycleSteps;
constexpr int kSide = 256, kMessages = 2000;

double MedianStep(NestedSolver& solver, const Ambient& ambient) {
  std::vector<double> seconds((kWarmUpSteps + kSteps) / kCycleSteps);
  for (double& time : seconds) {
    time = SecondsOf([&] {
      for (int step = 0; step < kCycleSteps; ++step) solver.Step({ambient});
    });
  }
  return Median({seconds.begin() + 1, seconds.end()}) / kCycleSteps;
}

struct RankReport {
  double step_s = 0, halo_s = 0, wait_s = 0, halo_cells = 0, message_s = 0, bytes = 0;
};

// It runs this program again, under mpirun.
bool RunRanks(int coarser_levels, RankReport& report) {
  const std::string command = absl::StrCat(
      "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun --oversubscribe --bind-to "
      "none -n 2 '",
      std::filesystem::read_symlink("/proc/self/exe").string(), "' ", kAsRankFlag, " ",
      coarser_levels);
  FILE* const pipe = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  if (pipe == nullptr) return false;
  const bool whole = std::fread(&report, sizeof report, 1, pipe) == 1;
  return pclose(pipe) == 0 && whole;
}

// The two take turns, so that both meet the same noise.
void RanksCpu(benchmark::State& state) {
  const int coarser_levels = static_cast<int>(state.range(0)) - 1;
  const WindSite site = RoughSite(kSide, coarser_levels);
  const std::unique_ptr<Device> device = OpenCpuDevice(2);
  NestedSolver solver(*device, std::make_shared<const DeviceNest>(*device, BakeLevels(site)),
                      RoughWeather(site));
  RankReport ranks;
  double threads_s = 0;
  for ([[maybe_unused]] auto iteration : state) {
    threads_s = MedianStep(solver, RoughWeather(site));
    if (!RunRanks(coarser_levels, ranks))
      return state.SkipWithError("mpirun failed; install Open MPI");
    threads_s = (threads_s + MedianStep(solver, RoughWeather(site))) / 2;
    state.SetIterationTime(ranks.step_s);
  }
  state.counters["cells_per_second"] = solver.cells_a_step() / ranks.step_s;
  state.counters["threads_cells_per_second"] = solver.cells_a_step() / threads_s;
  state.counters["share_of_threads"] = threads_s / ranks.step_s;
  state.counters["share_of_memory"] = ranks.bytes / static_cast<double>(device->allocated_bytes());
  state.counters["halo_cells"] = ranks.halo_cells;
  state.counters["halo_seconds"] = ranks.halo_s;
  state.counters["wait_seconds"] = ranks.wait_s;
  state.counters["message_seconds"] = ranks.message_s;
}

BENCHMARK(RanksCpu)
    ->Name("wind/ranks/cpu")
    ->ArgName("levels")
    ->Arg(1)
    ->Arg(3)
    ->Iterations(1)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace

int BenchmarkAsRank(int coarser_levels) {
  const std::unique_ptr<Ranks> ranks = JoinJob().value_or(nullptr);
  if (!ranks) return 1;
  const WindSite site = RoughSite(kSide, coarser_levels);
  const std::unique_ptr<Device> device = OpenCpuDevice(1);
  GraphPart part = BakePart(site, *ranks, true, [](double) { return true; }).value_or(GraphPart{});
  NestedSolver solver(*device, std::make_shared<const DeviceNest>(*device, part.graph, part.levels),
                      RoughWeather(site));
  const auto halo_s = [&] { return device->launch_seconds().at("wind.halo"); };
  RankReport report{.halo_s = -halo_s(), .wait_s = -ranks->waited_s()};
  report.step_s = MedianStep(solver, RoughWeather(site));
  report.halo_s = (report.halo_s + halo_s()) / (kWarmUpSteps + kSteps);
  report.wait_s = (report.wait_s + ranks->waited_s()) / (kWarmUpSteps + kSteps);
  for (int level = 0; level < solver.levels(); ++level)
    report.halo_cells += std::ldexp(solver.level(level).halo_cells(), -level);
  std::vector<double> seconds(kMessages);
  for (double& time : seconds) time = SecondsOf([&] { ranks->Max(0); });
  report.message_s = Median(seconds);
  report.bytes =
      ranks->Max(static_cast<double>(device->allocated_bytes() + solver.graph().host_bytes()));
  if (ranks->leads()) std::fwrite(&report, sizeof report, 1, stdout);
  return solver.sound() ? 0 : 1;
}

}  // namespace leeward
