// What the emulator's tests share. Memory that they allocate lasts until the process ends.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdlib>
#include <vector>

#include <gmock/gmock.h>

namespace leeward::emulator::testing {

#define EXPECT_CUDA(call) EXPECT_EQ(call, cudaSuccess)

inline cudaStream_t NewStream() {
  cudaStream_t stream = nullptr;
  EXPECT_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

inline cudaEvent_t NewEvent(unsigned flags = cudaEventDefault) {
  cudaEvent_t event = nullptr;
  EXPECT_CUDA(cudaEventCreateWithFlags(&event, flags));
  return event;
}

template <class T = float>
T* Unwritten(size_t count) {
  void* values = nullptr;
  EXPECT_CUDA(cudaMalloc(&values, count * sizeof(T)));
  return static_cast<T*>(values);
}

template <class T>
T* Upload(const std::vector<T>& values) {
  T* const copy = Unwritten<T>(values.size());
  EXPECT_CUDA(cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return copy;
}

template <class T = float>
T* Zeros(size_t count) {
  return Upload(std::vector<T>(count));
}

inline float* Pinned(float value) {
  void* memory = nullptr;
  EXPECT_CUDA(cudaHostAlloc(&memory, sizeof value, cudaHostAllocDefault));
  return new (memory) float(value);
}

// It waits for the stream.
template <class T>
std::vector<T> Download(cudaStream_t stream, const T* values, size_t count) {
  std::vector<T> copy(count);
  EXPECT_CUDA(
      cudaMemcpyAsync(copy.data(), values, count * sizeof(T), cudaMemcpyDeviceToHost, stream));
  return copy;
}

// For a death test's statement: exits with 0 unless an expectation has failed.
[[noreturn]] inline void ExitWithVerdict() { std::exit(::testing::Test::HasFailure() ? 1 : 0); }

// Its death tests start the program afresh, so they may set the emulator's variables.
class FreshProcess : public ::testing::Test {
 protected:
  FreshProcess() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

}  // namespace leeward::emulator::testing
