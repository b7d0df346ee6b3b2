// The emulator's own count of what a program asks of the card.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace leeward::emulator {

// Totals of the process. README.md says what each counts.
struct Counts {
  std::atomic<int64_t> waits, submissions, allocations, frees, bytes_to_host;
};
Counts& GetCounts();

void CountLaunch(const std::string& kernel, int64_t warp_instructions);
// As JSON.
void WriteCounts(const std::string& path);

}  // namespace leeward::emulator
