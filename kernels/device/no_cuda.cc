#include "kernels/device/fft.h"
#include "kernels/device/sort.h"

namespace leeward {

absl::StatusOr<std::unique_ptr<Device>> OpenCudaDevice() {
  return absl::NotFoundError("no usable GPU: this build was made without the CUDA toolkit");
}

absl::StatusOr<std::unique_ptr<DeviceFft>> PlanCudaFft(Device& /*device*/, int /*side*/,
                                                       int /*squares*/) {
  return OpenCudaDevice().status();
}

GpuCalls CountGpuCalls() { return {}; }

// No device asks for these.
int64_t CudaSortScratch(int64_t /*capacity*/, int64_t /*buckets*/) { std::abort(); }
int SortWithCuda(const void* /*sorting*/, const Dispatch& /*dispatch*/) { std::abort(); }

}  // namespace leeward
