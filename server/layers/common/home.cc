#include "server/layers/common/home.h"

#include <absl/strings/str_format.h>

#include "kernels/status.h"

namespace leeward {

absl::StatusOr<MemoryLease> TakeMemory(const LayerContext& context, const std::string& what,
                                       const Footprint& need, const std::string& remedy) {
  std::optional<MemoryLease> lease = context.memory->Take(need);
  if (lease) return *std::move(lease);
  const Shortage lack = context.memory->ShortageFor(need);
  return absl::ResourceExhaustedError(absl::StrFormat(
      "%s may need %.0f MB of %s, and %.0f MB are left of %s; %s", what, lack.needed_bytes / 1e6,
      lack.memory, lack.left_bytes / 1e6, lack.flag, remedy));
}

absl::StatusOr<LayerHome> LayerHome::Take(const LayerContext& context, const std::string& layer,
                                          const Footprint& need, const std::string& remedy) {
  LW_ASSIGN_OR_RETURN(MemoryLease memory, TakeMemory(context, layer, need, remedy));
  return LayerHome{context.device->OpenSibling(), std::move(memory)};
}

void LayerHome::AddTo(LayerStats& stats) const {
  (device->is_gpu() ? stats.gpu_bytes : stats.host_bytes) += device->allocated_bytes();
  stats.failure.Update(device->status());
  for (const auto& [kernel, seconds] : device->launch_seconds()) {
    stats.phase_seconds[std::string(kernel.substr(kernel.find('.') + 1))] += seconds;
  }
}

}  // namespace leeward
