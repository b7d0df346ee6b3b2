// A client's bandwidth, as a token bucket of bytes.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>

namespace leeward {

// The gameplay level spends first, and then the wind's finer ones. While other tiles wait, a share
// of the income is put aside for them, so a busy gameplay level only slows them down. The bucket is
// shallow, which keeps bursts small, but it deepens by the size of any tile that waits: the largest
// tile gets through in time. Detail volumes have no share, and leave the bucket as full for the
// next frame as it can be.
class Budget {
 public:
  enum Use { kGameplay, kFine, kLooks, kDetail };

  // Opens a frame. `earned` is the income since the last one and `usual` that of one frame.
  void Earn(double earned, double usual) {
    const double before = bytes_;
    usual_ = usual;
    bytes_ = std::min(bytes_ + earned, std::reduce(awaited_.begin(), awaited_.end(), 2 * usual));
    reserved_ =
        std::min(reserved_ + kReservedShare * std::max(0.0, bytes_ - before), awaited_[kLooks]);
    awaited_ = {};
  }

  // If the answer is no, the budget saves up for it.
  bool Affords(Use use, double bytes) {
    double available = bytes_;
    const bool wanted = awaited_[kGameplay] > 0 || awaited_[kFine] > 0;
    if (use == kGameplay || use == kFine) available -= reserved_;
    if (use == kLooks && wanted) available = std::min(available, reserved_);
    if (use == kDetail) available = wanted ? 0 : spare() - usual_;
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
  std::array<double, 4> awaited_{};
};

}  // namespace leeward
