// A device of a layer's own, so that its memory and time are counted apart, and its part of the
// quota.
#pragma once

#include "kernels/device/device.h"
#include "server/layers/layer.h"

namespace leeward {

// `remedy` ends the error's message.
absl::StatusOr<MemoryLease> TakeMemory(const LayerContext& context, const std::string& what,
                                       const Footprint& need, const std::string& remedy);

struct LayerHome {
  std::unique_ptr<Device> device;
  MemoryLease memory;

  static absl::StatusOr<LayerHome> Take(const LayerContext& context, const std::string& layer,
                                        const Footprint& need, const std::string& remedy);
  void AddTo(LayerStats& stats) const;
};

// Footprint::On the world's device.
inline Footprint FootprintIn(const LayerContext& context, int64_t device_bytes,
                             int64_t host_bytes) {
  return Footprint::On(context.device->is_gpu(), device_bytes, host_bytes);
}

}  // namespace leeward
