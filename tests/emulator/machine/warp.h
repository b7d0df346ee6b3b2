// What an instruction sees as it runs: its warp, and the warp's block.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <type_traits>

#ifdef __AVX__
#include <immintrin.h>
#endif

#include "tests/emulator/machine/memory.h"
#include "tests/emulator/machine/program.h"

namespace leeward::emulator {

using Extent = std::array<uint32_t, 3>;
inline uint64_t Volume(const Extent& extent) { return uint64_t{extent[0]} * extent[1] * extent[2]; }

struct ThreadBlock {
  // What the threads that came to a barrier said, for __syncthreads_count and its like.
  struct Votes {
    uint32_t yes = 0, no = 0;
  };

  const Program* program = nullptr;
  const Memory* memory = nullptr;
  Clock* clock = nullptr;  // Null if races are not sought.
  Extent grid = {}, size = {}, index = {};
  Region parameters, shared;
  Votes votes, last_votes;
};

template <class T>
using SlotOf = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
T FromSlot(SlotOf<T> slot) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<T>(slot);
  } else {
    return static_cast<T>(slot);
  }
}

template <class T>
SlotOf<T> ToSlot(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<SlotOf<T>>(value);
  } else if constexpr (std::is_same_v<T, bool>) {
    return value ? ~0u : 0u;
  } else {
    return static_cast<SlotOf<T>>(static_cast<std::common_type_t<T, int>>(+value));
  }
}

struct Warp {
  std::array<std::byte*, 3> banks = {};
  LaneMask active = 0;
  int number = 0;
  ThreadBlock* block = nullptr;
  std::byte* local = nullptr;  // Each lane's, one after another.

  template <class T = uint32_t>
  SlotOf<T>* Lanes(Operand operand) const {
    return reinterpret_cast<SlotOf<T>*>(banks[operand & kBankMask] + (operand & ~kBankMask));
  }

  // The active lanes in which a predicate holds.
  LaneMask Where(Operand predicate) const {
    const uint32_t* const values = Lanes(predicate);
    LaneMask mask = 0;
#ifdef __AVX__
    for (int lane = 0; lane < kLanes; lane += 8) {
      const __m256 eight = _mm256_load_ps(reinterpret_cast<const float*>(values + lane));
      mask |= static_cast<LaneMask>(_mm256_movemask_ps(eight)) << lane;
    }
#else
    for (int lane = 0; lane < kLanes; ++lane) mask |= values[lane] & 1u << lane;
#endif
    return mask & active;
  }

  std::string Describe(const Instruction& instruction) const {
    return block->program->Describe(instruction.source_line);
  }
};

template <class Visit>
void ForEachLane(LaneMask mask, const Visit& visit) {
  for (; mask != 0; mask &= mask - 1) visit(std::countr_zero(mask));
}

}  // namespace leeward::emulator
