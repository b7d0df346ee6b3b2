// Brings the sums of solids' pushes to the host, and not the pushes.
#pragma once

#include <vector>

#include "kernels/device/sort.h"
#include "kernels/particles/load_kernels.h"

namespace leeward::particles {

class PushSums {
 public:
  // The changes of velocity that a solid made, and their moment.
  struct OfSolid {
    Vec3d change, moment;
  };

  // The device must outlive it.
  explicit PushSums(Device& device) : device_(device) {}

  // What it takes for each of the pushes, or three times as much for the static scene's.
  static constexpr int64_t kBytesEach = 2 * sizeof(int32_t);

  void Reserve(int64_t pushes, int64_t solids, int64_t cloth_points);
  // The rest may be called after Wait, which costs nothing if the device has waited since.
  void Queue(const Pushes& pushes, const Obstacles& obstacles, int64_t solids,
             int64_t cloth_points);
  void Wait() { queued_.Take(); }
  int64_t solids() const { return std::ssize(moments_) / kSolidsParts; }
  OfSolid Solid(int64_t index, const Vec3f& about) const;
  // The changes that it made, and how many.
  const Quad& ClothPoint(int64_t index) const { return sums_[std::ssize(moments_) + index]; }

 private:
  Device& device_;
  Sorter sorter_{device_};
  Buffer<int32_t> keys_{device_}, order_{device_}, starts_{device_};
  Buffer<Quad> results_{device_};
  std::vector<Quad> sums_, moments_;
  PendingTotals queued_{device_};
};

}  // namespace leeward::particles
