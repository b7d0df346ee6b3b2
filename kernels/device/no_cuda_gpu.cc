#include "kernels/device/gpu.h"

namespace leeward {

CudaVersions FindCudaVersions() { return {}; }

absl::StatusOr<GpuCard> DescribeGpu() {
  return absl::FailedPreconditionError("this build was made without the CUDA toolkit");
}

absl::Status GpuHealth() { return absl::OkStatus(); }

}  // namespace leeward
