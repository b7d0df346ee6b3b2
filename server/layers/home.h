// A device of a layer's own, so that its memory and time are counted apart, and its part of the
// quota.
#pragma once

#include "kernels/device/device.h"
#include "server/layers/layer.h"

namespace leeward {

struct LayerHome {
  std::unique_ptr<Device> device;
  MemoryLease memory;

  // `remedy` ends the error's message.
  static absl::StatusOr<LayerHome> Take(const LayerContext& context, const std::string& layer,
                                        int64_t bytes, const std::string& remedy);
  void AddTo(LayerStats& stats) const;
};

}  // namespace leeward
