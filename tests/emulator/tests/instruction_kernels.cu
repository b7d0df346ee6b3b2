#include <cub/device/device_radix_sort.cuh>

#include "tests/emulator/tests/formulas.h"
#include "tests/emulator/tests/instruction_kernels.h"

namespace leeward::emulator::testing {
namespace {

constexpr int kThreads = 96;
constexpr uint32_t kWholeWarp = ~0u;

__global__ void ExactKernel(const uint64_t* inputs, int items, int results_each,
                            uint64_t* results) {
  const int item = blockIdx.x * kThreads + threadIdx.x;
  if (item >= items) return;
  uint64_t* next = results + item * results_each;
  const ulonglong2 pair = __ldg(reinterpret_cast<const ulonglong2*>(inputs) + item);
  ExactFormulas(pair.x, pair.y, [&](uint64_t result) { *next++ = result; });
}

__global__ void LibraryKernel(const float* inputs, int items, int results_each, double* results) {
  const int item = blockIdx.x * kThreads + threadIdx.x;
  if (item >= items) return;
  double* next = results + item * results_each;
  LibraryFormulas(inputs[item], [&](double result) { *next++ = result; });
}

__global__ void GossipKernel(const uint32_t* values, Gossip* gossips) {
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const uint32_t value = values[thread];
  Gossip& gossip = gossips[thread];
  gossip.from_above = __shfl_down_sync(kWholeWarp, value, 3);
  gossip.from_below = __shfl_up_sync(kWholeWarp, value, 2, 16);
  gossip.from_across = __shfl_xor_sync(kWholeWarp, value, 5);
  gossip.from_third_of_eight = __shfl_sync(kWholeWarp, value, 2, 8);
  const uint32_t odd = gossip.odd_lanes = __ballot_sync(kWholeWarp, value % 2);
  gossip.lanes_alike = __match_any_sync(kWholeWarp, value % 5);
  if (value % 2 != 0) {
    gossip.first_of_own_parity = __shfl_sync(odd, value, __ffs(odd) - 1);
  } else {
    gossip.first_of_own_parity = __shfl_sync(~odd, value / 2, __ffs(~odd) - 1) * 2;
  }
  gossip.odd_in_block = __syncthreads_count(value % 2);
}

__constant__ int collatz_factors[2] = {0, 3};

// A jump table, which nvcc makes only of large switches.
__device__ int ChooseByTable(int index, int first, int second) {
  int chosen;
  asm("{\n choices: .branchtargets one, two;\n brx.idx %1, choices;\n"
      "one: mov.s32 %0, %2;\n bra done;\n two: mov.s32 %0, %3;\n done:\n}"
      : "=r"(chosen)
      : "r"(index), "r"(first), "r"(second));
  return chosen;
}

__device__ __noinline__ int NextOfCollatz(int number) {
  return ChooseByTable(number % 2, number / 2, collatz_factors[number % 2] * number + 1);
}

__global__ void CollatzKernel(int count, int* steps) {
  const int item = blockIdx.x * kThreads + threadIdx.x;
  int taken = 0;
  for (int number = item + 1; number != 1; number = NextOfCollatz(number)) ++taken;
  if (item < count) steps[item] = taken;
}

int BlocksFor(int items) { return (items + kThreads - 1) / kThreads; }

}  // namespace

void RunExactFormulas(const uint64_t* inputs, int items, int results_each, uint64_t* results) {
  ExactKernel<<<BlocksFor(items), kThreads>>>(inputs, items, results_each, results);
}

void RunLibraryFormulas(const float* inputs, int items, int results_each, double* results) {
  LibraryKernel<<<BlocksFor(items), kThreads>>>(inputs, items, results_each, results);
}

void RunGossip(const uint32_t* values, Gossip* gossips) {
  GossipKernel<<<1, dim3(8, 4, 2)>>>(values, gossips);
}

void CountCollatzSteps(int count, int* steps) {
  CollatzKernel<<<BlocksFor(count), kThreads>>>(count, steps);
}

void SortPairs(const uint32_t* keys, const int* values, int count, uint32_t* sorted_keys,
               int* sorted_values) {
  void* space = nullptr;
  size_t bytes = 0;
  cub::DeviceRadixSort::SortPairs(space, bytes, keys, sorted_keys, values, sorted_values, count);
  cudaMalloc(&space, bytes);
  cub::DeviceRadixSort::SortPairs(space, bytes, keys, sorted_keys, values, sorted_values, count);
  cudaFree(space);
}

}  // namespace leeward::emulator::testing
