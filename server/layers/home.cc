#include "server/layers/home.h"

#include <absl/strings/str_format.h>

namespace leeward {

absl::StatusOr<LayerHome> LayerHome::Take(const LayerContext& context, const std::string& layer,
                                          int64_t bytes, const std::string& remedy) {
  std::optional<MemoryLease> lease = context.memory->Take(bytes);
  if (lease) return LayerHome{context.device->OpenSibling(), *std::move(lease)};
  return absl::ResourceExhaustedError(
      absl::StrFormat("%s may need %.0f MB of memory, and %.0f MB are left of --max-memory-mb; %s",
                      layer, bytes / 1e6, context.memory->left() / 1e6, remedy));
}

void LayerHome::AddTo(LayerStats& stats) const {
  (device->is_gpu() ? stats.gpu_bytes : stats.host_bytes) += device->allocated_bytes();
  for (const auto& [kernel, seconds] : device->launch_seconds()) {
    stats.phase_seconds[std::string(kernel.substr(kernel.find('.') + 1))] += seconds;
  }
}

}  // namespace leeward
