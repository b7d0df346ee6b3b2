#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "kernels/device/cuda_step.h"
#include "kernels/device/sort.h"

namespace leeward {
namespace {

__global__ void Number(int32_t* values, int64_t count) {
  const int64_t i = int64_t{blockIdx.x} * kCudaBlock + threadIdx.x;
  if (i < count) values[i] = static_cast<int32_t>(i);
}

__global__ void FindStarts(const int32_t* sorted, int64_t count, int32_t* starts, int64_t buckets) {
  const int64_t key = int64_t{blockIdx.x} * kCudaBlock + threadIdx.x;
  if (key >= buckets) return;
  int64_t low = 0;
  for (int64_t high = count; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (sorted[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  starts[key] = static_cast<int32_t>(low);
}

unsigned BlocksFor(int64_t items) { return static_cast<unsigned>(items / kCudaBlock + 1); }

// The scratch holds the sorted keys, the unsorted indices, and then CUB's own.
int64_t PlaneOf(int64_t capacity) { return 2 * WholeGroups(capacity / 2 + 1); }

// Only the bits that a key can have. As unsigned numbers, they need no flip of a sign.
cudaError_t SortPairs(const Sorting& sorting, void* work, size_t& work_bytes, cudaStream_t stream) {
  const int bits = std::max<int>(std::bit_width<uint64_t>(sorting.buckets - 1), 1);
  return cub::DeviceRadixSort::SortPairs(
      work, work_bytes, reinterpret_cast<const uint32_t*>(sorting.keys),
      reinterpret_cast<uint32_t*>(sorting.scratch), sorting.scratch + PlaneOf(sorting.capacity),
      sorting.order, static_cast<int>(sorting.count), 0, bits, stream);
}

}  // namespace

int64_t CudaSortScratch(int64_t capacity, int64_t buckets) {
  size_t work_bytes = 0;
  SortPairs({.count = capacity, .buckets = buckets}, nullptr, work_bytes, nullptr);
  return 2 * PlaneOf(capacity) + static_cast<int64_t>(work_bytes / sizeof(int32_t)) + 1;
}

int SortWithCuda(const void* arguments, const Dispatch& dispatch) {
  const Sorting& sorting = *static_cast<const Sorting*>(arguments);
  const auto stream = static_cast<cudaStream_t>(dispatch.stream);
  const int64_t plane = PlaneOf(sorting.capacity);
  int32_t* const sorted = sorting.scratch;
  Number<<<BlocksFor(sorting.count), kCudaBlock, 0, stream>>>(sorted + plane, sorting.count);
  size_t work_bytes = (sorting.scratch_size - 2 * plane) * sizeof(int32_t);
  if (const cudaError_t error = SortPairs(sorting, sorted + 2 * plane, work_bytes, stream))
    return error;
  FindStarts<<<BlocksFor(sorting.buckets), kCudaBlock, 0, stream>>>(
      sorted, sorting.count, sorting.starts, sorting.buckets);
  return cudaGetLastError();
}

}  // namespace leeward
