// What --device comes to in this process: it is decided once, and every world gets such a device.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "kernels/device/device.h"
#include "kernels/device/gpu.h"

namespace leeward {

// An error says why, and what to do about it.
absl::StatusOr<std::unique_ptr<Device>> OpenGpu();

// Safe on any thread.
class DeviceSource {
 public:
  using GpuOpener = std::function<absl::StatusOr<std::unique_ptr<Device>>()>;

  // `choice` is auto, cpu, cuda or strict.
  explicit DeviceSource(std::string choice, GpuOpener open_gpu = OpenGpu)
      : choice_(std::move(choice)), open_gpu_(std::move(open_gpu)) {}

  // The first call opens the GPU and gives it a short self-test. If either fails, cuda is an error,
  // and auto takes the CPU, with a warning unless the machine has no card.
  absl::Status Decide();
  // `threads` 0 takes every core.
  absl::StatusOr<std::shared_ptr<Device>> Open(int threads);

  // These three do not wait for the decision.
  bool may_use_gpu() const { return choice_ == "auto" || choice_ == "cuda"; }
  // Why auto has passed over the machine's GPU.
  std::optional<GpuObstacle::Cause> fallback() const;
  // An error once the GPU that it has chosen is lost. Only a new process can use it again.
  absl::Status Health() const;

 private:
  absl::Status DecideOnce();

  const std::string choice_;
  const GpuOpener open_gpu_;
  std::once_flag deciding_;
  std::atomic<bool> decided_ = false;
  // These are constant once it has decided.
  absl::Status status_;
  bool on_gpu_ = false;
  std::optional<GpuObstacle::Cause> fallback_;
};

}  // namespace leeward
