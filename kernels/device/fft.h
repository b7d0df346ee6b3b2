// Two-dimensional Fourier transforms of a device's memory.
#pragma once

#include "kernels/device/buffer.h"

namespace leeward {

class DeviceFft {
 public:
  virtual ~DeviceFft() = default;
  // Queues it, in place, and not scaled. Each square is of complex numbers, real part first.
  virtual absl::Status Invert(Buffer<float>& squares) = 0;
};

// `side` is a power of two. A GPU uses cuFFT, which is loaded now: NOT_FOUND if the machine has
// none. Any other device copies to the host and back.
absl::StatusOr<std::unique_ptr<DeviceFft>> PlanFft(Device& device, int side, int squares);
absl::StatusOr<std::unique_ptr<DeviceFft>> PlanCudaFft(Device& device, int side, int squares);

}  // namespace leeward
