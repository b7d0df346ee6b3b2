#include "server/selftest/device_source.h"

#include <absl/strings/str_cat.h>
#include <spdlog/spdlog.h>

#include "kernels/status.h"
#include "server/selftest/selftest.h"

namespace leeward {

absl::StatusOr<std::unique_ptr<Device>> OpenGpu() {
  const absl::Status status = DescribeGpu().status();
  if (status.ok()) return OpenCudaDevice();
  const GpuSigns signs = GpuSigns::Read();
  if (const std::optional<GpuObstacle> obstacle = FindGpuObstacle(status, signs))
    return absl::FailedPreconditionError("no usable GPU: " + obstacle->message);
  // With no driver at all, CUDA would call it too old.
  const bool has_no_driver = signs.versions.build > 0 && signs.versions.driver == 0;
  return absl::NotFoundError(
      absl::StrCat("no usable GPU: ", has_no_driver ? "this machine shows no NVIDIA card or driver"
                                                    : status.message()));
}

absl::Status DeviceSource::Decide() {
  std::call_once(deciding_, [this] {
    status_ = DecideOnce();
    decided_ = true;
  });
  return status_;
}

absl::Status DeviceSource::DecideOnce() {
  if (choice_ == "cpu" || choice_ == "strict") return absl::OkStatus();
  if (!may_use_gpu()) return UnknownDevice(choice_);
  const absl::StatusOr<std::unique_ptr<Device>> gpu = open_gpu_();
  absl::Status status = gpu.ok() ? CheckAtStartUp(**gpu) : gpu.status();
  on_gpu_ = status.ok();
  if (on_gpu_) return status;
  if (choice_ == "cuda")
    return {status.code(), absl::StrCat(status.message(), "; use --device cpu")};

  auto level = spdlog::level::debug;
  if (gpu.ok()) {
    fallback_ = GpuObstacle::kSelfTest;
    level = spdlog::level::err;
  } else if (!absl::IsNotFound(status)) {
    const auto obstacle = FindGpuObstacle(DescribeGpu().status(), GpuSigns::Read());
    fallback_ = obstacle ? obstacle->cause : GpuObstacle::kCannotOpen;
    level = spdlog::level::warn;
  }
  spdlog::log(level, "{}; using the CPU instead", std::string(status.message()));
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<Device>> DeviceSource::Open(int threads) {
  LW_RETURN_IF_ERROR(Decide());
  if (choice_ == "strict") return OpenStrictDevice();
  if (!on_gpu_) return OpenCpuDevice(threads);
  LW_ASSIGN_OR_RETURN(std::unique_ptr<Device> gpu, open_gpu_());
  return gpu;
}

std::optional<GpuObstacle::Cause> DeviceSource::fallback() const {
  return decided_ ? fallback_ : std::nullopt;
}

absl::Status DeviceSource::Health() const {
  return decided_ && on_gpu_ ? GpuHealth() : absl::OkStatus();
}

}  // namespace leeward
