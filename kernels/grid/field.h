// Planes of a grid's values, on a device.
#pragma once

#include <vector>

#include "kernels/device/buffer.h"
#include "kernels/grid/layout.h"

namespace leeward::grid {

struct FillValues {
  float value = 0;
  Out values;

  template <class L>
  LW_INLINE void Run(int64_t item) const {
    Store<L>(values, item, value);
  }
};

// It starts as zeros, and no kernel writes in its margins.
class Field {
 public:
  Field(Device& device, const GridLayout& shape, int planes = 1)
      : device_(device), buffer_(device, shape.floats * planes) {
    Clear();
  }

  In in() const { return buffer_.const_view(); }
  Out out() { return buffer_.view(); }
  Buffer<float>& buffer() { return buffer_; }
  const Buffer<float>& buffer() const { return buffer_; }

  void Clear() { device_.ForEach("grid.clear", buffer_.size(), FillValues{0, out()}); }
  void Swap(Field& other) { buffer_.Swap(other.buffer_); }
  std::vector<float> Read() const {
    std::vector<float> values(buffer_.size());
    buffer_.Read(0, values);
    return values;
  }

 private:
  Device& device_;
  Buffer<float> buffer_;
};

template <class Kernel>
void Launch(Device& device, const char* name, const Kernel& kernel, const TotalsTo& totals = {}) {
  device.ForEach(name, kernel.shape.begin, kernel.shape.end, kernel, totals);
}

// Visits each cell's place, x fastest.
template <class Visit>
void ForEachPlace(const Vec3i& first, const Vec3i& last, const Visit& visit) {
  for (int z = first.z; z <= last.z; ++z) {
    for (int y = first.y; y <= last.y; ++y) {
      for (int x = first.x; x <= last.x; ++x) visit(Vec3i{x, y, z});
    }
  }
}

}  // namespace leeward::grid
