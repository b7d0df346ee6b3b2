// What the CUDA device and its launches agree on.
#pragma once

#include <span>

#include "kernels/device/kernel.h"

namespace leeward {

inline constexpr int kCudaBlock = 128;
// A launch that sums has at most this many blocks, on any card, so its bits are the same on all.
inline constexpr int kMostSummingBlocks = 1 << 14;

// Each block leaves its totals here, and the last to arrive adds them up in a fixed order.
struct CudaReduction {
  unsigned arrived;  // 0 between launches.
  Totals partials[kMostSummingBlocks];
};

// A sequence is recorded as steps, each followed by its kernel. A single block reads the same
// bytes.
struct alignas(16) CudaStep {
  int32_t bytes;   // From here to the next step.
  int32_t member;  // Its kernel's place in the block, or -1 if it is a launch of its own.
  int64_t begin, end;
  Totals* totals;
  const int32_t* stop;
  int64_t unused;  // So that no byte is padding.
};

// With its kernel. A block reads this much at each step, so a program ends in as many spare bytes.
inline constexpr int kMostBlockStepBytes = 512;

struct BlockCode {
  std::span<const KernelCode> members;
  int64_t most_items;
  // Queues the steps that lie from `first` to `last`, in the card's memory.
  int (*launch)(const char* first, const char* last, void* stream);
};

}  // namespace leeward
