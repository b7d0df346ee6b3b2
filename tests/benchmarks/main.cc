// leeward-bench: Google Benchmark's own main, with --json as in the other programs, and the flags
// of BenchFlags.
#include <iostream>
#include <string>
#include <string_view>

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <benchmark/benchmark.h>

#include "tests/benchmarks/rough_world.h"
#include "tests/benchmarks/timing.h"

int main(int argc, char** argv) {
  if (argc == 3 && std::string_view(argv[1]) == leeward::kAsRankFlag)
    return leeward::BenchmarkAsRank(std::stoi(argv[2]));
  leeward::BenchFlags& flags = leeward::bench_flags;
  std::string json = "--benchmark_format=json";
  int kept = 1;
  for (int i = 1; i < argc; ++i) {
    absl::string_view argument = argv[i];
    if (argument == "--small") {
      flags.small = true;
    } else if (absl::ConsumePrefix(&argument, "--max-seconds=")) {
      if (absl::SimpleAtod(argument, &flags.max_seconds) && flags.max_seconds > 0) continue;
      std::cerr << "leeward-bench: --max-seconds is " << argument << "; give a number over 0\n";
      return 2;
    } else {
      argv[kept++] = argument == "--json" ? json.data() : argv[i];
    }
  }
  benchmark::Initialize(&kept, argv);
  if (benchmark::ReportUnrecognizedArguments(kept, argv)) return 2;
  const size_t cases = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return cases > 0 ? 0 : 1;
}
