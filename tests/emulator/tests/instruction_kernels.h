// Kernels that use many of PTX's instructions. Each function launches on the default stream.
#pragma once

#include <cstdint>

namespace leeward::emulator::testing {

// Each item's results follow the last item's. An item of the first is two inputs.
void RunExactFormulas(const uint64_t* inputs, int items, int results_each, uint64_t* results);
void RunLibraryFormulas(const float* inputs, int items, int results_each, double* results);

// What each thread of a block of 8 x 4 x 2 learns from the others, about their `values`.
struct Gossip {
  uint32_t from_above, from_below, from_across, from_third_of_eight;
  uint32_t odd_lanes, lanes_alike, odd_in_block, first_of_own_parity;
};
inline constexpr int kGossips = 64;
void RunGossip(const uint32_t* values, Gossip* gossips);

// The steps in which each number from 1 reaches 1 under Collatz's rule. Lanes part and join.
void CountCollatzSteps(int count, int* steps);

// A stable sort, with CUB.
void SortPairs(const uint32_t* keys, const int* values, int count, uint32_t* sorted_keys,
               int* sorted_values);

}  // namespace leeward::emulator::testing
