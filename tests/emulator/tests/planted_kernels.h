// Small kernels, which are right or wrong as the caller chooses. Each function launches one.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace leeward::emulator::testing {

inline constexpr int kBlock = 64;

void Fill(cudaStream_t stream, float* values, int count, float value);
void FillBytes(cudaStream_t stream, uint8_t* bytes, int count);
// to[i] = from[i] + 1
void AddOne(cudaStream_t stream, const float* from, float* to, int count);
// to[i] = from[order[i]]
void Gather(cudaStream_t stream, const float* from, const int* order, float* to, int count);
// Each of `threads` adds one.
void Count(cudaStream_t stream, int* counter, int threads, bool atomically);
// All of a warp read the first value, and its first lane then replaces that.
void DivideByFirst(cudaStream_t stream, float* values, bool with_sync);
// Reverses kBlock values, through that many floats of shared memory.
void Reverse(cudaStream_t stream, float* values, int shared_floats, bool with_barrier);
// Each block writes its number into `partials`, and the last to arrive adds them up after those.
void SumBlocks(cudaStream_t stream, float* partials, int* arrived, int blocks, bool with_fence);
// It has an instruction that the emulator lacks.
void ReadClock(cudaStream_t stream, int* ticks);

}  // namespace leeward::emulator::testing
