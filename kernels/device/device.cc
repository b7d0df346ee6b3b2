#include "kernels/device/device.h"

namespace leeward {

void Device::QueueTransfer(void* to, const void* from, size_t bytes, Direction direction) {
  if (bytes == 0 || !status_.ok()) return;
  Transfer(to, from, bytes, direction);
  busy_ = true;
}

void Device::QueueLaunch(Launch launch, const TotalsTo& totals) {
  if (!status_.ok()) return;
  launch.on_device = totals.on_device_;
  launch.stop = scope_.stop;
  if (totals.pending_ != nullptr) {
    LW_ASSERT(&totals.pending_->device_ == this && launch.stop == nullptr);
    launch.on_host = &totals.pending_->totals_;
    totals.pending_->launched_at_ = waits_;
  }
  Start(launch);
  busy_ = true;
}

void Device::Wait() {
  if (!std::exchange(busy_, false)) return;
  Finish();
  ++waits_;
}

}  // namespace leeward
