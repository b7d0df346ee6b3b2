// Finds where a warp's access lies in the host's memory, and checks it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "tests/emulator/machine/warp.h"

namespace leeward::emulator {

// The bits of an access's mode. Its address is its first input, plus its immediate.
enum AccessMode : uint32_t { kReads = 1, kWrites = 2, kStrong = 4, kInShared = 8 };

struct Places {
  enum class Pattern {
    kRun,       // Every lane is active, and its bytes follow the last one's, from `base` on.
    kSame,      // Every active lane is at `base`.
    kOffsets,   // From `base`.
    kPointers,  // For what is left: local and pinned memory, several allocations, and faults.
  };
  Pattern pattern;
  std::byte* base;
  // An idle or faulty lane's place is somewhere harmless to read.
  Row offsets;
  std::array<std::byte*, kLanes> pointers;

  std::byte* Of(int lane, size_t bytes) const {
    if (pattern == Pattern::kOffsets) return base + offsets.lanes[lane];
    if (pattern == Pattern::kPointers) return pointers[lane];
    return pattern == Pattern::kRun ? base + lane * bytes : base;
  }
};

// `bytes` is a power of two, up to 32.
void Locate(const Instruction& instruction, Warp& warp, uint64_t bytes, Places& places);

}  // namespace leeward::emulator
