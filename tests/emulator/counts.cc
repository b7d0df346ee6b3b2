#include "tests/emulator/counts.h"

#include <fstream>
#include <map>
#include <mutex>

#include <nlohmann/json.hpp>

#include "tests/emulator/findings.h"

namespace leeward::emulator {
namespace {

struct KernelCounts {
  struct Row {
    int64_t launches = 0, warp_instructions = 0;
  };
  std::mutex mutex;
  std::map<std::string, Row> rows;
};

KernelCounts& GetKernelCounts() {
  static auto* const counts = new KernelCounts;
  return *counts;
}

}  // namespace

Counts& GetCounts() {
  static Counts counts;
  return counts;
}

void CountLaunch(const std::string& kernel, int64_t warp_instructions) {
  KernelCounts& counts = GetKernelCounts();
  const std::lock_guard lock(counts.mutex);
  KernelCounts::Row& row = counts.rows[kernel];
  ++row.launches;
  row.warp_instructions += warp_instructions;
}

void WriteCounts(const std::string& path) {
  const Counts& counts = GetCounts();
  nlohmann::json totals = {{"waits", counts.waits.load()},
                           {"submissions", counts.submissions.load()},
                           {"allocations", counts.allocations.load()},
                           {"frees", counts.frees.load()},
                           {"bytes_to_host", counts.bytes_to_host.load()},
                           {"kernels", nlohmann::json::object()}};
  const std::lock_guard lock(GetKernelCounts().mutex);
  for (const auto& [name, row] : GetKernelCounts().rows) {
    totals["kernels"][name] = {{"launches", row.launches},
                               {"warp_instructions", row.warp_instructions}};
  }
  std::ofstream file(path);
  if (!(file << totals.dump(1) << '\n' << std::flush)) Stop("cannot write the counts to " + path);
}

}  // namespace leeward::emulator
