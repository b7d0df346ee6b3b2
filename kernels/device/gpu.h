// What can be asked about the process's GPU, apart from running kernels on it. All of it is safe on
// any thread.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

namespace leeward {

// Versions are as CUDA gives them: 12040 is 12.4.
struct CudaVersions {
  int build = 0;   // 0 in a build with no CUDA.
  int driver = 0;  // The newest that it runs, or 0 if its library cannot be loaded.
};

struct GpuCard {
  std::string name;
  std::string compute_capability;  // Such as "9.0".
  int multiprocessors = 0;
  int64_t total_bytes = 0;
  int64_t free_bytes = 0;
  // Of its memory, from the clock and the width of the bus.
  double peak_bytes_per_second = 0;
};

CudaVersions FindCudaVersions();
// Such as "12.4".
std::string CudaVersionText(int version);

// Starts CUDA on the card. NOT_FOUND if the driver works and shows no card; otherwise an error has
// CUDA's own words.
absl::StatusOr<GpuCard> DescribeGpu();

// An error once the GPU can do nothing more for this process, as after a kernel's illegal address.
// It does not wait, so it knows of a fault only once some wait has met it. DescribeGpu must have
// succeeded.
absl::Status GpuHealth();

// Why the machine's GPU is of no use.
struct GpuObstacle {
  enum Cause { kNoCudaBuild, kNoDriverLibrary, kOldDriver, kHidden, kCannotOpen, kSelfTest };
  static constexpr const char* kCauseNames[] = {"no_cuda_build", "no_driver_library", "old_driver",
                                                "hidden",        "cannot_open",       "self_test"};
  Cause cause;
  std::string message;  // With the remedy.
};

struct GpuSigns {
  CudaVersions versions;
  // The kernel's driver makes one for each card, and a container has those that it was given.
  bool has_device_file = false;
  std::optional<std::string> visible_devices;  // CUDA_VISIBLE_DEVICES.

  static GpuSigns Read(const std::filesystem::path& device_folder = "/dev");
};

// Explains an error of DescribeGpu. Nothing if the machine has no card, or its cards are turned
// off.
std::optional<GpuObstacle> FindGpuObstacle(const absl::Status& error, const GpuSigns& signs);

}  // namespace leeward
