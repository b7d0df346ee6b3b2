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
  // If every lane is active and each one's bytes follow the last one's, this is where they start.
  std::byte* run;
  // Otherwise each lane's. An idle or faulty lane's is somewhere harmless to read.
  alignas(Row) std::array<std::byte*, kLanes> lanes;

  std::byte* Of(int lane, size_t bytes) const {
    return run != nullptr ? run + lane * bytes : lanes[lane];
  }
};

// `bytes` is a power of two, up to 32.
void Locate(const Instruction& instruction, Warp& warp, uint64_t bytes, Places& places);

}  // namespace leeward::emulator
