// leeward-bench: Google Benchmark's own main, with --json as in the other programs.
#include <string>
#include <string_view>

#include <benchmark/benchmark.h>

#include "tests/benchmarks/rough_world.h"

int main(int argc, char** argv) {
  if (argc == 3 && std::string_view(argv[1]) == leeward::kAsRankFlag)
    return leeward::BenchmarkAsRank(std::stoi(argv[2]));
  std::string json = "--benchmark_format=json";
  for (int i = 1; i < argc; ++i) {
    if (std::string_view(argv[i]) == "--json") argv[i] = json.data();
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const size_t cases = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return cases > 0 ? 0 : 1;
}
