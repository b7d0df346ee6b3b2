#include "tests/emulator/tests/planted_kernels.h"

namespace leeward::emulator::testing {
namespace {

int BlocksFor(int threads) { return (threads + kBlock - 1) / kBlock; }
__device__ int Item() { return blockIdx.x * kBlock + threadIdx.x; }

template <class T>
__global__ void FillKernel(T* values, int count, T value) {
  if (Item() < count) values[Item()] = value;
}

__global__ void AddOneKernel(const float* from, float* to, int count) {
  if (Item() < count) to[Item()] = from[Item()] + 1;
}

__global__ void GatherKernel(const float* from, const int* order, float* to, int count) {
  if (Item() < count) to[Item()] = from[order[Item()]];
}

__global__ void CountKernel(int* counter, int threads, bool atomically) {
  if (Item() >= threads) return;
  if (atomically) {
    atomicAdd(counter, 1);
  } else {
    ++*counter;
  }
}

__global__ void DivideByFirstKernel(float* values, bool with_sync) {
  const float first = values[0];
  if (with_sync) __syncwarp();
  values[threadIdx.x] /= first;
}

__global__ void ReverseKernel(float* values, bool with_barrier) {
  extern __shared__ float staged[];
  staged[threadIdx.x] = values[threadIdx.x];
  if (with_barrier) __syncthreads();
  values[threadIdx.x] = staged[kBlock - 1 - threadIdx.x];
}

__global__ void SumBlocksKernel(float* partials, int* arrived, bool with_fence) {
  __shared__ bool last;
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = blockIdx.x;
    if (with_fence) __threadfence();
    last = atomicAdd(arrived, 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (!last || threadIdx.x != kBlock - 1) return;
  float sum = 0;
  for (int block = 0; block < gridDim.x; ++block) sum += partials[block];
  partials[gridDim.x] = sum;
}

__global__ void ReadClockKernel(int* ticks) { *ticks = clock(); }

}  // namespace

void Fill(cudaStream_t stream, float* values, int count, float value) {
  FillKernel<<<BlocksFor(count), kBlock, 0, stream>>>(values, count, value);
}
void FillBytes(cudaStream_t stream, uint8_t* bytes, int count) {
  FillKernel<<<BlocksFor(count), kBlock, 0, stream>>>(bytes, count, uint8_t{1});
}
void AddOne(cudaStream_t stream, const float* from, float* to, int count) {
  AddOneKernel<<<BlocksFor(count), kBlock, 0, stream>>>(from, to, count);
}
void Gather(cudaStream_t stream, const float* from, const int* order, float* to, int count) {
  GatherKernel<<<BlocksFor(count), kBlock, 0, stream>>>(from, order, to, count);
}
void Count(cudaStream_t stream, int* counter, int threads, bool atomically) {
  CountKernel<<<BlocksFor(threads), kBlock, 0, stream>>>(counter, threads, atomically);
}
void DivideByFirst(cudaStream_t stream, float* values, bool with_sync) {
  DivideByFirstKernel<<<1, 32, 0, stream>>>(values, with_sync);
}
void Reverse(cudaStream_t stream, float* values, int shared_floats, bool with_barrier) {
  ReverseKernel<<<1, kBlock, shared_floats * sizeof(float), stream>>>(values, with_barrier);
}
void SumBlocks(cudaStream_t stream, float* partials, int* arrived, int blocks, bool with_fence) {
  SumBlocksKernel<<<blocks, kBlock, 0, stream>>>(partials, arrived, with_fence);
}
void ReadClock(cudaStream_t stream, int* ticks) { ReadClockKernel<<<1, 1, 0, stream>>>(ticks); }

}  // namespace leeward::emulator::testing
