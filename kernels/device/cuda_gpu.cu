#include <cuda_runtime.h>

#include "kernels/device/gpu.h"

namespace leeward {
namespace {

// 0 if the card does not say.
int Attribute(cudaDeviceAttr attribute) {
  int value = 0;
  if (cudaDeviceGetAttribute(&value, attribute, 0) == cudaSuccess) return value;
  cudaGetLastError();  // Or the next launch on this thread would report it.
  return 0;
}

}  // namespace

CudaVersions FindCudaVersions() {
  CudaVersions versions{.build = CUDART_VERSION};
  cudaDriverGetVersion(&versions.driver);
  return versions;
}

absl::StatusOr<GpuCard> DescribeGpu() {
  int count = 0;
  cudaDeviceProp properties;
  size_t free_bytes = 0, total_bytes = 0;
  cudaError_t error = cudaGetDeviceCount(&count);
  if (error == cudaSuccess) error = cudaGetDeviceProperties(&properties, 0);
  // The first call that needs a context, which a card that is full or taken refuses.
  if (error == cudaSuccess) error = cudaMemGetInfo(&free_bytes, &total_bytes);
  if (error == cudaErrorNoDevice) return absl::NotFoundError(cudaGetErrorString(error));
  if (error != cudaSuccess) return absl::FailedPreconditionError(cudaGetErrorString(error));
  // The clock is in kHz, and the bus moves its bits twice a cycle.
  const double peak_bits_per_second =
      2e3 * Attribute(cudaDevAttrMemoryClockRate) * Attribute(cudaDevAttrGlobalMemoryBusWidth);
  return GpuCard{properties.name,
                 std::to_string(properties.major) + "." + std::to_string(properties.minor),
                 properties.multiProcessorCount,
                 static_cast<int64_t>(total_bytes),
                 static_cast<int64_t>(free_bytes),
                 peak_bits_per_second / 8};
}

// After an error that spoils the context, every call returns it, on every thread.
absl::Status GpuHealth() {
  const cudaError_t error = cudaStreamQuery(cudaStreamPerThread);
  if (error == cudaSuccess || error == cudaErrorNotReady) return absl::OkStatus();
  cudaGetLastError();
  // A thread's first call makes its stream, for which a full card may have no room.
  if (error == cudaErrorMemoryAllocation) return absl::OkStatus();
  return absl::UnavailableError(std::string("the GPU is lost to this process (") +
                                cudaGetErrorString(error) + ")");
}

}  // namespace leeward
