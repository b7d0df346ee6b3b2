// A client's bandwidth, as a token bucket of bytes.
#pragma once

#include <algorithm>

namespace leeward {

// The gameplay level spends first. While other tiles wait, a share of the income is put aside for
// them, so a busy gameplay level only slows them down. The bucket is shallow, which keeps bursts
// small, but it deepens by the size of any tile that waits: the largest tile gets through in time.
// Detail volumes have no share, and leave the bucket as full for the next frame as it can be.
class Budget {
 public:
  enum Use { kGameplay, kLooks, kDetail };

  // Opens a frame. `earned` is the income since the last one and `usual` that of one frame.
  void Earn(double earned, double usual) {
    const double before = bytes_;
    usual_ = usual;
    bytes_ = std::min(bytes_ + earned,
                      2 * usual + awaited_[kGameplay] + awaited_[kLooks] + awaited_[kDetail]);
    reserved_ =
        std::min(reserved_ + kReservedShare * std::max(0.0, bytes_ - before), awaited_[kLooks]);
    awaited_[kGameplay] = awaited_[kLooks] = awaited_[kDetail] = 0;
  }

  // If the answer is no, the budget saves up for it.
  bool Affords(Use use, double bytes) {
    double available = bytes_;
    if (use == kGameplay) available -= reserved_;
    if (use == kLooks && awaited_[kGameplay] > 0) available = std::min(available, reserved_);
    if (use == kDetail) available = awaited_[kGameplay] > 0 ? 0 : spare() - usual_;
    if (bytes > available) awaited_[use] = bytes;
    return bytes <= available;
  }

  void Grant(double bytes) { bytes_ += bytes; }
  void Spend(Use use, double bytes) {
    bytes_ -= bytes;
    if (use == kLooks) reserved_ = std::max(0.0, reserved_ - bytes);
  }

  // What is not reserved. It is negative after a frame whose fixed parts overdrew it.
  double spare() const { return bytes_ - reserved_; }
  double balance() const { return bytes_; }

 private:
  static constexpr double kReservedShare = 0.125;

  double bytes_ = 0;
  double reserved_ = 0;
  double usual_ = 0;
  double awaited_[3] = {0, 0, 0};
};

}  // namespace leeward
