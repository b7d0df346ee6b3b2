// A solver's state as it lies on a device, for whoever copies it.
#pragma once

#include <vector>

#include "kernels/device/device.h"

namespace leeward {

// The views are valid until the solver's next change.
struct DeviceArrays {
  int64_t floats() const {
    int64_t sum = 0;
    for (const View<const float>& part : parts) sum += part.size();
    return sum;
  }
  void Append(const DeviceArrays& more) {
    parts.insert(parts.end(), more.parts.begin(), more.parts.end());
  }
  // One after another, into the start of `values`.
  void Fetch(std::span<float> values) const {
    for (const View<const float>& part : parts) {
      device->Fetch(part, values.first(part.size()));
      values = values.subspan(part.size());
    }
  }
  void Read(std::span<float> values) const {
    Fetch(values);
    device->Wait();
  }

  Device* device = nullptr;
  std::vector<View<const float>> parts;
};

}  // namespace leeward
