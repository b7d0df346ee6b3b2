#include "kernels/device/fft.h"

namespace leeward {

absl::StatusOr<std::unique_ptr<Device>> OpenCudaDevice() {
  return absl::NotFoundError("no usable GPU: this build was made without the CUDA toolkit");
}

absl::StatusOr<std::unique_ptr<DeviceFft>> PlanCudaFft(int /*side*/, int /*squares*/) {
  return OpenCudaDevice().status();
}

}  // namespace leeward
